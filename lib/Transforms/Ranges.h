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
  bool dependsOnInputs(mlir::Value value) const {
    return !constants.contains(value);
  }
  Range get(mlir::Value value);

private:
  Range estimate(mlir::Operation *op);
  Range estimateContraction(mlir::Operation *op);
  Range estimateComputedProduct(mlir::Operation *op);
  Range estimateArithmetic(mlir::Operation *op);

  FoldableValues &foldable;
  llvm::DenseMap<mlir::Value, Range> known;
  /// Those too large to fold among them, such as dequantized weights.
  llvm::DenseSet<mlir::Value> constants;
  /// Values whose estimates hold only for what is made of them: reciprocals and
  /// powers, which normalize, and wide integers, which are masks or positions.
  llvm::DenseSet<mlir::Value> unbounded;
};

} // namespace weft::transforms

#endif // WEFT_LIB_TRANSFORMS_RANGES_H
