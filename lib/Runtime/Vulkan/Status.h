#ifndef WEFT_RUNTIME_VULKAN_STATUS_H
#define WEFT_RUNTIME_VULKAN_STATUS_H

#include "Vulkan/Allocation.h"

#include <optional>

namespace weft::runtime {

/// The word in which kernels report a fault. They touch it only then, so it can
/// live in the host's memory.
class Status {
public:
  explicit Status(const Device &device);

  VkBuffer get() const { return word.get(); }
  /// The least fault reported since the last `take`. No run may be in flight.
  std::optional<uint32_t> peek() const;
  std::optional<uint32_t> take();

private:
  void clear();

  Allocation word;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_STATUS_H
