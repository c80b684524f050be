#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"

#include <cmath>

using namespace mlir;

namespace weft {

static Scalar reduceInteger(Scalar a, Scalar b) {
  // The device may fault on either of these divisors, which both leave 0.
  Scalar divisor = ((b == 0) | (b == -1)).select(b.like(1), b);
  return a - a / divisor * divisor;
}

/// A float's size as `digits * 2^(exponent - 150)`.
static std::pair<Scalar, Scalar> split(ElementBuilder &b, Scalar x) {
  Scalar bits = x.bitcast() & b.word(INT32_MAX);
  Scalar exponent = (bits >> 23).max(1);
  return {Scalar(b, bits - ((exponent - 1) << 23), /*isUnsigned=*/true),
          exponent};
}

/// Long division of the digits, a byte at a time, so that nothing is rounded.
static Scalar reduceFloat(ElementBuilder &b, Scalar x, Scalar y, Type element) {
  constexpr int64_t kBitsAStep = 8;
  auto [rest, exponent] = split(b, x);
  auto [divisor, unit] = split(b, y);
  divisor = divisor.max(1);
  Scalar distance = (exponent - unit).max(0);
  int64_t furthest = element.isF16() ? 40 : 253;
  for (int64_t done = 0; done < furthest; done += kBitsAStep) {
    rest = rest << (distance - b.word(done)).clamp(0, kBitsAStep);
    rest = rest - rest / divisor * divisor;
  }
  Scalar size = rest.toFloat() * 0x1p-23 * (unit << 23).bitcast();
  Scalar result = (x.abs() < y.abs()).select(x, (x < 0).select(-size, size));
  return ((x.abs() < INFINITY) & (y.like(0) < y.abs()))
      .select(result, x.like(NAN));
}

Value RemainderOp::buildElements(ElementBuilder &b) {
  Type element = getType().getElementType();
  b.requireExactRounding();
  return b.map(getLhs(), getRhs(), [&](Scalar x, Scalar y) {
    if (x.isFloat()) {
      x = x.saturate(element);
      y = y.saturate(element);
    }
    Scalar rest =
        x.isFloat() ? reduceFloat(b, x, y, element) : reduceInteger(x, y);
    if (!getFloored())
      return rest;
    rest = ((rest != 0) & ((rest < 0) ^ (y < 0))).select(rest + y, rest);
    // The result has the divisor's sign even if it is zero.
    return x.isFloat() ? (y < 0).select(-rest.abs(), rest.abs()) : rest;
  });
}

} // namespace weft
