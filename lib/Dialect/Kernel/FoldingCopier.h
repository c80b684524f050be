#ifndef WEFT_DIALECT_KERNEL_FOLDINGCOPIER_H
#define WEFT_DIALECT_KERNEL_FOLDINGCOPIER_H

#include "weft/Dialect/Kernel/Builder.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace weft::kernel {

/// Copies a loop's operations for one of its steps. Once the step's number is
/// known, most bounds checks fold away, and the steps' addresses differ only by
/// constants.
class FoldingCopier {
public:
  explicit FoldingCopier(KernelBuilder &builder) : builder(builder) {}

  void copy(mlir::Operation &op, mlir::IRMapping &copies);

private:
  /// Each gives what stands for `op`, or null.
  mlir::Value foldConstants(mlir::Operation *op);
  mlir::Value foldByRange(mlir::Operation *op);
  mlir::Value addConstantLast(mlir::Operation *op);

  /// Of an i32.
  mlir::ConstantIntRanges findRange(mlir::Value value);

  KernelBuilder &builder;
  llvm::DenseMap<mlir::Value, mlir::ConstantIntRanges> ranges;
};

} // namespace weft::kernel

#endif // WEFT_DIALECT_KERNEL_FOLDINGCOPIER_H
