#ifndef WEFT_ANALYSIS_FOLDABLEVALUES_H
#define WEFT_ANALYSIS_FOLDABLEVALUES_H

#include "weft/Reference/Tensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft {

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

} // namespace weft

#endif // WEFT_ANALYSIS_FOLDABLEVALUES_H
