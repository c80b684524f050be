#include "FixedPoint.h"
#include "weft/Dialect/Operators.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace weft {

// An accumulator only grows, so it can only pass its type's upper end.

Value AccumulateOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    Scalar acc = b.read(getAcc(), at);
    return (acc + b.read(getSrc(), at)).min(INT16_MAX);
  });
}

Value AccumulateSquaredOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    Scalar acc = b.read(getAcc(), at), src = b.read(getSrc(), at);
    return (acc + ((src * src) >> getShift())).min(INT16_MAX);
  });
}

Value AccumulateWeightedOp::buildElements(ElementBuilder &b) {
  b.requireExactRounding();
  auto getWeights = [&]() -> std::pair<Scalar, Scalar> {
    if (std::optional<double> alpha = getAlpha())
      return {b.real(1 - static_cast<float>(*alpha)), b.real(*alpha)};
    Scalar given = b.read(getVariableAlpha(), {});
    Scalar alpha = (b.real(0) < given).select(given.min(1), b.real(0));
    return {b.real(1) - alpha, alpha};
  };
  return b.compute([&](Coords at) {
    auto [keep, take] = getWeights();
    Scalar acc = b.read(getAcc(), at);
    Scalar kept = (acc.isFloat() ? acc : toFloatQuickly(b, acc)) * keep;
    Scalar sum = kept + toFloatQuickly(b, b.read(getSrc(), at)) * take;
    if (acc.isFloat())
      return sum;
    // Rounding errors cannot carry the sum as far as 255.5.
    return getRounding() == Rounding::Nearest ? roundQuickly(b, sum)
                                              : sum.truncate();
  });
}

Value AbsDiffOp::buildElements(ElementBuilder &b) {
  Type element = getType().getElementType();
  return b.compute([&](Coords at) {
    Scalar first = b.read(getA(), at);
    Scalar distance = (first - b.readBroadcast(getB(), at)).abs();
    if (distance.isFloat())
      return distance;
    Bounds pixels = getBounds(element);
    return narrow(distance, {0, pixels.max - pixels.min}, element);
  });
}

namespace {
/// What a comparison with a pixel asks of a bound.
enum class Side : uint8_t { Above, AtLeast, AtMost };
} // namespace

/// Compares exactly. The bound is converted rather than an integer pixel,
/// because it is usually the same for all pixels.
static Scalar passes(ElementBuilder &b, Scalar pixel, Side side, Scalar bound,
                     Type pixelType) {
  if (pixel.isFloat()) {
    bound = bound.toFloat();
    if (side == Side::Above)
      return bound < pixel;
    Scalar beyond = side == Side::AtLeast ? bound < pixel : pixel < bound;
    return beyond | (pixel == bound);
  }
  Type wide = b.getIntegerType(pixelType.isInteger(32) ? 64 : 32);
  if (bound.isFloat()) {
    Scalar whole = side == Side::AtLeast ? bound.apply<math::CeilOp>()
                                         : bound.apply<math::FloorOp>();
    Scalar unreachable = b.real(side == Side::AtMost ? -INFINITY : INFINITY);
    bound = (bound != bound).select(unreachable, whole);
  }
  bound = bound.saturate(wide);
  pixel = pixel.saturate(wide);
  if (side == Side::Above)
    return bound < pixel;
  return side == Side::AtLeast ? bound < pixel + 1 : pixel - 1 < bound;
}

Value ThresholdOp::buildElements(ElementBuilder &b) {
  Type element = getSrc().getType().getElementType();
  return b.compute([&](Coords at) {
    Scalar pixel = b.read(getSrc(), at);
    auto test = [&](Side side, Value bound) {
      return passes(b, pixel, side, b.readBroadcast(bound, at), element);
    };
    Scalar chosen =
        test(getUpper() ? Side::AtLeast : Side::Above, getThreshold());
    if (getUpper())
      chosen = chosen & test(Side::AtMost, getUpper());
    Scalar set = b.word(getTrueValue());
    return chosen.select(set, b.word(getFalseValue()));
  });
}

} // namespace weft
