// A count is a dimension whose value the program itself computes, such as the
// number of non-zeros. Only a count has the least value 0. A result of the
// function gives its value, which is clamped to its bounds:
//
//   func.func @main(...) -> (..., tensor<i32> {weft.count = #n})
//
// Whatever has the count in an extent depends on that result. In a body, an
// argument may give a count too.

#ifndef WEFT_DIALECT_WEFT_COUNTS_H
#define WEFT_DIALECT_WEFT_COUNTS_H

#include "weft/Dialect/Weft/Shapes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft {

inline constexpr llvm::StringLiteral kCountAttribute = "weft.count";

inline bool isCount(const Dim &dim) { return dim.min == 0; }
bool dependsOnCounts(const Extent &extent);
/// A bound on `extent` that the host can compute: it has no counts.
Extent getCapacity(const Extent &extent);
/// The shape that a tensor's buffer has room for. No buffer is empty.
Shape getCapacity(ShapeRef shape);

struct Count {
  Dim dim;
  /// Nothing if an argument gives it.
  std::optional<unsigned> result;
  mlir::Value tensor;
};

/// In the order of their arguments, and then of their results.
llvm::SmallVector<Count> findCounts(mlir::func::FuncOp function);
/// Each after those that it depends on. Fails, with a diagnostic, unless a run
/// can find every count in `function`.
mlir::FailureOr<llvm::SmallVector<Count>>
sortCounts(mlir::func::FuncOp function);
/// Fails, with a diagnostic, if an input has a count that only a caller knows.
mlir::LogicalResult checkStandsAlone(mlir::func::FuncOp function);
/// The count that `tensor` gives, if any.
std::optional<Dim> getCountOf(mlir::Value tensor);
/// The tensors of those `counts` that are among `dims`.
llvm::SmallVector<mlir::Value> findCountsAmong(llvm::ArrayRef<Dim> dims,
                                               llvm::ArrayRef<Count> counts);
/// The tensors of those `counts` that `op` or what it holds depends on.
llvm::SmallVector<mlir::Value> findCountsUsed(mlir::Operation *op,
                                              llvm::ArrayRef<Count> counts);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_COUNTS_H
