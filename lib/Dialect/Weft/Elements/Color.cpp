#include "../Ratios.h"
#include "FixedPoint.h"

using namespace mlir;

namespace weft {

/// One channel of the transformed pixel. A thread usually computes whole
/// pixels, and then its choices between channels are made at compile time.
static Scalar transform(ElementBuilder &b, const ColorTransform &color,
                        std::array<Scalar, 3> input, Coord channel) {
  Scalar position = b.position(channel);
  auto choose = [&](int32_t first, int32_t second, int32_t third) {
    Scalar later = b.word(third);
    if (second != third)
      later = (position == 1).select(b.word(second), later);
    return first == second && first == third
               ? later
               : (position == 0).select(b.word(first), later);
  };
  auto term = [&](size_t i) {
    auto &weights = color.weights;
    return input[i] * choose(weights[0][i], weights[1][i], weights[2][i]);
  };
  if (color.black > 0)
    input[0] = input[0].max(color.black);

  Bounds results;
  for (auto [weights, offset] : llvm::zip_equal(color.weights, color.offsets)) {
    Bounds sum = getBounds({0, 255}, llvm::to_vector_of<int64_t>(weights));
    results = {std::min(results.min, (sum.min + offset) >> color.shift),
               std::max(results.max, (sum.max + offset) >> color.shift)};
  }
  // Chroma comes first, so that the pixels that share it share its sum.
  Scalar sum = choose(color.offsets[0], color.offsets[1], color.offsets[2]);
  sum = sum + term(2);
  sum = sum + term(1);
  bool keepsLuma = llvm::all_of(color.weights, [&](const auto &weights) {
    return weights[0] == 1 << color.shift;
  });
  return narrow(keepsLuma ? (sum >> color.shift) + input[0]
                          : (sum + term(0)) >> color.shift,
                results, b.getIntegerType(8, false));
}

Value YuvToRgbOp::buildElements(ElementBuilder &b) {
  int64_t rows = getRowAxis(getType().getRank());
  return b.compute([&](Coords at) {
    SmallVector<Coord> pixel(at);
    pixel.back() = b.coord(0);
    SmallVector<Coord> block = pixel;
    for (int64_t axis : {rows, rows + 1})
      block[axis] = at[axis].floorDiv(b.coord(
          getChromaStep(extentOf(getY(), axis), extentOf(getU(), axis))));
    return transform(
        b, getTransform(),
        {b.read(getY(), pixel), b.read(getU(), block), b.read(getV(), block)},
        at.back());
  });
}

Value RgbToYuvOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    auto read = [&](int64_t channel) {
      SmallVector<Coord> source(at);
      source.back() = b.coord(channel);
      return b.read(getSrc(), source);
    };
    return transform(b, getTransform(), {read(0), read(1), read(2)}, at.back());
  });
}

} // namespace weft
