// What a thread holds in a register or finds in a word of memory. As in
// Valgrind's Memcheck, each bit is defined or not, and using an undefined bit
// is a fault only where it can be observed.

#ifndef WEFT_SIMULATOR_VALUE_H
#define WEFT_SIMULATOR_VALUE_H

#include <cstdint>

namespace weft::simulator {

inline constexpr uint32_t kWordBytes = 4, kAllBits = UINT32_MAX;

/// What undefined values hold: a NaN as f32 and as f16, and a large index.
inline constexpr uint32_t kPoison = 0x7FA57FA5;

enum class Cause : uint8_t {
  /// In memory: nothing has read it yet.
  None,
  UnwrittenMemory,
  UnwrittenVariable,
  /// A read that did not wait for the write of an earlier dispatch.
  UnorderedRead,
  Shift,
  Division,
  Remainder,
  Conversion,
  ExtremeOfNaN,
  Domain,
  Shuffle,
};

/// Where undefined bits came from.
struct Origin {
  uint32_t dispatch = 0;
  Cause cause = Cause::None;
  /// For a read of memory: one of the kernel's arrays, and a place in it.
  uint16_t array = 0;
  uint32_t byte = 0;
  /// For an unordered read: the dispatch that wrote.
  uint32_t writer = 0;
};

/// Narrow values are extended with zeros, and a truth value is 0 or 1.
struct Value {
  uint32_t bits = 0;
  uint32_t undefined = 0;
  Origin origin = {};
};

inline constexpr uint32_t getLowMask(uint32_t bits) {
  return bits < 32 ? (1U << bits) - 1 : kAllBits;
}

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_VALUE_H
