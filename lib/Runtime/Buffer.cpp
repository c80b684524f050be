#include "Buffer.h"

#include "Error.h"
#include "Transfers.h"

#include <atomic>

namespace weft::runtime {

static std::atomic<uint64_t> nextIdentity;

Buffer::Buffer(std::shared_ptr<const Device> owner, uint64_t bytes)
    : device(std::move(owner)), size(bytes), identity(nextIdentity++),
      allocation(*device, padToWords(bytes), Allocation::Place::Device) {
  fill(0);
}

void Buffer::checkRange(uint64_t offset, uint64_t bytes) const {
  if (offset > size || bytes > size - offset)
    fail(bytes, " bytes at offset ", offset, " do not fit a buffer of ", size,
         " bytes");
}

void Buffer::write(uint64_t offset, std::span<const std::byte> data) {
  checkRange(offset, data.size());
  device->getTransfers().upload(get(), offset, data);
}

void Buffer::read(uint64_t offset, std::span<std::byte> data) const {
  checkRange(offset, data.size());
  device->getTransfers().download(get(), offset, data);
}

void Buffer::fill(uint32_t word) { device->getTransfers().fill(get(), word); }

} // namespace weft::runtime
