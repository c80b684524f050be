#ifndef WEFT_DIALECT_PROGRAM_LIFETIMES_H
#define WEFT_DIALECT_PROGRAM_LIFETIMES_H

#include "weft/Support/Extent.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft {

/// An auxiliary tensor's use of the arena. Time counts barriers, since the
/// dispatches between two of them may all run at once.
struct Lifetime {
  mlir::Value tensor;
  Extent bytes;
  size_t first = 0, last = 0;
};

std::vector<Lifetime> findLifetimes(mlir::func::FuncOp function);

/// The planned offsets of a dispatch's or a branch's results, or null.
mlir::DenseI64ArrayAttr getOffsets(mlir::Operation *op);

/// The most bytes that are alive at once, at the typical size.
int64_t findPeakBytes(llvm::ArrayRef<Lifetime> lifetimes);

} // namespace weft

#endif // WEFT_DIALECT_PROGRAM_LIFETIMES_H
