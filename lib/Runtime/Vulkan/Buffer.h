#ifndef WEFT_RUNTIME_VULKAN_BUFFER_H
#define WEFT_RUNTIME_VULKAN_BUFFER_H

#include "Vulkan/Allocation.h"
#include "Vulkan/Storage.h"

namespace weft::runtime {

/// A range of a VkBuffer: Weft's own, which starts as zeros, or the
/// application's.
class Buffer : public Storage {
public:
  Buffer(std::shared_ptr<const Device> device, uint64_t bytes,
         Allocation::Place place = Allocation::Place::Device);
  Buffer(std::shared_ptr<const Device> device,
         const weft_vulkan_buffer &borrowed);

  VkBuffer get() const { return range.buffer; }
  uint64_t getOffset() const { return range.offset; }
  /// Null if the buffer is the application's.
  const Allocation *getAllocation() const { return allocation.get(); }
  /// Where the host can write an input, or read an output, at speed; or null.
  std::byte *findMapping(Direction direction) const;

  void write(uint64_t offset, std::span<const std::byte> data);
  void read(uint64_t offset, std::span<std::byte> data) const;
  void fill(uint8_t byte);

  /// Gives a buffer of Weft's own new memory, which holds zeros. Whoever has
  /// bound the buffer follows it there. It waits for the device.
  void reallocate(uint64_t bytes);
  /// For commands that are replayed without Weft's knowledge. While the result
  /// lives, the buffer must stay where it is.
  std::shared_ptr<const void> pin() const { return pins; }
  bool isPinned() const { return pins.use_count() > 1; }

  void checkHolds(const SizedTensor &tensor,
                  Direction direction) const override;
  bool isBindable(uint64_t bytes) const override;
  bool overlaps(const Storage &other) const override;
  void recordCopy(const Encoder &commands, VkBuffer dense, uint64_t bytes,
                  Direction direction) const override;

private:
  bool isDense() const { return range.row_pitch == range.row_bytes; }
  void checkRange(uint64_t offset, uint64_t bytes) const;

  Allocation::Place place = Allocation::Place::Device;
  std::unique_ptr<Allocation> allocation;
  weft_vulkan_buffer range{};
  std::shared_ptr<const void> pins = std::make_shared<bool>();
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_BUFFER_H
