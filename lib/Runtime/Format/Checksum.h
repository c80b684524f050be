#ifndef WEFT_RUNTIME_FORMAT_CHECKSUM_H
#define WEFT_RUNTIME_FORMAT_CHECKSUM_H

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::runtime {

/// XXH3, 64 bits, seed 0.
uint64_t computeChecksum(std::span<const std::byte> bytes);

/// XXH3 of 128 bits, which is enough to stand for the bytes.
using Digest = std::array<uint64_t, 2>;
Digest computeDigest(std::span<const std::byte> bytes);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_CHECKSUM_H
