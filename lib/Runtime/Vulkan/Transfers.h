#ifndef WEFT_RUNTIME_VULKAN_TRANSFERS_H
#define WEFT_RUNTIME_VULKAN_TRANSFERS_H

#include "Vulkan/Allocation.h"
#include "Vulkan/Commands.h"

#include <span>

namespace weft::runtime {

/// Moves bytes to and from device memory, through a buffer on the host. Each
/// transfer carries the barriers that order it against kernels, so runs pay
/// for none. Any thread may call; calls are complete on return.
class Transfers {
public:
  explicit Transfers(const Device &device)
      : device(device), commands(device), submission(device) {}

  void upload(VkBuffer to, uint64_t offset, std::span<const std::byte> data);
  void download(VkBuffer from, uint64_t offset, std::span<std::byte> data);
  void fill(VkBuffer buffer, uint32_t word);

private:
  Allocation &getStaging(size_t bytes);
  void begin();
  void finish();

  const Device &device;
  std::mutex mutex;
  std::optional<Allocation> staging;
  CommandBuffer commands;
  Submission submission;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_TRANSFERS_H
