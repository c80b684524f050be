#include "FixedPoint.h"
#include "weft/Dialect/Operators.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numeric>

using namespace mlir;

namespace weft {

static std::array<int64_t, 2> getPixelAxes(Value image) {
  int64_t rows = getRowAxis(getTensorType(image).getRank());
  return {rows, rows + 1};
}

/// The sum over all chunks of `partials`, which is `[..., chunks, variants]`.
static Scalar sumChunks(ElementBuilder &b, ComputeOp partials, Coords kept,
                        Coord variant, Type type) {
  return b.fold(Combiner::Add, type, {extentOf(partials, std::ssize(kept))},
                [&](Coords chunk) {
                  SmallVector<Coord> source(kept);
                  source.append({chunk[0], variant});
                  return b.read(partials, source).saturate(type);
                });
}

Value HistogramOp::buildElements(ElementBuilder &b) {
  constexpr int64_t kChunk = 16384;
  Type word = b.getI32Type();
  Bounds pixels = getBounds(getSrc().getType().getElementType());
  int64_t common = std::gcd(getBins(), getRange());
  int64_t factor = getBins() / common, divisor = getRange() / common;
  // Rounding down leaves a pixel outside the range outside the bins too.
  auto findBin = [&](Scalar pixel) {
    if (getOffset() != 0)
      pixel = pixel - b.word(getOffset());
    if (factor != 1)
      pixel = pixel * b.word(factor);
    Bounds bounds = {(pixels.min - 1 - getOffset()) * factor,
                     (pixels.max - getOffset()) * factor};
    return divideDown(b, pixel, bounds, divisor);
  };
  std::array<int64_t, 2> axes = getPixelAxes(getSrc());
  ComputeOp partials = b.reduceChunks(
      Combiner::Add, word, getSrc(),
      {axes, kChunk, static_cast<double>(pixels.min - 1), getBins()},
      [&](Scalar pixel, Coord bin) {
        Scalar found = findBin(pixel), one = b.word(1);
        return (found == b.position(bin)).select(one, b.word(0));
      });
  return b.compute([&](Coords at) {
    return sumChunks(b, partials, at.drop_back(), at.back(), word);
  });
}

Value MeanStdDevOp::buildElements(ElementBuilder &b) {
  // So many squares of a byte fit a word.
  constexpr int64_t kChunk = 8192;
  RankedTensorType image = getSrc().getType();
  Type wide = b.getI64Type();
  Type partialType =
      image.getElementType().isInteger(8) ? b.getI32Type() : wide;
  std::array<int64_t, 2> axes = getPixelAxes(getSrc());
  ComputeOp partials =
      b.reduceChunks(Combiner::Add, partialType, getSrc(), {axes, kChunk, 0, 2},
                     [&](Scalar pixel, Coord power) {
                       Scalar x = pixel.saturate(partialType);
                       return (b.position(power) == 0).select(x, x * x);
                     });

  Extent pixels = extentOf(getSrc(), axes[0]) * extentOf(getSrc(), axes[1]);
  auto average = [&](Scalar sum) {
    return sum.toFloat() * toReciprocal(b, pixels);
  };
  return b.compute([&](Coords at) {
    Scalar sum = sumChunks(b, partials, at.drop_back(), b.coord(0), wide);
    Scalar squares = sumChunks(b, partials, at.drop_back(), b.coord(1), wide);
    // About the whole number nearest to the mean, the sums are still exact and
    // the variance does not cancel.
    Scalar whole = average(sum).apply<math::RoundEvenOp>();
    Scalar centre = whole.truncate().saturate(wide);
    Scalar rest = sum - centre * toInteger(b, pixels, wide);
    Scalar fraction = average(rest);
    Scalar spread = average(squares - centre * (sum + rest));
    Scalar deviation =
        (spread - fraction * fraction).max(0).apply<math::SqrtOp>();
    Scalar mean = whole + fraction;
    return (b.position(at.back()) == 0).select(mean, deviation);
  });
}

} // namespace weft
