#ifndef WEFT_RUNTIME_VULKAN_OWNED_H
#define WEFT_RUNTIME_VULKAN_OWNED_H

#include "Vulkan/Vulkan.h"

#include <functional>
#include <list>
#include <mutex>
#include <utility>

namespace weft::runtime {

/// How to destroy each object of a VkDevice, so that shutting down need not
/// find their owners.
class Objects {
public:
  using Entry = std::list<std::function<void()>>::iterator;

  Entry add(std::function<void()> destroy) {
    std::scoped_lock lock(mutex);
    return destructors.insert(destructors.begin(), std::move(destroy));
  }
  void destroy(Entry entry) {
    (*entry)();
    std::scoped_lock lock(mutex);
    destructors.erase(entry);
  }
  /// The latest first. Their owners must never be destroyed after this.
  void destroyAll() const {
    for (const std::function<void()> &destroy : destructors)
      destroy();
  }

private:
  std::mutex mutex;
  std::list<std::function<void()>> destructors;
};

/// The one owner of an object that belongs to a VkDevice.
template <typename Handle>
class Owned {
public:
  using Destroy = void(VKAPI_PTR *)(VkDevice, Handle,
                                    const VkAllocationCallbacks *);

  Owned() = default;
  Owned(Objects &objects, VkDevice device, Handle handle, Destroy destroy)
      : objects(&objects), handle(handle),
        entry(objects.add([=] { destroy(device, handle, nullptr); })) {}
  Owned(Owned &&other) noexcept { *this = std::move(other); }
  Owned &operator=(Owned &&other) noexcept {
    std::swap(objects, other.objects);
    std::swap(handle, other.handle);
    std::swap(entry, other.entry);
    return *this;
  }
  ~Owned() {
    if (objects)
      objects->destroy(entry);
  }

  Handle get() const { return handle; }

private:
  Objects *objects = nullptr;
  Handle handle = VK_NULL_HANDLE;
  Objects::Entry entry;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_OWNED_H
