#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace weft {

Value AccumulateOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    Scalar acc = b.read(getAcc(), at);
    return (acc + b.read(getSrc(), at)).saturate(getType().getElementType());
  });
}

Value AccumulateWeightedOp::buildElements(ElementBuilder &b) {
  b.requireExactRounding();
  auto alpha = static_cast<float>(getAlpha());
  Type element = getType().getElementType();
  return b.compute([&](Coords at) {
    Scalar kept = b.read(getAcc(), at).toFloat() * (1 - alpha);
    Scalar sum = kept + b.read(getSrc(), at).toFloat() * alpha;
    if (element.isInteger() && getRounding() == Rounding::Nearest)
      sum = sum.apply<math::RoundEvenOp>();
    return sum.saturate(element);
  });
}

Value AccumulateSquaredOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    Scalar acc = b.read(getAcc(), at), src = b.read(getSrc(), at);
    return (acc + ((src * src) >> getShift()))
        .saturate(getType().getElementType());
  });
}

Value DilateOp::buildElements(ElementBuilder &b) {
  size_t rowAxis = getType().getRank() == 4 ? 1 : 0;
  return b.compute([&](Coords at) {
    auto neighbour = [&](int64_t number) {
      SmallVector<Coord> source(at);
      source[rowAxis] = at[rowAxis] + (number / 3 - 1);
      source[rowAxis + 1] = at[rowAxis + 1] + (number % 3 - 1);
      return b.read(getSrc(), source, getBorder(), getBorderValue());
    };
    Scalar greatest = neighbour(0);
    for (int64_t number = 1; number < 9; ++number)
      greatest = greatest.max(neighbour(number));
    return greatest;
  });
}

} // namespace weft
