#ifndef WEFT_RUNTIME_OWNED_H
#define WEFT_RUNTIME_OWNED_H

#include "Vulkan.h"

#include <utility>

namespace weft::runtime {

/// The one owner of an object that belongs to a VkDevice.
template <typename Handle>
class Owned {
public:
  using Destroy = void(VKAPI_PTR *)(VkDevice, Handle,
                                    const VkAllocationCallbacks *);

  Owned() = default;
  Owned(VkDevice device, Handle handle, Destroy destroy)
      : device(device), handle(handle), destroy(destroy) {}
  Owned(Owned &&other) noexcept { *this = std::move(other); }
  Owned &operator=(Owned &&other) noexcept {
    std::swap(device, other.device);
    std::swap(handle, other.handle);
    std::swap(destroy, other.destroy);
    return *this;
  }
  ~Owned() {
    if (handle)
      destroy(device, handle, nullptr);
  }

  Handle get() const { return handle; }

private:
  VkDevice device = VK_NULL_HANDLE;
  Handle handle = VK_NULL_HANDLE;
  Destroy destroy = nullptr;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_OWNED_H
