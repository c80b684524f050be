#ifndef WEFT_RUNTIME_VULKAN_PINNEDMEMORY_H
#define WEFT_RUNTIME_VULKAN_PINNEDMEMORY_H

#include "Vulkan/Buffer.h"

namespace weft::runtime {

/// Host memory for the application's tensors, which the device copies to and
/// from by itself. Transfers know it by its address. It starts as zeros.
class PinnedMemory {
public:
  static std::shared_ptr<const PinnedMemory>
  create(std::shared_ptr<const Device> device, uint64_t bytes);
  ~PinnedMemory();

  /// The one through which `device` reaches all of `range`, or null.
  static std::shared_ptr<const PinnedMemory>
  find(const Device &device, std::span<const std::byte> range);

  std::byte *getData() const { return pages.data(); }
  const Buffer &getBuffer() const { return buffer; }
  uint64_t getOffsetOf(const std::byte *address) const {
    return address - buffer.getAllocation()->getData();
  }

private:
  PinnedMemory(std::shared_ptr<const Device> device, uint64_t bytes);

  Buffer buffer;
  /// Whole pages, which hold nothing else.
  std::span<std::byte> pages;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_PINNEDMEMORY_H
