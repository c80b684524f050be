// Sorting and searching as element code.

#ifndef WEFT_DIALECT_WEFT_ELEMENTS_SORT_H
#define WEFT_DIALECT_WEFT_ELEMENTS_SORT_H

#include "weft/Dialect/ElementBuilder.h"

namespace weft {

/// Extents or coordinates without those of one axis. The latter name a line of
/// elements along it.
template <typename T>
llvm::SmallVector<T> dropAxis(llvm::ArrayRef<T> list, int64_t axis) {
  llvm::SmallVector<T> rest(list);
  rest.erase(rest.begin() + axis);
  return rest;
}

inline llvm::SmallVector<Coord> insertAxis(Coords line, int64_t axis,
                                           Coord along) {
  llvm::SmallVector<Coord> at(line);
  at.insert(at.begin() + axis, along);
  return at;
}

/// A signed integer that orders as `x`, an element of type `type`, does. NaN is
/// the greatest, and the zeros are equal.
Scalar makeKey(ElementBuilder &b, Scalar x, mlir::Type type);
/// The key of the opposite order.
inline Scalar reverseKey(Scalar key) { return key ^ key.like(-1); }

/// The first `count` items of each line, in the stable order of their i32 keys.
/// An entry is an i64: the key, and below it the item's index.
class SortedLines {
public:
  using KeyFn = llvm::function_ref<Scalar(Coords line, Coord item)>;
  /// Builds the stages of the sort. `key` is also asked about a few items past
  /// the last, so it must read with a border.
  SortedLines(ElementBuilder &b, ShapeRef lines, const Extent &items,
              const Extent &count, KeyFn key);

  /// These clamp `rank` to the line.
  Scalar getKey(Coords line, Coord rank) const;
  Scalar getIndex(Coords line, Coord rank) const;

private:
  Scalar getEntry(Coords line, Coord run, Coord rank) const;
  void sortRuns(ComputeOp unsorted, const Extent &count);
  /// Merges the runs in pairs, of which it keeps `merged` entries.
  void mergeRuns(const Extent &merged);

  ElementBuilder &b;
  /// `[lines..., runs, entries]`, each run in order.
  ComputeOp runs;
};

/// How many numbers from 0 on satisfy `holds`, which is true for at most `most`
/// of them and false from then on. It is asked about up to `2 * most` too.
Scalar countLeading(ElementBuilder &b, int64_t most,
                    llvm::function_ref<Scalar(Scalar)> holds);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_ELEMENTS_SORT_H
