// How a run reports a fault. A function lists its possible faults, and gives
// tensors that hold a fault's number or -1. These take no memory: the least
// number in any of them becomes the run's status word.
//
//   func.func @main(...) -> (..., tensor<2xi32> {weft.status})
//       attributes {weft.faults = ["node 'a': an index is out of range"]}

#ifndef WEFT_DIALECT_PROGRAM_STATUS_H
#define WEFT_DIALECT_PROGRAM_STATUS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft::status {

inline constexpr llvm::StringLiteral kFaults = "weft.faults";
inline constexpr llvm::StringLiteral kResult = "weft.status";
inline constexpr int64_t kNoFault = -1;

/// Lists a fault of the node at `loc`, and gives its number. A body's faults
/// are listed by its program.
int64_t addFault(mlir::func::FuncOp function, mlir::Location loc,
                 llvm::StringRef message);

void addResult(mlir::func::FuncOp function, mlir::Value tensor);
bool isResult(mlir::Value tensor);

} // namespace weft::status

#endif // WEFT_DIALECT_PROGRAM_STATUS_H
