// Operations on 32-bit scalars, and which bits of their results are defined.

#ifndef WEFT_SIMULATOR_EXECUTE_ARITHMETIC_H
#define WEFT_SIMULATOR_EXECUTE_ARITHMETIC_H

#include "Spirv.h"
#include "Value.h"

#include <array>
#include <cstddef>

namespace weft::simulator {

inline constexpr size_t kMaxArity = 4;
/// Those past an operation's arity are zero.
using Operands = std::array<Value, kMaxArity>;

struct Operation {
  using Arrays = std::array<const uint32_t *, kMaxArity>;
  /// The undefined bits of the result, if some operand has any.
  using Rule = uint32_t (*)(const Operation &, const Operands &);

  /// Whether SPIR-V leaves the result undefined for some operands.
  bool isPartial() const { return cause != Cause::None; }

  /// The bits alone.
  uint32_t apply(const Operands &operands) const;
  /// `blame` is the origin of a result that SPIR-V leaves undefined.
  Value evaluate(const Operands &operands, const Origin &blame) const;

  /// Computes `count` results, and tells whether SPIR-V leaves any undefined.
  bool (*loop)(const Arrays &operands, uint32_t *results, size_t count);
  Rule rule;
  size_t arity;
  /// Whether a narrow operand is extended with its sign.
  bool isSigned;
  uint32_t resultMask;
  Cause cause;
};

/// Null if the instruction is not one of these.
const Operation *findOperation(Op op);

inline bool isDefinedZero(const Value &value) {
  return !value.undefined && !value.bits;
}
inline bool isDefinedNaN(const Value &value) {
  return !value.undefined && (value.bits & INT32_MAX) > 0x7F800000;
}

/// Each may call a defined bit undefined, but never the reverse.
namespace rule {
/// Every bit depends on every other.
uint32_t mixing(const Operation &, const Operands &);
/// The same, but a NaN decides the result alone.
uint32_t floating(const Operation &, const Operands &);
/// Each bit depends on the same bit of the operands.
uint32_t bitwise(const Operation &, const Operands &);
uint32_t conjunction(const Operation &, const Operands &);
uint32_t disjunction(const Operation &, const Operands &);
/// Each bit depends on the lower ones too.
uint32_t sum(const Operation &, const Operands &);
uint32_t product(const Operation &, const Operands &);
uint32_t dotProduct(const Operation &, const Operands &);
/// The bits of the first operand, or of the first two, move as the others say.
uint32_t shift(const Operation &, const Operands &);
uint32_t insertion(const Operation &, const Operands &);
uint32_t equality(const Operation &, const Operands &);
/// From the least and the greatest integers that the operands may be.
uint32_t comparison(const Operation &, const Operands &);
uint32_t monotonic(const Operation &, const Operands &);
uint32_t selection(const Operation &, const Operands &);
} // namespace rule

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_EXECUTE_ARITHMETIC_H
