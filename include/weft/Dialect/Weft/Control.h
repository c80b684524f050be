// The body of a loop or a branch is a function, so that every pass treats it as
// it does a program. It has one caller, which stands before it:
//
//   func.func @main(...) { ... weft.while @step(%go, %x) ... }
//   func.func private @step(%go: tensor<i1>, %x: ...) attributes {weft.body}
//
// Its results are the caller's, and then its own counts and faults. It takes
// each of the caller's counts that it needs as an argument.

#ifndef WEFT_DIALECT_WEFT_CONTROL_H
#define WEFT_DIALECT_WEFT_CONTROL_H

#include "weft/Dialect/Weft/Dialect.h"
#include "weft/Dialect/Weft/Shapes.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "weft/Dialect/Weft/Control.h.inc"

namespace weft {

inline constexpr llvm::StringLiteral kBodyAttribute = "weft.body";

inline bool isControl(mlir::Operation *op) {
  return llvm::isa_and_present<WhileOp, IfOp>(op);
}
/// Whether the operands and results of `op` always lie in memory.
inline bool isUnfused(mlir::Operation *op) {
  return llvm::isa_and_present<WhileOp, IfOp, AppendOp>(op);
}
/// The leading operands of an unfused `op` whose memory its results take.
mlir::MutableArrayRef<mlir::OpOperand> getOverwritten(mlir::Operation *op);

inline bool isBody(mlir::func::FuncOp function) {
  return function->hasAttr(kBodyAttribute);
}
/// Those of a loop or a branch, and none for another operation.
llvm::SmallVector<mlir::func::FuncOp, 2> getBodies(mlir::Operation *op);
/// `function`, and then the bodies inside it, each after its caller.
llvm::SmallVector<mlir::func::FuncOp> withBodies(mlir::func::FuncOp function);
/// The function that is no body, and that `function` is or belongs to.
mlir::func::FuncOp getProgram(mlir::func::FuncOp function);
/// Fails if a body has two callers, or lies too deep.
mlir::LogicalResult checkBodies(mlir::ModuleOp module);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_CONTROL_H
