#include "Memory.h"

#include <algorithm>

namespace weft::simulator {

static size_t countWords(uint64_t bytes) {
  return bytes / kWordBytes + (bytes % kWordBytes != 0);
}

Memory::Memory(uint64_t bytes) : Memory(bytes, {}) { allowWrites(); }

Memory::Memory(uint64_t bytes, std::span<const std::byte> contents)
    : words(countWords(bytes), kPoison), undefined(words.size(), kAllBits) {
  std::ranges::copy(contents, reinterpret_cast<std::byte *>(words.data()));
  std::fill_n(reinterpret_cast<std::byte *>(undefined.data()), contents.size(),
              std::byte{0});
}

void Memory::forget(uint64_t byte, uint64_t bytes) {
  size_t first = byte / kWordBytes, count = countWords(bytes);
  std::fill_n(words.begin() + first, count, kPoison);
  std::fill_n(undefined.begin() + first, count, kAllBits);
  if (!origins.empty())
    std::fill_n(origins.begin() + first, count, Origin());
}

} // namespace weft::simulator
