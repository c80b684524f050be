#ifndef WEFT_LIB_TRANSFORMS_INPUTSHAPES_H
#define WEFT_LIB_TRANSFORMS_INPUTSHAPES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft::transforms {

/// Gives each `?` of a function's arguments an extent, and narrows the
/// dimensions that it has already. `shapes` and `dims` are written as for
/// weft-compile's --shape and --dim. The results' types are left to the caller.
mlir::LogicalResult setInputShapes(mlir::func::FuncOp function,
                                   llvm::ArrayRef<std::string> shapes,
                                   llvm::ArrayRef<std::string> dims);

} // namespace weft::transforms

#endif // WEFT_LIB_TRANSFORMS_INPUTSHAPES_H
