#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"

using namespace mlir;

namespace weft {

static Scalar isAtMost(ElementBuilder &b, Scalar x, Scalar y) {
  if (!x.isFloat())
    return (y < x) ^ b.integer(1, b.getI1Type());
  Scalar less = x < y;
  return less | (x == y);
}

Value CompareOp::buildElements(ElementBuilder &b) {
  Type element = getLhs().getType().getElementType();
  return b.map(getLhs(), getRhs(), [&](Scalar x, Scalar y) {
    // Booleans compare as numbers, and fused f16 loses its extra bits.
    if (element.isInteger(1) || element.isF16()) {
      Type type = element.isF16() ? element : b.getI32Type();
      x = x.saturate(type);
      y = y.saturate(type);
    }
    switch (getPredicate()) {
    case Predicate::Equal:
      return x == y;
    case Predicate::NotEqual:
      return x != y;
    case Predicate::Less:
      return x < y;
    case Predicate::LessEqual:
      return isAtMost(b, x, y);
    case Predicate::Greater:
      return y < x;
    case Predicate::GreaterEqual:
      return isAtMost(b, y, x);
    }
    llvm_unreachable("unknown predicate");
  });
}

Value WhereOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    Scalar condition = b.readBroadcast(getCondition(), at);
    Scalar ifTrue = b.readBroadcast(getIfTrue(), at);
    return condition.select(ifTrue, b.readBroadcast(getIfFalse(), at));
  });
}

/// Like `map`, for functions that cannot leave the element type's range.
template <typename Op, typename Function>
static Value combineBits(ElementBuilder &b, Op op, Function function) {
  return b.compute([&](Coords at) {
    Scalar lhs = b.readBroadcast(op.getLhs(), at);
    return function(lhs, b.readBroadcast(op.getRhs(), at));
  });
}

Value BitwiseAndOp::buildElements(ElementBuilder &b) {
  return combineBits(b, *this, std::bit_and<>());
}

Value BitwiseOrOp::buildElements(ElementBuilder &b) {
  return combineBits(b, *this, std::bit_or<>());
}

Value BitwiseXorOp::buildElements(ElementBuilder &b) {
  return combineBits(b, *this, std::bit_xor<>());
}

/// A device shifts by less than the width. Negative counts are large ones.
static Scalar limitCount(ElementBuilder &b, Scalar count) {
  if (Value(count).getType().isInteger(64))
    return (count < 0).select(count.like(63), count.min(63));
  return Scalar(b, count, /*isUnsigned=*/true).min(31);
}

Value ShiftLeftOp::buildElements(ElementBuilder &b) {
  return b.map(getLhs(), getRhs(), [&](Scalar x, Scalar count) {
    Scalar limited = limitCount(b, count), shifted = x << limited;
    return (limited == count).select(shifted, x.like(0));
  });
}

Value ShiftRightOp::buildElements(ElementBuilder &b) {
  return combineBits(b, *this, [&](Scalar x, Scalar count) {
    Scalar limited = limitCount(b, count), shifted = x >> limited;
    if (!getType().getElementType().isUnsignedInteger(32))
      return shifted;
    return (limited == count).select(shifted, x.like(0));
  });
}

} // namespace weft
