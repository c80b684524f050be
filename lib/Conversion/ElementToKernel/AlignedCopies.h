// Rows of any length cannot be moved in whole words or vectors, though most
// that programs meet could be. Their kernels get variants for such sizes.

#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_ALIGNEDCOPIES_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_ALIGNEDCOPIES_H

#include "weft/Dialect/Element/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft {

/// A kernel in which some dimensions are known to be multiples of more.
struct AlignedCopy {
  KernelOp kernel;
  /// It is 0 at just the sizes at which they are.
  Extent misalignment;
};

struct AlignedCopies {
  /// Adds copies of `function` to its module. In those, a kernel whose schedule
  /// fixes neither weights nor stages has none yet.
  explicit AlignedCopies(mlir::func::FuncOp function);

  llvm::SmallVector<mlir::OwningOpRef<mlir::func::FuncOp>> functions;
  /// For the kernels that gain by any. The first assumes the most.
  llvm::DenseMap<KernelOp, llvm::SmallVector<AlignedCopy, 2>> ofKernel;
};

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_ALIGNEDCOPIES_H
