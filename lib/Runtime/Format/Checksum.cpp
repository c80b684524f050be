#include "Format/Checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace weft::runtime {

uint64_t computeChecksum(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

Digest computeDigest(std::span<const std::byte> bytes) {
  XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

} // namespace weft::runtime
