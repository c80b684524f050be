// The framing of a .weft file: a header, the FlatBuffer of Program.fbs, then
// the weights. Weights lie outside the FlatBuffer, which cannot pass 2 GiB.

#ifndef WEFT_FORMAT_CONTAINER_H
#define WEFT_FORMAT_CONTAINER_H

#include <array>
#include <bit>
#include <cstdint>

namespace weft::format {

static_assert(std::endian::native == std::endian::little,
              "a .weft file is little-endian, as every Vulkan host is");

inline constexpr std::array<char, 4> kMagic = {'W', 'E', 'F', 'T'};
/// Version 2 adds expressions, launches and growing states, which a reader of
/// version 1 would ignore. A file without any is written as version 1, so that
/// such a reader can run it.
inline constexpr uint32_t kVersion = 2, kPlainVersion = 1;

/// Every buffer's size is a multiple of this, the widest vector a kernel moves.
inline constexpr uint64_t kVectorBytes = 16;
/// Offsets into the arena and the weights are multiples of this, the largest
/// alignment that Vulkan lets a device ask for.
inline constexpr uint64_t kBindingAlignment = 256;

/// The three workgroup counts of an indirect dispatch, and a spare word.
inline constexpr uint64_t kLaunchBytes = 16;
/// How many loops may lie inside each other.
inline constexpr uint32_t kMaxLoopDepth = 8;
/// A loop with no bound of its own fails if it has not ended by then.
inline constexpr uint32_t kMaxLoopSteps = 1 << 20;

struct Header {
  std::array<char, 4> magic = kMagic;
  uint32_t version = kVersion;
  /// XXH3 (64 bits, seed 0) of every byte after this header.
  uint64_t checksum = 0;
  uint64_t programBytes = 0;
  uint64_t weightBytes = 0;
};
static_assert(sizeof(Header) == 32);

} // namespace weft::format

#endif // WEFT_FORMAT_CONTAINER_H
