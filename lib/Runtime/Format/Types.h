#ifndef WEFT_RUNTIME_FORMAT_TYPES_H
#define WEFT_RUNTIME_FORMAT_TYPES_H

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

inline Json describe(const format::MatrixShape &shape) {
  return Json::object({{"m", shape.m()},
                       {"n", shape.n()},
                       {"k", shape.k()},
                       {"operand", getTraits(shape.operand()).name},
                       {"accumulator", getTraits(shape.accumulator()).name}});
}

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_TYPES_H
