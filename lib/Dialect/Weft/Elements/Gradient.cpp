// A gradient's length and direction. The device's roots and quotients are only
// approximate, so each gives an estimate that integers then correct.

#include "FixedPoint.h"
#include "weft/Dialect/Operators.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace weft {

/// The integer nearest to the root of `square`, which is below 2^30.
static Scalar findNearestRoot(ElementBuilder &b, Scalar square) {
  // Less than the root by more than the device's error, and by less than 1/2.
  Scalar below = square.toFloat().apply<math::SqrtOp>() * (1 - 0x1p-17);
  Scalar estimate = roundQuickly(b, below), next = estimate + 1;
  return (estimate * next < square).select(next, estimate);
}

Value MagnitudeOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    Scalar x = b.read(getGx(), at), y = b.read(getGy(), at);
    if (getNorm() == Norm::L1) {
      Scalar across = x.abs(), sum = across + y.abs();
      return sum.isFloat() ? sum : sum.min(INT16_MAX);
    }
    Scalar across = x * x, square = across + y * y;
    if (square.isFloat())
      return square.apply<math::SqrtOp>();
    Scalar limited =
        Scalar(b, square, /*isUnsigned=*/true).min(INT16_MAX * INT16_MAX);
    return findNearestRoot(b, {b, limited});
  });
}

/// The greatest fraction below `tan(angle)` that a gradient can have as its
/// slope, with the numerator in the high half of a word.
static uint32_t findSlopeBelow(double angle) {
  double slope = std::tan(angle);
  int64_t rise = 0, run = 1;
  for (int64_t x = 1; x <= -INT16_MIN; ++x) {
    auto y =
        static_cast<int64_t>(std::ceil(slope * static_cast<double>(x))) - 1;
    if (y * run > rise * x)
      std::tie(rise, run) = std::pair(y, x);
  }
  return static_cast<uint32_t>(rise << 16 | run);
}

Value PhaseOp::buildElements(ElementBuilder &b) {
  // The angle within an octant is a number of steps, which grows by one at each
  // of these slopes.
  bool isSigned = getAngles() == Angles::Signed;
  int64_t steps = isSigned ? 32 : 45;
  double stepsPerRadian = static_cast<double>(steps) * 4 / std::numbers::pi;
  double first = isSigned ? 0.5 : 1;
  SmallVector<uint32_t> slopes;
  for (int64_t step : llvm::seq(steps))
    slopes.push_back(
        findSlopeBelow((static_cast<double>(step) + first) / stepsPerRadian));
  Value table = b.table(ArrayRef(slopes), b.getIntegerType(32, false));

  return b.compute([&](Coords at) {
    Scalar x = b.read(getGx(), at), y = b.read(getGy(), at);
    Scalar across = x.abs(), down = y.abs();
    Scalar rise = across.min(down), run = across.max(down).max(1);
    Scalar slope = rise.toFloat();
    slope = slope / run.toFloat();
    // The arctangent within a quarter of a step.
    Scalar angle = slope * (slope * -0.273 + (std::numbers::pi / 4 + 0.273));
    Scalar estimate = (angle * stepsPerRadian + (0.5 - first))
                          .truncate()
                          .min(b.word(steps - 1));
    Scalar next = b.read(table, b.coord(estimate), Outside::Clamp);
    Scalar limit = (next >> 16) * run;
    Scalar count =
        (limit < (next & b.word(0xFFFF)) * rise).select(estimate + 1, estimate);

    // Degrees are truncated, so mirroring needs to know of a fraction: they
    // are doubled, and odd if there is one.
    int64_t octant = isSigned ? steps : 2 * steps;
    if (!isSigned) {
      Scalar isFlat = rise == 0;
      count = (isFlat | (rise == run)).select(count << 1, (count << 1) + 1);
    }
    auto mirror = [&](Scalar condition, int64_t octants) {
      count = condition.select(b.word(octants * octant) - count, count);
    };
    mirror(across < down, 2);
    mirror(x < 0, 4);
    mirror(y < 0, isSigned ? 8 : 4);
    return isSigned ? count & b.word(255) : count >> 1;
  });
}

} // namespace weft
