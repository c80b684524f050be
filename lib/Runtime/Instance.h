#ifndef WEFT_RUNTIME_INSTANCE_H
#define WEFT_RUNTIME_INSTANCE_H

#include "Vulkan.h"

namespace weft::runtime {

/// A VkInstance, from the loader that the machine has at run time.
class Instance : public InstanceFunctions {
public:
  /// The newest Vulkan whose core features are used.
  static constexpr uint32_t kApiVersion = VK_API_VERSION_1_3;

  Instance();
  Instance(const Instance &) = delete;
  Instance &operator=(const Instance &) = delete;
  ~Instance() { vkDestroyInstance(handle, nullptr); }

  VkInstance get() const { return handle; }

private:
  VkInstance handle = VK_NULL_HANDLE;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_INSTANCE_H
