// A merge sort in which every element of every stage is computed on its own.
// Entries hold their index, so no two are equal. Runs keep only as many entries
// as are wanted in the end. A length that varies takes the stages of its bound,
// and those that a short line does not need copy its one run.

#include "Sort.h"

using namespace mlir;

namespace weft {

/// So many entries are sorted by counting the lesser ones.
constexpr int64_t kFirstRun = 32;

Scalar makeKey(ElementBuilder &b, Scalar x, Type type) {
  if (type.isUnsignedInteger(32))
    return {b, x ^ b.word(INT32_MIN)};
  if (!x.isFloat())
    return type.isInteger(1) ? x.saturate(b.getI32Type()) : x;
  Scalar bits = x.bitcast(), size = bits & b.word(INT32_MAX);
  return (b.word(0x7F800000) < size)
      .select(b.word(INT32_MAX), (bits < 0).select(-size, size));
}

Scalar countLeading(ElementBuilder &b, int64_t most,
                    function_ref<Scalar(Scalar)> holds) {
  Scalar count = b.word(0);
  for (auto step = static_cast<int64_t>(llvm::bit_floor<uint64_t>(most));
       step > 0; step /= 2) {
    Scalar more = count + b.word(step);
    count = holds(more - 1).select(more, count);
  }
  return count;
}

static SmallVector<Coord> extend(Coords at, Coords more) {
  return llvm::to_vector(llvm::concat<const Coord>(at, more));
}

static RankedTensorType getRunsType(ShapeRef lines, const Extent &runs,
                                    const Extent &length, Type element) {
  Shape shape(lines);
  shape.append({runs, length});
  return getTensorType(shape, element);
}

SortedLines::SortedLines(ElementBuilder &b, ShapeRef lines, const Extent &items,
                         const Extent &count, KeyFn key)
    : b(b) {
  Type wide = b.getI64Type();
  int64_t most = items.getBounds().max, length = std::min(most, kFirstRun);
  auto type = getRunsType(lines, items.ceilDiv(length), length, wide);
  ComputeOp unsorted = b.compute(type, [&](Coords at) {
    Coord item = at[lines.size()] * length + at.back();
    Scalar index = b.position(item), own = key(at.drop_back(2), item);
    if (!items.isMultipleOf(length))
      own = (index < b.word(items)).select(own, b.word(INT32_MAX));
    return (own.saturate(wide) << 32) | index.saturate(wide);
  });
  sortRuns(unsorted, count);
  for (; length < most; length *= 2)
    mergeRuns(count.min(2 * length));
}

void SortedLines::sortRuns(ComputeOp unsorted, const Extent &count) {
  Type word = b.getI32Type(), wide = b.getI64Type();
  Shape shape = shapeOf(unsorted);
  Extent length = shape.back();
  Value ranks = b.compute(unsorted.getType().clone(word), [&](Coords at) {
    Scalar own = b.read(unsorted, at);
    return b.fold(Combiner::Add, word, {length}, [&](Coords other) {
      return (b.read(unsorted, extend(at.drop_back(), other)) < own)
          .saturate(word);
    });
  });
  shape.back() = length.min(count);
  runs = b.compute(getTensorType(shape, wide), [&](Coords at) {
    return b.fold(Combiner::Add, wide, {length}, [&](Coords other) {
      SmallVector<Coord> source = extend(at.drop_back(), other);
      Scalar belongs = b.read(ranks, source) == b.position(at.back());
      return belongs.select(b.read(unsorted, source), b.integer(0, wide));
    });
  });
}

void SortedLines::mergeRuns(const Extent &merged) {
  Shape lines = shapeOf(runs);
  Extent length = lines.pop_back_val(), number = lines.pop_back_val();
  int64_t mostTaken =
      std::min(length.getBounds().max, merged.getBounds().max - 1);
  Type wide = b.getI64Type();
  auto type = getRunsType(lines, number.ceilDiv(2), merged, wide);
  runs = b.compute(type, [&](Coords at) {
    Coord left = at[lines.size()] * 2, right = left + 1;
    // Past its end, a run holds the greatest entry.
    auto entry = [&](Coord run, Scalar rank) {
      Scalar exists = rank < b.word(length);
      if (run == right && !number.isMultipleOf(2))
        exists = exists & (b.position(run) < b.word(number));
      return exists.select(getEntry(at.drop_back(2), run, b.coord(rank)),
                           b.integer(INT64_MAX, wide));
    };
    // How many of the entries before this one come from the left.
    Scalar rank = b.position(at.back());
    Scalar taken = countLeading(b, mostTaken, [&](Scalar next) {
      Scalar own = entry(left, next);
      Scalar precedes = own < entry(right, rank - next - 1);
      return precedes & (next < rank);
    });
    Scalar own = entry(left, taken);
    return own.min(entry(right, rank - taken));
  });
}

Scalar SortedLines::getEntry(Coords line, Coord run, Coord rank) const {
  return b.read(ComputeOp(runs), extend(line, {run, rank}), Outside::Clamp);
}

Scalar SortedLines::getKey(Coords line, Coord rank) const {
  return (getEntry(line, b.coord(0), rank) >> 32).wrap(b.getI32Type());
}

Scalar SortedLines::getIndex(Coords line, Coord rank) const {
  return getEntry(line, b.coord(0), rank).wrap(b.getI32Type());
}

} // namespace weft
