#include "Checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace weft::runtime {

uint64_t computeChecksum(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

} // namespace weft::runtime
