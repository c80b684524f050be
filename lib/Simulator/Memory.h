#ifndef WEFT_SIMULATOR_MEMORY_H
#define WEFT_SIMULATOR_MEMORY_H

#include "Races.h"

#include <span>

namespace weft::simulator {

/// A buffer or an array of shared memory, with what is known of each bit.
class Memory {
public:
  /// Memory that kernels may write, and that nothing has written yet.
  explicit Memory(uint64_t bytes);
  /// Memory that kernels only read. What follows `contents` is unwritten.
  Memory(uint64_t bytes, std::span<const std::byte> contents);

  uint64_t getSize() const { return words.size() * kWordBytes; }
  std::span<const std::byte> getContents() const {
    return std::as_bytes(std::span(words));
  }

  /// An access lies within one word.
  Value read(uint64_t byte, uint32_t bytes) const {
    size_t word = byte / kWordBytes;
    uint32_t shift = byte % kWordBytes * 8, mask = getLowMask(bytes * 8);
    Value value{words[word] >> shift & mask, undefined[word] >> shift & mask};
    if (value.undefined && !origins.empty())
      value.origin = origins[word];
    return value;
  }

  void write(uint64_t byte, uint32_t bytes, const Value &value) {
    size_t word = byte / kWordBytes;
    uint32_t shift = byte % kWordBytes * 8, mask = getLowMask(bytes * 8)
                                                   << shift;
    words[word] = (words[word] & ~mask) | (value.bits << shift & mask);
    undefined[word] =
        (undefined[word] & ~mask) | (value.undefined << shift & mask);
    if (value.undefined) {
      origins.resize(words.size());
      origins[word] = value.origin;
    }
  }

  /// Makes whole words count as never written.
  void forget(uint64_t byte, uint64_t bytes);

  void allowWrites() { log.emplace(words.size()); }
  /// Null if kernels only read it.
  AccessLog *getLog() { return log ? &*log : nullptr; }

private:
  std::optional<AccessLog> log;
  std::vector<uint32_t> words, undefined;
  /// Empty until an undefined value is stored.
  std::vector<Origin> origins;
};

/// The part of a memory that one of a kernel's arrays stands for.
struct View {
  Memory *memory;
  uint64_t offset, bytes;
  /// Null if nothing can write these bytes meanwhile.
  AccessLog *log;
  /// Whether a later dispatch may wait for these accesses by counters.
  bool isAwaited = false;
};

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_MEMORY_H
