#include "Vulkan/Transfers.h"

#include <algorithm>
#include <bit>

namespace weft::runtime {

/// Larger transfers go in pieces, which bounds the host memory held.
constexpr size_t kMaxStagingBytes = size_t{16} << 20;

Allocation &Transfers::getStaging(size_t bytes) {
  if (!staging || staging->getSize() < bytes)
    staging.emplace(device, std::bit_ceil(bytes), Allocation::Place::Host);
  return *staging;
}

void Transfers::begin() {
  commands.begin().barrier(
      kAnyWrite, {VK_PIPELINE_STAGE_TRANSFER_BIT,
                  VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT});
}

void Transfers::finish() {
  Encoder{device, commands.get()}.barrier(
      {VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT},
      kAnyAccess);
  commands.end();
  submission.start(commands);
  submission.wait();
}

void Transfers::upload(VkBuffer to, uint64_t offset,
                       std::span<const std::byte> data) {
  std::scoped_lock lock(mutex);
  for (size_t done = 0; done < data.size(); done += kMaxStagingBytes) {
    size_t bytes = std::min(data.size() - done, kMaxStagingBytes);
    Allocation &through = getStaging(bytes);
    through.store(&data[done], bytes);
    VkBufferCopy region{.dstOffset = offset + done, .size = bytes};
    begin();
    device.vkCmdCopyBuffer(commands.get(), through.get(), to, 1, &region);
    finish();
  }
}

void Transfers::download(VkBuffer from, uint64_t offset,
                         std::span<std::byte> data) {
  std::scoped_lock lock(mutex);
  for (size_t done = 0; done < data.size(); done += kMaxStagingBytes) {
    size_t bytes = std::min(data.size() - done, kMaxStagingBytes);
    Allocation &through = getStaging(bytes);
    VkBufferCopy region{.srcOffset = offset + done, .size = bytes};
    begin();
    device.vkCmdCopyBuffer(commands.get(), from, through.get(), 1, &region);
    finish();
    through.load(&data[done], bytes);
  }
}

void Transfers::fill(VkBuffer buffer, uint32_t word) {
  std::scoped_lock lock(mutex);
  begin();
  device.vkCmdFillBuffer(commands.get(), buffer, 0, VK_WHOLE_SIZE, word);
  finish();
}

} // namespace weft::runtime
