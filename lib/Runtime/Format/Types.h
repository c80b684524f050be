#ifndef WEFT_RUNTIME_FORMAT_TYPES_H
#define WEFT_RUNTIME_FORMAT_TYPES_H

#include "Format/Error.h"
#include "Format/Json.h"
#include "weft/Format/Container.h"
#include "weft/Format/Program_generated.h"

#include <algorithm>
#include <array>

namespace weft::runtime {

struct TypeTraits {
  const char *name;
  uint64_t bytes;
};

inline bool isKnown(format::ElementType type) {
  return type <= format::ElementType::MAX;
}

inline TypeTraits getTraits(format::ElementType type) {
  static constexpr auto kTraits = std::to_array<TypeTraits>({{"bool", 1},
                                                             {"u8", 1},
                                                             {"i8", 1},
                                                             {"u16", 2},
                                                             {"i16", 2},
                                                             {"u32", 4},
                                                             {"i32", 4},
                                                             {"i64", 8},
                                                             {"f16", 2},
                                                             {"f32", 4}});
  static_assert(kTraits.size() == size_t(format::ElementType::MAX) + 1);
  return kTraits.at(size_t(type));
}

/// The size of the buffer behind `bytes` of data: whole vectors, and at least
/// one. It saturates, so an absurd size stays absurd.
inline uint64_t padToVectors(uint64_t bytes) {
  uint64_t last =
      std::clamp<uint64_t>(bytes, 1, UINT64_MAX - format::kVectorBytes) - 1;
  return (last / format::kVectorBytes + 1) * format::kVectorBytes;
}

inline bool isSame(const format::MatrixShape &a, const format::MatrixShape &b) {
  return a.m() == b.m() && a.n() == b.n() && a.k() == b.k() &&
         a.operand() == b.operand() && a.accumulator() == b.accumulator();
}

/// As "16x16x16 from f16 to f32".
inline std::string getName(const format::MatrixShape &shape) {
  return concat(shape.m(), 'x', shape.n(), 'x', shape.k(), " from ",
                getTraits(shape.operand()).name, " to ",
                getTraits(shape.accumulator()).name);
}

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_TYPES_H
