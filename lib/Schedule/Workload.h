#ifndef WEFT_SCHEDULE_WORKLOAD_H
#define WEFT_SCHEDULE_WORKLOAD_H

#include "Cost.h"
#include "Footprint.h"

namespace weft {

/// What a kernel's element code does, reduced to what its cost depends on.
struct Workload {
  explicit Workload(KernelOp kernel);

  /// The instructions of arithmetic outside the reductions, for a whole tile.
  double countArithmetic(llvm::ArrayRef<int64_t> tile) const;
  /// Of each reduction, at the typical size.
  int64_t countTerms() const { return product(getTypical(reductionExtents)); }

  /// Arithmetic, or a read, for a tile and a halo that adds `spans` to it.
  struct Stage {
    double arithmetic;
    Sizes spans;
  };
  struct Load {
    Stream stream;
    Sizes spans;
  };

  KernelOp kernel;
  mutable ComputeOp root;
  std::optional<Contraction> contraction;
  llvm::SmallBitVector swept;
  /// The root's axes that have more than one element.
  llvm::SmallVector<size_t> axes;

  /// Whether the last axis is short and the code depends on its position, as on
  /// a pixel's channel. That is free only in a tile that covers the axis.
  bool wantsWholePixels = false;

  int64_t reductions = 0;
  Shape reductionExtents;
  double termArithmetic = 0;
  llvm::SmallVector<Stream, 2> reductionReads;
  /// Which of those are weights that packing will lay out.
  std::optional<size_t> weights;

  llvm::SmallVector<Stage, 4> stages;
  llvm::SmallVector<Load, 2> loads;
  llvm::SmallVector<Stream, 2> results;
  /// The largest halo on each axis.
  Sizes spans;
};

Cost estimateCost(const Workload &work, const Domain &domain,
                  ThreadTilesAttr schedule, const ThreadTiling &tiling,
                  const Target &target);

} // namespace weft

#endif // WEFT_SCHEDULE_WORKLOAD_H
