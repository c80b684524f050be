#include "FixedPoint.h"

using namespace mlir;

namespace weft {

Bounds getBounds(Type elementType) {
  auto [low, high] = getRange(elementType);
  return {static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

Bounds getBounds(Bounds terms, ArrayRef<int64_t> weights) {
  Bounds sum;
  for (int64_t weight : weights) {
    sum.min += weight * (weight < 0 ? terms.max : terms.min);
    sum.max += weight * (weight < 0 ? terms.min : terms.max);
  }
  return sum;
}

Type getSumType(ElementBuilder &b, Bounds terms, const Extent &total) {
  int64_t most = INT32_MAX / (terms.max - terms.min + 2);
  return b.getIntegerType(total.getBounds().max <= most ? 32 : 64);
}

Scalar narrow(Scalar x, Bounds bounds, Type elementType) {
  auto [low, high] = getRange(elementType);
  if (static_cast<double>(bounds.min) < low)
    x = x.max(low);
  return static_cast<double>(bounds.max) > high ? x.min(high) : x;
}

static bool isWide(Scalar x) { return Value(x).getType().isInteger(64); }

static Scalar multiply(ElementBuilder &b, ShapeRef factors, Type type) {
  Scalar total = toInteger(b, factors.front(), type);
  for (const Extent &factor : factors.drop_front())
    total = total * toInteger(b, factor, type);
  return total;
}

/// The quotient, of at most 17 bits, of an i64 and the product of `factors`.
/// Only each factor that varies is sure to fit a word.
static Scalar divideWide(ElementBuilder &b, Scalar x, ShapeRef factors) {
  Type wide = b.getI64Type();
  Scalar real = x.toFloat();
  for (const Extent &factor : factors)
    real = real * toReciprocal(b, factor);
  // The estimate is the quotient or one less.
  Scalar estimate = (real - 0.5).truncate();
  Scalar divisor = multiply(b, factors, wide);
  Scalar rest = x - estimate.saturate(wide) * divisor;
  return (rest < divisor).select(estimate, estimate + 1);
}

/// `x / divisor` as an i32, for `x` from 0 to `most`.
static Scalar divideNatural(ElementBuilder &b, Scalar x, int64_t most,
                            int64_t divisor) {
  if (isWide(x))
    return divideWide(b, x, Extent(divisor));
  for (int shift = 0; shift < 32; ++shift) {
    int64_t power = int64_t{1} << shift;
    int64_t factor = llvm::divideCeilSigned(power, divisor);
    if (most * factor <= INT32_MAX && most * (factor * divisor - power) < power)
      return (x * b.word(factor)) >> shift;
  }
  // Drivers turn this into the high word of a product.
  return {b, Scalar(b, x, /*isUnsigned=*/true) / b.word(divisor)};
}

Scalar divideDown(ElementBuilder &b, Scalar x, Bounds bounds, int64_t divisor) {
  if (!isWide(x) && llvm::isPowerOf2_64(divisor))
    return x >> llvm::Log2_64(divisor);
  if (bounds.min >= 0)
    return divideNatural(b, x, bounds.max, divisor);
  int64_t lift = llvm::divideCeilSigned(-bounds.min, divisor);
  Scalar lifted = x + b.integer(lift * divisor, Value(x).getType());
  return divideNatural(b, lifted, bounds.max + lift * divisor, divisor) -
         b.word(lift);
}

Scalar divideExactly(ElementBuilder &b, Scalar sum, Bounds bounds,
                     int64_t divisor, Rounding rounding, Type elementType) {
  auto constant = [&](int64_t number) {
    return b.integer(number, Value(sum).getType());
  };
  if (divisor > 1 && rounding == Rounding::Nearest) {
    sum = sum + constant(divisor / 2);
    bounds = {bounds.min + divisor / 2, bounds.max + divisor / 2};
  } else if (divisor > 1 && bounds.min < 0 &&
             !elementType.isUnsignedInteger()) {
    sum = (sum < 0).select(sum + constant(divisor - 1), sum);
    bounds = {std::min<int64_t>(bounds.min + divisor - 1, 0),
              std::max(bounds.max, divisor - 2)};
  }
  return narrow(divideDown(b, sum, bounds, divisor),
                {llvm::divideFloorSigned(bounds.min, divisor),
                 llvm::divideFloorSigned(bounds.max, divisor)},
                elementType);
}

Scalar divideByWeights(ElementBuilder &b, Scalar sum, const Extent &rows,
                       const Extent &columns, Rounding rounding,
                       Type elementType) {
  Bounds pixels = getBounds(elementType);
  if (std::optional<int64_t> total = (rows * columns).asConstant())
    return divideExactly(b, sum, getBounds(pixels, *total), *total, rounding,
                         elementType);
  Type type = Value(sum).getType();
  Scalar total = multiply(b, {rows, columns}, type);
  if (rounding == Rounding::Nearest)
    sum = sum + (total >> 1);
  else if (pixels.min < 0)
    sum = (sum < 0).select(sum + total - 1, sum);
  Scalar least = b.word(pixels.min);
  Scalar lifted = sum - total * b.integer(pixels.min, type);
  if (isWide(sum))
    return divideWide(b, lifted, {rows, columns}) + least;
  return Scalar(b, Scalar(b, lifted, /*isUnsigned=*/true) / total) + least;
}

Scalar toInteger(ElementBuilder &b, const Extent &extent, Type type) {
  return extent.isConstant() ? b.integer(extent.getConstant(), type)
                             : b.word(extent).wrap(type);
}

Scalar toReciprocal(ElementBuilder &b, const Extent &extent) {
  if (extent.isConstant())
    return b.real(1 / static_cast<double>(extent.getConstant()));
  Scalar one = b.real(1);
  return one / b.toReal(extent);
}

constexpr int64_t kBitsOfTwoToThe23 = 0x4B000000;

Scalar toFloatQuickly(ElementBuilder &b, Scalar x) {
  assert(b.isExact() && "the device may drop the subtraction's rounding");
  return (x | b.word(kBitsOfTwoToThe23)).bitcast() - 0x1p23;
}

Scalar roundQuickly(ElementBuilder &b, Scalar x) {
  return (x + 0x1p23).bitcast() - b.word(kBitsOfTwoToThe23);
}

} // namespace weft
