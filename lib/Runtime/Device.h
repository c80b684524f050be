#ifndef WEFT_RUNTIME_DEVICE_H
#define WEFT_RUNTIME_DEVICE_H

#include "Adapter.h"
#include "Owned.h"
#include "weft-c/vulkan.h"

#include <functional>
#include <mutex>
#include <span>

namespace weft::runtime {

class Transfers;

/// What a submission waits for, and signals.
struct Semaphores {
  std::span<const weft_vulkan_semaphore> waits, signals;
};

/// An open VkDevice and its one queue. Any thread may use it.
class Device : public DeviceFunctions {
public:
  explicit Device(Adapter adapter);
  Device(Adapter adapter, const weft_vulkan_device &borrowed);
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;
  ~Device();

  VkDevice get() const { return handle; }
  const Adapter &getAdapter() const { return adapter; }
  Transfers &getTransfers() const;
  /// Whether the application's own commands may surround Weft's.
  bool isBorrowed() const { return borrowed.device; }

  template <typename Handle, typename Info>
  Owned<Handle> create(VkResult(VKAPI_PTR *make)(VkDevice, const Info *,
                                                 const VkAllocationCallbacks *,
                                                 Handle *),
                       typename Owned<Handle>::Destroy destroy,
                       const Info &info, std::string_view action) const {
    Handle made = VK_NULL_HANDLE;
    check(make(handle, &info, nullptr, &made), action);
    return {handle, made, destroy};
  }

  void submit(VkCommandBuffer commands, VkFence fence,
              const Semaphores &semaphores) const;

  using Listener = std::function<void(const char *message)>;
  void setListener(Listener listener) const;
  /// Tells of something that costs time, but is no error.
  void remark(const std::string &message) const;

private:
  void loadFunctions();

  Adapter adapter;
  weft_vulkan_device borrowed{};
  VkDevice handle = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  mutable std::mutex queueMutex, transfersMutex, listenerMutex;
  mutable std::unique_ptr<Transfers> transfers;
  mutable Listener listener;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_DEVICE_H
