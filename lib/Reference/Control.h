#ifndef WEFT_LIB_REFERENCE_CONTROL_H
#define WEFT_LIB_REFERENCE_CONTROL_H

#include "weft/Reference/Tensor.h"

namespace weft::reference {

using Results = mlir::FailureOr<llvm::SmallVector<Tensor>>;
/// Runs the body that has this name.
using Caller =
    llvm::function_ref<Results(llvm::StringRef body, llvm::ArrayRef<Tensor>)>;

/// Computes the results of a loop, a branch or an append.
Results evaluateUnfused(mlir::Operation *op, llvm::ArrayRef<Tensor> operands,
                        Caller call);

} // namespace weft::reference

#endif // WEFT_LIB_REFERENCE_CONTROL_H
