#ifndef WEFT_CODEGEN_CONTRACTION_H
#define WEFT_CODEGEN_CONTRACTION_H

#include "weft/Dialect/KernelOps.h"
#include "weft/Support/Index.h"

namespace weft::codegen {

/// Some axes of a shape, taken as one.
struct AxisGroup {
  void add(size_t axis, int64_t extent);
  /// Sets these axes of `point` to the coordinates numbered `index`.
  void scatter(const Index &index, Point &point) const;
  Index gather(llvm::ArrayRef<Index> point) const;

  llvm::SmallVector<size_t, 4> axes;
  llvm::SmallVector<int64_t, 4> extents;
  int64_t size = 1;
};

/// A kernel whose root sums products, seen as a batch of matrix products. Rows
/// are the axes that only `lhs` depends on, and columns those of `rhs` alone.
struct Contraction {
  static std::optional<Contraction> match(KernelOp kernel);

  Point getPoint(const Index &batch, const Index &row,
                 const Index &column) const;
  /// `rhs`, if it reads a constant that can be laid out anew.
  ReadOp getWeights() const;
  /// Whether both operands come from tensors of f16.
  bool multipliesHalves() const;
  /// Whether consecutive elements of `operand` in memory follow the depth,
  /// rather than its rows or columns.
  bool runsAlongDepth(mlir::Value operand) const;

  mutable ComputeOp root;
  mutable FoldOp fold;
  mlir::Value lhs, rhs;
  AxisGroup batches, rows, columns, depth;
};

} // namespace weft::codegen

#endif // WEFT_CODEGEN_CONTRACTION_H
