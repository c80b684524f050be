// Estimates the range of each value in a function, by asking its operators.

#ifndef WEFT_ANALYSIS_VALUERANGES_H
#define WEFT_ANALYSIS_VALUERANGES_H

#include "weft/Analysis/FoldableValues.h"
#include "weft/Dialect/RangeEstimate.h"

namespace weft {

class ValueRanges final : public RangeQuery {
public:
  ValueRanges(mlir::func::FuncOp function, FoldableValues &foldable);

  RangeEstimate get(mlir::Value value) override;
  bool fitsHalf(mlir::Value value) override;
  bool isConstant(mlir::Value value) override {
    return foldable.contains(value);
  }
  bool dependsOnInputs(mlir::Value value) override {
    return !constants.contains(value);
  }
  std::optional<double> measureGain(mlir::Value weights, int64_t axis) override;

  /// Whether the range is only assumed from the type: that of an input, or of
  /// the result of an operator that gives no estimate.
  bool isAssumed(mlir::Value value) {
    return !known.contains(value) && !isConstant(value);
  }

private:
  FoldableValues &foldable;
  llvm::DenseMap<mlir::Value, RangeEstimate> known;
  /// The values that depend on no input, whether or not they can be folded.
  llvm::DenseSet<mlir::Value> constants;
  /// The values that their operators call unbounded, and views of them.
  llvm::DenseSet<mlir::Value> unbounded;
};

} // namespace weft

#endif // WEFT_ANALYSIS_VALUERANGES_H
