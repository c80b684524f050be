// A merge sort in which every element of every stage is computed on its own.
// Entries hold their index, so no two are equal. Runs keep only as many entries
// as are wanted in the end.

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

static RankedTensorType getRunsType(ArrayRef<int64_t> lines, int64_t runs,
                                    int64_t length, Type element) {
  SmallVector<int64_t> shape(lines);
  shape.append({runs, length});
  return RankedTensorType::get(shape, element);
}

SortedLines::SortedLines(ElementBuilder &b, ArrayRef<int64_t> lines,
                         int64_t items, int64_t count, KeyFn key)
    : b(b) {
  Type wide = b.getI64Type();
  int64_t length = std::min(items, kFirstRun);
  auto type =
      getRunsType(lines, llvm::divideCeilSigned(items, length), length, wide);
  ComputeOp unsorted = b.compute(type, [&](Coords at) {
    Coord item = at[lines.size()] * length + at.back();
    Scalar index = b.position(item), own = key(at.drop_back(2), item);
    if (items % length != 0)
      own = (index < b.word(items)).select(own, b.word(INT32_MAX));
    return (own.saturate(wide) << 32) | index.saturate(wide);
  });
  sortRuns(unsorted, count);
  while (runs.getShape()[lines.size()] > 1)
    mergeRuns(count);
}

void SortedLines::sortRuns(ComputeOp unsorted, int64_t count) {
  Type word = b.getI32Type(), wide = b.getI64Type();
  int64_t length = unsorted.getShape().back();
  Value ranks = b.compute(unsorted.getType().clone(word), [&](Coords at) {
    Scalar own = b.read(unsorted, at);
    return b.fold(Combiner::Add, word, length, [&](Coords other) {
      return (b.read(unsorted, extend(at.drop_back(), other)) < own)
          .saturate(word);
    });
  });
  SmallVector<int64_t> shape(unsorted.getShape());
  shape.back() = std::min(length, count);
  runs = b.compute(unsorted.getType().clone(shape), [&](Coords at) {
    return b.fold(Combiner::Add, wide, length, [&](Coords other) {
      SmallVector<Coord> source = extend(at.drop_back(), other);
      Scalar belongs = b.read(ranks, source) == b.position(at.back());
      return belongs.select(b.read(unsorted, source), b.integer(0, wide));
    });
  });
}

void SortedLines::mergeRuns(int64_t count) {
  ArrayRef<int64_t> lines = runs.getShape().drop_back(2);
  int64_t number = runs.getShape()[lines.size()];
  int64_t length = runs.getShape().back();
  int64_t merged = std::min(2 * length, count);
  Type wide = b.getI64Type();
  auto type = getRunsType(lines, (number + 1) / 2, merged, wide);
  runs = b.compute(type, [&](Coords at) {
    Coord left = at[lines.size()] * 2, right = left + 1;
    // Past its end, a run holds the greatest entry.
    auto entry = [&](Coord run, Scalar rank) {
      Scalar exists = rank < b.word(length);
      if (run == right && number % 2 != 0)
        exists = exists & (b.position(run) < b.word(number));
      return exists.select(getEntry(at.drop_back(2), run, b.coord(rank)),
                           b.integer(INT64_MAX, wide));
    };
    // How many of the entries before this one come from the left.
    Scalar rank = b.position(at.back());
    Scalar taken =
        countLeading(b, std::min(length, merged - 1), [&](Scalar next) {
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
