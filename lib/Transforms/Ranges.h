// Estimates how large values are, to tell which of them f16 can hold. True
// bounds grow without limit through a deep network, so these are not bounds:
// they follow the operators and constants that make a value unusual.

#ifndef WEFT_LIB_TRANSFORMS_RANGES_H
#define WEFT_LIB_TRANSFORMS_RANGES_H

#include "Graph.h"

namespace weft::transforms {

struct Range {
  double magnitude() const { return std::max(-low, high); }

  double low, high;
};

class Ranges {
public:
  Ranges(mlir::func::FuncOp function, FoldableValues &foldable);

  /// Whether f16 neither overflows on the value nor loses it to underflow.
  bool fitsHalf(mlir::Value value);

private:
  Range get(mlir::Value value);
  Range estimate(mlir::Operation *op);
  Range estimateContraction(mlir::Operation *op);
  Range estimateArithmetic(mlir::Operation *op);

  FoldableValues &foldable;
  llvm::DenseMap<mlir::Value, Range> known;
  /// Reciprocals and powers. Their estimates hold only for the products that
  /// they normalize, and not for themselves.
  llvm::DenseSet<mlir::Value> factors;
};

} // namespace weft::transforms

#endif // WEFT_LIB_TRANSFORMS_RANGES_H
