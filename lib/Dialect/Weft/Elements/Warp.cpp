// Sampling an image at positions that come from data.

#include "FixedPoint.h"
#include "weft/Dialect/Operators.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace weft {

constexpr double kFarthest = 65536;
constexpr int64_t kFractionBits = 11, kOne = 1 << kFractionBits;

/// The pixel of `op`'s source at `(x, y)`, for the image and channel of `at`.
template <typename Op>
static Scalar sample(ElementBuilder &b, Op op, Coords at, Scalar x, Scalar y) {
  Type element = op.getType().getElementType();
  int64_t rows = getRowAxis(std::ssize(at));
  auto read = [&](Coord row, Coord column) {
    SmallVector<Coord> source(at);
    source[rows] = row;
    source[rows + 1] = column;
    return b.read(op.getSrc(), source, op.getBorder(), op.getBorderValue());
  };
  auto round = [](Scalar real) {
    return real.apply<math::RoundEvenOp>().truncate();
  };
  for (Scalar *position : {&x, &y}) {
    Scalar least = b.real(-kFarthest),
           limited = position->minNum(b.real(kFarthest));
    *position = (least < *position).select(limited, least);
  }
  if (op.getMethod() == ResizeMethod::Nearest) {
    Coord row = b.coord(round(y));
    return read(row, b.coord(round(x)));
  }

  // The pixel at or before a position, and how far beyond it the position is.
  auto split = [&](Scalar position) -> std::pair<Scalar, Scalar> {
    if (!element.isInteger()) {
      Scalar whole = position.apply<math::FloorOp>();
      return {whole.truncate(), position - whole};
    }
    Scalar fixed = round(position * kOne);
    return {fixed >> kFractionBits, fixed & b.word(kOne - 1)};
  };
  auto mix = [&](Scalar low, Scalar high, Scalar fraction) {
    if (low.isFloat())
      return low.interpolate(high, fraction);
    Scalar step = (high - low) * fraction;
    return low * kOne + step;
  };
  auto [left, across] = split(x);
  auto [top, down] = split(y);
  Type sumType = element.isInteger()
                     ? getSumType(b, getBounds(element), kOne * kOne)
                     : b.getF32Type();
  // Each coordinate is made apart, so that indices never add to unbounded ones.
  Coord columns[] = {b.coord(left), b.coord(left + 1)};
  auto mixRow = [&](Coord row) {
    Scalar low = read(row, columns[0]);
    return mix(low, read(row, columns[1]), across).saturate(sumType);
  };
  Scalar upper = mixRow(b.coord(top)), lower = mixRow(b.coord(top + 1));
  Scalar sum = mix(upper, lower, down.saturate(sumType));
  if (sum.isFloat())
    return sum;
  return divideExactly(b, sum, getBounds(getBounds(element), kOne * kOne),
                       kOne * kOne, op.getRounding(), element);
}

/// Reads a tensor that may have one more axis, for the images of a batch.
static Scalar readForImage(ElementBuilder &b, Value tensor, Coords pixel,
                           SmallVector<Coord> at) {
  if (getTensorType(tensor).getRank() > std::ssize(at))
    at.insert(at.begin(), pixel[0]);
  return b.read(tensor, at);
}

Value RemapOp::buildElements(ElementBuilder &b) {
  b.requireExactRounding();
  int64_t rows = getRowAxis(getType().getRank());
  return b.compute([&](Coords at) {
    auto position = [&](int64_t axis) {
      return readForImage(b, getPositions(), at,
                          {at[rows], at[rows + 1], b.coord(axis)});
    };
    Scalar x = position(0);
    return sample(b, *this, at, x, position(1));
  });
}

/// Unlike a division, this gives the same bits on every device.
static Scalar findReciprocal(ElementBuilder &b, Scalar positive) {
  Scalar bits = positive.bitcast();
  Scalar estimate = (b.word(0x7EF311C7) - bits).bitcast(), one = b.real(1);
  for (int step = 0; step < 4; ++step)
    estimate = estimate + estimate * (one - positive * estimate);
  return estimate;
}

Value WarpOp::buildElements(ElementBuilder &b) {
  b.requireExactRounding();
  int64_t rows = getRowAxis(getType().getRank());
  return b.compute([&](Coords at) {
    Scalar y = b.position(at[rows]).toFloat();
    Scalar x = b.position(at[rows + 1]).toFloat();
    auto project = [&](int64_t row) {
      auto entry = [&](int64_t column) {
        return readForImage(b, getMatrix(), at,
                            {b.coord(row), b.coord(column)});
      };
      Scalar shared = entry(1) * y;
      shared = shared + entry(2);
      return entry(0) * x + shared;
    };
    Scalar u = project(0), v = project(1);
    if (getMatrix().getType().getShape().take_back(2).front() == 3) {
      Scalar w = project(2), size = w.abs(), far = b.real(-kFarthest);
      Scalar isOrdinary = b.real(0x1p-60) < size;
      isOrdinary = isOrdinary & (size < 0x1p60);
      Scalar factor = findReciprocal(b, size), negated = -factor;
      factor = (w < 0).select(negated, factor);
      u = isOrdinary.select(u * factor, far);
      v = isOrdinary.select(v * factor, far);
    }
    return sample(b, *this, at, u, v);
  });
}

} // namespace weft
