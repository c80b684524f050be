#include "Vulkan/Transfers.h"

#include <algorithm>

namespace weft::runtime {

/// Larger transfers go in batches, which bounds the staging memory held.
constexpr size_t kMaxBatchBytes = size_t{32} << 20;

template <typename Move>
static void moveInBatches(Staging &staging, Transfer whole, Move move) {
  for (size_t done = 0; done < whole.host.size(); done += kMaxBatchBytes) {
    size_t bytes = std::min(whole.host.size() - done, kMaxBatchBytes);
    Transfer batch{whole.buffer, whole.offset + done,
                   whole.host.subspan(done, bytes), whole.isIdle};
    try {
      move(std::span(&batch, 1));
    } catch (...) {
      staging.abandon();
      throw;
    }
  }
}

void Transfers::upload(const Buffer &to, uint64_t offset,
                       std::span<const std::byte> data) {
  std::scoped_lock lock(mutex);
  bool isMapped = to.findMapping(Direction::Input);
  if (isMapped && !data.empty())
    waitForQueue();
  std::span host(const_cast<std::byte *>(data.data()), data.size());
  moveInBatches(uploads, {&to, offset, host, isMapped}, [&](auto batch) {
    if (uploads.start(batch))
      uploads.submitLast();
    uploads.finish();
  });
}

void Transfers::download(const Buffer &from, uint64_t offset,
                         std::span<std::byte> data) {
  std::scoped_lock lock(mutex);
  // The first chunk's commands wait for all that came before.
  moveInBatches(downloads, {&from, offset, data, true}, [&](auto batch) {
    downloads.start(batch);
    downloads.submitFirst();
    downloads.submitOthers();
    downloads.deliver();
  });
}

void Transfers::waitForQueue() {
  commands.begin().barrier(kAnyWrite, kAnyAccess);
  commands.end();
  submission.start(commands);
  submission.wait();
}

void Transfers::fill(VkBuffer buffer, uint32_t word) {
  constexpr Access kFill = {VK_PIPELINE_STAGE_TRANSFER_BIT,
                            VK_ACCESS_TRANSFER_WRITE_BIT};
  std::scoped_lock lock(mutex);
  Encoder encoder = commands.begin();
  encoder.barrier(kAnyWrite, kFill);
  device.vkCmdFillBuffer(encoder.handle, buffer, 0, VK_WHOLE_SIZE, word);
  encoder.barrier(kFill, kAnyAccess);
  commands.end();
  submission.start(commands);
  submission.wait();
}

} // namespace weft::runtime
