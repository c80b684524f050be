#ifndef WEFT_ANALYSIS_CONTRACTION_H
#define WEFT_ANALYSIS_CONTRACTION_H

#include "weft/Analysis/Sliding.h"
#include "weft/Analysis/Staging.h"
#include "weft/Target/Target.h"

namespace weft {

/// Some axes of a shape, taken as one.
struct AxisGroup {
  void add(size_t axis, const Extent &extent);
  /// Sets these axes of `point` to the coordinates numbered `index`.
  void scatter(const Index &index, Point &point) const;
  Index gather(llvm::ArrayRef<Index> point) const;

  llvm::SmallVector<size_t, 4> axes;
  Shape extents;
  Extent size = 1;
};

/// A kernel whose root sums products, seen as a batch of matrix products. The
/// rows, M, are the axes that only `lhs` depends on, and the columns, N, those
/// of `rhs` alone. The depth, K, is the reduction's. For a convolution this is
/// an implicit GEMM.
struct Contraction {
  /// Null unless `root` is one.
  static ContractionAttr recognize(ComputeOp root);
  /// Null unless the kernel is named so, and `domain` has some of its columns.
  static std::optional<Contraction> of(const Domain &domain);
  static std::optional<Contraction> of(KernelOp kernel) {
    return of(Domain(kernel));
  }

  Point getPoint(const Index &item, const Index &row,
                 const Index &column) const;
  /// `rhs`, if it reads a constant that can be laid out anew.
  ReadOp getWeights() const;
  /// How the target's matrix units would multiply the operands, or null.
  const MatrixShape *findMatrixShape(const Target &target) const;
  bool multipliesBytes() const { return element && element.isInteger(8); }
  /// If it slides, the depth is so many taps of equally many channels.
  int64_t countTaps() const;
  Extent countChannels() const { return k.size.floorDiv(countTaps()); }

  mutable ComputeOp root;
  mutable ReductionOp reduction;
  mlir::Value lhs, rhs;
  /// If both are reads of tensors with one type of element, that type.
  mlir::Type element;
  AxisGroup batch, m, n, k;
  /// Whether an operand's consecutive elements in memory, after packing, follow
  /// the depth rather than its rows or columns.
  bool lhsAlongDepth = true, rhsAlongDepth = true;
  llvm::SmallVector<Slide, 2> slides;
};

} // namespace weft

#endif // WEFT_ANALYSIS_CONTRACTION_H
