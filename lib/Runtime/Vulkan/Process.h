// Keeps calls out of the driver where it no longer works: in a forked child,
// which lacks the driver's threads, and once the process has begun to exit.

#ifndef WEFT_RUNTIME_VULKAN_PROCESS_H
#define WEFT_RUNTIME_VULKAN_PROCESS_H

#include <cstdint>

namespace weft::runtime {

/// Lasts for one call of the C API.
class Call {
public:
  Call();
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;
  ~Call();

  /// Why it must not use the driver, or any object; or null.
  const char *getRefusal() const { return refusal; }

private:
  const char *refusal = nullptr;
};

/// A child that is forked while one of these exists cannot use the driver.
class DriverUse {
public:
  DriverUse();
  DriverUse(const DriverUse &) = delete;
  DriverUse &operator=(const DriverUse &) = delete;
  ~DriverUse();
};

/// What to tell a child whose parent had loaded the driver, if that then fails
/// to start. Null in any other process.
const char *blameFork();

/// From now on a forked child stays away from the driver, even if this process
/// holds no object of it.
void refuseForkedChildren();

/// The points by which a driver may have registered further exit handlers.
enum class Milestone : uint8_t { Instance, Device, Probe, Load, Run };

/// Exit handlers run latest first, so each milestone, when first reached,
/// registers one that lets the driver come to rest before its own are run.
void watchExitAfter(Milestone milestone);

/// Waits for all work, destroys Weft's own devices, and refuses later calls.
void shutDown();

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_PROCESS_H
