#include "Races.h"

namespace weft::simulator {

std::optional<Conflict> AccessLog::recordBytes(uint64_t byte, uint32_t bytes,
                                               AccessKind kind,
                                               const Access &access,
                                               const Ordering &ordering) {
  size_t word = byte / kWordBytes;
  if (!splits[word]) {
    splitWords.emplace_back().fill(words[word]);
    splits[word] = splitWords.size();
  }
  for (uint64_t each = byte; each < byte + bytes; ++each)
    if (std::optional<Conflict> conflict =
            record(splitWords[splits[word] - 1][each % kWordBytes], kind,
                   access, ordering))
      return conflict;
  return std::nullopt;
}

} // namespace weft::simulator
