// A state is an input whose value, from the second run on, is what an output
// had in the run before. The result names its argument, and may give a first
// value:
//
//   func.func @main(%sum: tensor<f32>) -> (tensor<f32> {weft.feeds = 0,
//       weft.initial = dense<1.0> : tensor<f32>})
//
// A state grows if its result names the argument of another, a scalar that
// counts its rows in use. It changes only by `weft.append`, and in place, so
// its other rows hold anything. `weft.axis` is where its users see the rows.

#ifndef WEFT_DIALECT_PROGRAM_STATES_H
#define WEFT_DIALECT_PROGRAM_STATES_H

#include "weft/Dialect/Weft/Dialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft {

inline constexpr llvm::StringLiteral kInitialAttribute = "weft.initial";
inline constexpr llvm::StringLiteral kLengthAttribute = "weft.length";
inline constexpr llvm::StringLiteral kAxisAttribute = "weft.axis";

struct State {
  unsigned argument, result;
  /// Null for zeros.
  mlir::ElementsAttr initial;
  /// If it grows, the place of its length among the states.
  std::optional<unsigned> length;
  unsigned axis = 0;
};

/// In the order of their results. Reports a tie that cannot hold.
mlir::FailureOr<llvm::SmallVector<State>>
findStates(mlir::func::FuncOp function);

} // namespace weft

#endif // WEFT_DIALECT_PROGRAM_STATES_H
