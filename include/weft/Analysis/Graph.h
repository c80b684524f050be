// The operators of a function, as the passes on the graph see them.

#ifndef WEFT_ANALYSIS_GRAPH_H
#define WEFT_ANALYSIS_GRAPH_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft {

/// Whether `op`, of any dialect, computes one tensor of numbers from others and
/// does nothing else. Only such an operation is asked for its interfaces.
bool isOperator(mlir::Operation *op);

/// Whether `op` is one of Weft's own operators, which the interpreter knows.
bool isNamedOperator(mlir::Operation *op);

/// Whether a tensor has no elements. An extent that varies is never 0.
inline bool isEmpty(mlir::Value tensor) {
  return llvm::is_contained(
      llvm::cast<mlir::ShapedType>(tensor.getType()).getShape(), 0);
}

/// The function's operators, each after its operands'.
llvm::SmallVector<mlir::Operation *> getOperators(mlir::func::FuncOp function);

} // namespace weft

#endif // WEFT_ANALYSIS_GRAPH_H
