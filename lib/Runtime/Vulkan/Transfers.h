#ifndef WEFT_RUNTIME_VULKAN_TRANSFERS_H
#define WEFT_RUNTIME_VULKAN_TRANSFERS_H

#include "Vulkan/Staging.h"

namespace weft::runtime {

/// A device's transfers that belong to no run. Each carries the barriers that
/// order it against kernels, so runs pay for none. Any thread may call; calls
/// are complete on return.
class Transfers {
public:
  explicit Transfers(const Device &device)
      : device(device), uploads(device), downloads(device), commands(device),
        submission(device) {}

  void upload(const Buffer &to, uint64_t offset,
              std::span<const std::byte> data);
  void download(const Buffer &from, uint64_t offset, std::span<std::byte> data);
  void fill(VkBuffer buffer, uint32_t word);

private:
  void waitForQueue();

  const Device &device;
  std::mutex mutex;
  Uploads uploads;
  Downloads downloads;
  CommandBuffer commands;
  Submission submission;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_TRANSFERS_H
