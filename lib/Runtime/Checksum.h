#ifndef WEFT_RUNTIME_CHECKSUM_H
#define WEFT_RUNTIME_CHECKSUM_H

#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::runtime {

/// XXH3, 64 bits, seed 0.
uint64_t computeChecksum(std::span<const std::byte> bytes);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_CHECKSUM_H
