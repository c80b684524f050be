// What the passes on named operators share.

#ifndef WEFT_LIB_TRANSFORMS_GRAPH_H
#define WEFT_LIB_TRANSFORMS_GRAPH_H

#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Weft/Layouts.h"
#include "weft/Reference/Tensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft::transforms {

/// The function's named operators, each after its operands'.
llvm::SmallVector<mlir::Operation *> getOperators(mlir::func::FuncOp function);

void eraseUnusedOperators(mlir::func::FuncOp function);

/// Whether `op` is a convolution whose filter is `[K, ...]`.
inline bool hasFiltersFirst(mlir::Operation *op) {
  return llvm::isa<Conv2DOp, Conv3DOp, ConvTransposeOp>(op);
}

/// Whether `op` sums products of its operand 0 and its weights, operand 1.
inline bool isContraction(mlir::Operation *op) {
  return (hasFiltersFirst(op) || llvm::isa<DepthwiseConv2DOp, MatmulOp>(op)) &&
         hasDefaultLayouts(op);
}

/// How many terms make up each element, where operands are read many times.
int64_t countTerms(mlir::Operation *op);

/// Knows which values weft-fold-constants would turn into constants. Passes
/// rewrite weights by adding operators on them, and leave the work to it.
/// Erasing an operator invalidates this.
class FoldableValues {
public:
  explicit FoldableValues(mlir::func::FuncOp function);

  bool contains(mlir::Value value);
  /// Keeps small results, so that asking along a chain takes linear time.
  mlir::FailureOr<reference::Tensor> evaluate(mlir::Value value);

private:
  /// How many elements of constants a value stands for, if it is foldable or
  /// can be a step towards one that is.
  std::optional<int64_t> countSources(mlir::Value value);
  std::optional<int64_t> countSources(mlir::Operation *op);

  llvm::DenseMap<mlir::Value, std::optional<int64_t>> known;
  llvm::DenseMap<mlir::Value, reference::Tensor> evaluated;
};

} // namespace weft::transforms

#endif // WEFT_LIB_TRANSFORMS_GRAPH_H
