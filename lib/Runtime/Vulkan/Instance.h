#ifndef WEFT_RUNTIME_VULKAN_INSTANCE_H
#define WEFT_RUNTIME_VULKAN_INSTANCE_H

#include "Vulkan/Process.h"
#include "Vulkan/Vulkan.h"

#include <memory>
#include <mutex>

namespace weft::runtime {

/// Held while an instance or a device is made or destroyed. NVIDIA's driver
/// crashes if two threads do that at once.
std::mutex &getLifetimeMutex();

/// A VkInstance: Weft's own, from the loader that the machine has at run time,
/// or the application's.
class Instance : public InstanceFunctions {
public:
  /// One for the process, for as long as anything uses it.
  static std::shared_ptr<const Instance> getOwn();
  /// For shutting down: whatever uses it must never be destroyed after this.
  static void destroyOwn();

  Instance(PFN_vkGetInstanceProcAddr lookUp, VkInstance borrowed,
           uint32_t apiVersion);
  Instance(const Instance &) = delete;
  Instance &operator=(const Instance &) = delete;
  ~Instance();

  VkInstance get() const { return handle; }
  /// The newest Vulkan whose core features are used.
  uint32_t getApiVersion() const { return apiVersion; }

private:
  Instance();
  void loadFunctions(PFN_vkGetInstanceProcAddr lookUp);

  DriverUse use;
  VkInstance handle = VK_NULL_HANDLE;
  uint32_t apiVersion = VK_API_VERSION_1_3;
  bool isBorrowed = false;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_INSTANCE_H
