#ifndef WEFT_RUNTIME_VULKAN_BUFFER_H
#define WEFT_RUNTIME_VULKAN_BUFFER_H

#include "Vulkan/Allocation.h"
#include "Vulkan/Storage.h"

namespace weft::runtime {

/// A range of a VkBuffer: Weft's own, which starts as zeros, or the
/// application's.
class Buffer : public Storage {
public:
  Buffer(std::shared_ptr<const Device> device, uint64_t bytes);
  Buffer(std::shared_ptr<const Device> device,
         const weft_vulkan_buffer &borrowed);

  VkBuffer get() const { return range.buffer; }
  uint64_t getOffset() const { return range.offset; }

  void write(uint64_t offset, std::span<const std::byte> data);
  void read(uint64_t offset, std::span<std::byte> data) const;
  void fill(uint8_t byte);

  void checkHolds(const format::Tensor &tensor,
                  Direction direction) const override;
  bool isBindable(uint64_t bytes) const override;
  bool overlaps(const Storage &other) const override;
  void recordCopy(const Encoder &commands, VkBuffer dense, uint64_t bytes,
                  Direction direction) const override;

private:
  bool isDense() const { return range.row_pitch == range.row_bytes; }
  void checkRange(uint64_t offset, uint64_t bytes) const;

  std::optional<Allocation> allocation;
  weft_vulkan_buffer range{};
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_BUFFER_H
