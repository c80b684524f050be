// What the parts of the matrix skeleton share. They fetch a tile's operands,
// sum their products, and finish the sums.

#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_MATRIXTILE_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_MATRIXTILE_H

#include "Skeletons/ByLane.h"
#include "Skeletons/Skeletons.h"

namespace weft {

/// A quantity for each of the rows, the columns and the depth.
template <typename T>
struct Triple {
  explicit Triple(llvm::ArrayRef<T> all) : m(all[0]), n(all[1]), k(all[2]) {}
  T m, n, k;
};

/// The tile in hand, and this subgroup's part of it.
struct MatrixTile {
  MatrixTile(Evaluator &evaluator, const Contraction &contraction,
             MatrixTilesAttr schedule);

  Point getPoint(const Index &row, const Index &column) const;
  /// Whether `row` is one of the contraction's: null if it always is.
  mlir::Value exists(const Index &row) const;
  bool hasWeightsByLane() const { return lanes && schedule.getDirect(); }
  // Where this subgroup's fragments start in the workgroup's step.
  Index getRow(int64_t m) const {
    return (subgroup.m * fragments.m + m) * fragment.m;
  }
  Index getColumn(int64_t n) const {
    return (subgroup.n * fragments.n + n) * fragment.n;
  }
  Index getDepth(int64_t k) const {
    return (subgroup.k * fragments.k + k) * fragment.k;
  }

  Evaluator &evaluator;
  KernelBuilder &builder;
  Indexer &indexer;
  const Contraction &contraction;
  /// The kernel's contraction, of which a stage's is a part.
  Contraction whole;
  MatrixTilesAttr schedule;
  MatrixTiling tiling;
  /// Set if the schedule relies on them.
  std::optional<MatrixLanes> lanes;
  Triple<int64_t> fragment, fragments;
  /// Null if nothing passes through shared memory.
  mlir::Value shared;
  Index thread, lane;
  Triple<Index> subgroup;
  Index batch, firstRow, firstColumn;
};

/// This thread's vectors of each panel, or its subgroup's direct fragments.
Values fetchStep(const MatrixTile &tile, const Index &step, bool withLhs);
/// This lane's words of the direct operands, for one group of a tap's fragments
/// along the depth. The weights come first.
Values fetchSlice(const MatrixTile &tile, const Index &step, int64_t tap,
                  int64_t firstFragment);
/// Runs the epilogue on a subgroup's fragments of sums, given row by row.
void finishTile(const MatrixTile &tile, const Values &sums);

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_MATRIXTILE_H
