#ifndef WEFT_RUNTIME_DEVICE_H
#define WEFT_RUNTIME_DEVICE_H

#include "Adapter.h"
#include "Owned.h"

#include <mutex>

namespace weft::runtime {

class Transfers;

/// An open VkDevice and its one queue. Any thread may use it.
class Device : public DeviceFunctions {
public:
  explicit Device(Adapter adapter);
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;
  ~Device();

  VkDevice get() const { return handle; }
  const Adapter &getAdapter() const { return adapter; }
  Transfers &getTransfers() const;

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

  void submit(VkCommandBuffer commands, VkFence fence) const;

private:
  Adapter adapter;
  VkDevice handle = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  mutable std::mutex queueMutex, transfersMutex;
  mutable std::unique_ptr<Transfers> transfers;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_DEVICE_H
