#ifndef WEFT_RUNTIME_BUFFER_H
#define WEFT_RUNTIME_BUFFER_H

#include "Allocation.h"

#include <span>

namespace weft::runtime {

/// Device memory that kernels can bind. It starts as zeros.
class Buffer {
public:
  Buffer(std::shared_ptr<const Device> device, uint64_t bytes);

  VkBuffer get() const { return allocation.get(); }
  const Device &getDevice() const { return *device; }
  const std::shared_ptr<const Device> &shareDevice() const { return device; }
  uint64_t getSize() const { return size; }
  /// Unlike an address or a handle, this is never given to another buffer.
  uint64_t getIdentity() const { return identity; }

  void write(uint64_t offset, std::span<const std::byte> data);
  void read(uint64_t offset, std::span<std::byte> data) const;
  void fill(uint32_t word);

private:
  void checkRange(uint64_t offset, uint64_t bytes) const;

  std::shared_ptr<const Device> device;
  uint64_t size;
  uint64_t identity;
  Allocation allocation;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_BUFFER_H
