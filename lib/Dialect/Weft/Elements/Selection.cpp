#include "FixedPoint.h"
#include "Sort.h"
#include "weft/Dialect/Operators.h"

using namespace mlir;

namespace weft {

using Scalars = ElementBuilder::Scalars;

Value ArgReduceOp::buildElements(ElementBuilder &b) {
  RankedTensorType type = getInput().getType();
  Type element = type.getElementType();
  Type keyType = element.isInteger(64) ? element : b.getI32Type();
  int64_t axis = getAxis();
  // The least key wins, and of equals the least index, negated for the last.
  auto orient = [&](Scalar index) { return getLast() ? -index : index; };
  return b.compute([&](Coords at) {
    SmallVector<Coord> line =
        getKeepDims() ? dropAxis(at, axis) : SmallVector<Coord>(at);
    Scalars best = b.reduceTogether(
        {b.identity(Combiner::Min, keyType), b.word(INT32_MAX)},
        {extentOf(getInput(), axis)},
        [&](Coords k) -> Scalars {
          Scalar x = b.read(getInput(), insertAxis(line, axis, k[0]));
          Scalar key = makeKey(b, x, element);
          if (getReduction() == ReductionKind::Max)
            key = reverseKey(key);
          else if (x.isFloat())
            key = (key == INT32_MAX).select(reverseKey(key), key);
          return {key, orient(b.position(k[0]))};
        },
        [](const Scalars &x, const Scalars &y) -> Scalars {
          Scalar wins = (x[0] < y[0]) | ((x[0] == y[0]) & (x[1] < y[1]));
          return {wins.select(x[0], y[0]), wins.select(x[1], y[1])};
        });
    return orient(best[1]);
  });
}

Value ArgSortOp::buildElements(ElementBuilder &b) {
  RankedTensorType type = getInput().getType();
  int64_t axis = getAxis();
  Extent items = extentOf(getInput(), axis), count = extentOf(*this, axis);
  SmallVector<Extent> lines = dropAxis<Extent>(shapeOf(type), axis);
  auto getKey = [&](Coords line, Coord item) {
    Scalar x = b.read(getInput(), insertAxis(line, axis, item), Outside::Clamp);
    Scalar key = makeKey(b, x, type.getElementType());
    return getDescending() ? reverseKey(key) : key;
  };
  if (!type.getElementType().isInteger(64)) {
    SortedLines sorted(b, lines, items, count, getKey);
    return b.compute([&](Coords at) {
      return sorted.getIndex(dropAxis(at, axis), at[axis]);
    });
  }

  // The sort is stable, so it can take the low words and then the high ones.
  Type word = b.getI32Type(), unsignedWord = b.getIntegerType(32, false);
  SortedLines low(b, lines, items, items, [&](Coords line, Coord item) {
    return makeKey(b, getKey(line, item).wrap(unsignedWord), unsignedWord);
  });
  SortedLines high(b, lines, items, count, [&](Coords line, Coord item) {
    return (getKey(line, b.coord(low.getIndex(line, item))) >> 32).wrap(word);
  });
  return b.compute([&](Coords at) {
    SmallVector<Coord> line = dropAxis(at, axis);
    return low.getIndex(line, b.coord(high.getIndex(line, at[axis])));
  });
}

Value GatherElementsOp::buildElements(ElementBuilder &b) {
  Extent extent = extentOf(getInput(), getAxis());
  return b.compute([&](Coords at) {
    Scalar index = b.read(getIndices(), at);
    SmallVector<Coord> source(at);
    Type type = Value(index).getType();
    index = (index < 0).select(index + toInteger(b, extent, type), index);
    source[getAxis()] =
        b.coord(index.max(0).min(toInteger(b, extent - 1, type)));
    return b.read(getInput(), source, Outside::Clamp);
  });
}

/// Whether the f32 nearest to `x / y` is above `limit`, for positive numbers. A
/// device's quotient may be off by more than that allows, but the products of
/// halves of the digits are exact.
static Scalar isQuotientAbove(ElementBuilder &b, Scalar x, Scalar y,
                              Scalar limit) {
  auto keepBits = [&](Scalar value, int64_t mask) {
    return (value.bitcast() & b.word(mask)).bitcast();
  };
  Scalar high = keepBits(limit, 0xFFFFF000), low = limit - high;
  Scalar yHigh = keepBits(y, 0xFFFFF000), yLow = y - yHigh;
  Scalar excess = x - high * yHigh - high * yLow - low * yHigh - low * yLow;
  return keepBits(limit, 0x7F800000) * 0x1p-24 * y < excess;
}

/// `corner` gives a coordinate of one of two boxes: the lower two, then the
/// upper two.
static Scalar overlaps(ElementBuilder &b, Scalar limit,
                       function_ref<Scalar(int box, int side)> corner) {
  auto getArea = [](auto side) {
    Scalar height = (side(2) - side(0)).max(0);
    return height * (side(3) - side(1)).max(0);
  };
  Scalar shared = getArea([&](int side) {
    Scalar first = corner(0, side), second = corner(1, side);
    return side < 2 ? first.max(second) : first.min(second);
  });
  Scalar both = getArea([&](int side) { return corner(0, side); });
  both = both + getArea([&](int side) { return corner(1, side); });
  Scalar touch = b.real(0) < shared;
  return touch & isQuotientAbove(b, shared, both - shared, limit);
}

Value NmsOp::buildElements(ElementBuilder &b) {
  Shape shape = shapeOf(getScores());
  Extent boxes = shape[2];
  if (boxes == 0)
    return b.compute([&](Coords) { return b.word(-1); });
  b.requireExactRounding();

  constexpr int64_t kIneligible = INT32_MAX;
  SortedLines sorted(
      b, {shape[0], shape[1]}, boxes, boxes, [&](Coords line, Coord box) {
        Scalar score =
            b.read(getScores(), {line[0], line[1], box}, Outside::Clamp);
        Scalar key = reverseKey(makeKey(b, score, b.getF32Type()));
        return (b.read(getLeastScore(), {}) < score)
            .select(key, b.word(kIneligible));
      });
  auto cornersType =
      getTensorType({shape[0], shape[1], boxes, 4}, b.getF32Type());
  Value corners = b.compute(cornersType, [&](Coords at) {
    Coord box = b.coord(sorted.getIndex(at.take_front(2), at[2]));
    Scalar first = b.read(getBoxes(), {at[0], box, at[3] % 2}, Outside::Clamp);
    Scalar second =
        b.read(getBoxes(), {at[0], box, at[3] % 2 + 2}, Outside::Clamp);
    Scalar low = first.min(second), high = first.max(second);
    return (b.position(at[3]) < 2).select(low, high);
  });

  return b.compute([&](Coords at) {
    Coords line = at.drop_back();
    Value slot = b.getInsertionBlock()->getArguments().back();
    Scalar rank =
        b.fold(Combiner::Max, b.getI32Type(), {boxes, boxes}, [&](Coords pair) {
          Scalar eligible = sorted.getKey(line, pair[0]) != kIneligible;
          Scalar clashes =
              overlaps(b, b.read(getIou(), {}), [&](int box, int side) {
                return b.read(corners,
                              {at[0], at[1], pair[box], b.coord(side)});
              });
          return Scalar(
              b, ChooseOp::create(b, b.getI32Type(), eligible, clashes, slot));
        });
    return (rank < 0).select(rank, sorted.getIndex(line, b.coord(rank)));
  });
}

} // namespace weft
