// Finds the integers behind a tensor of dequantized numbers.

#ifndef WEFT_LIB_TRANSFORMS_LEVELS_H
#define WEFT_LIB_TRANSFORMS_LEVELS_H

#include "Graph.h"

#include "mlir/IR/Builders.h"

namespace weft::transforms {

/// The real numbers `scale * (levels - zero)`.
struct Levels {
  mlir::Type getElementType() const {
    return getTensorType(levels).getElementType();
  }
  /// Whether the parameters are the same throughout, but for this axis.
  bool variesOnlyAlong(int64_t only) const { return !axis || axis == only; }
  /// A parameter, in a shape that broadcasts to that of the levels.
  mlir::Value spread(mlir::ImplicitLocOpBuilder &b,
                     mlir::Value parameter) const;

  mlir::Value levels;
  /// Vectors, with one element or one for each index along `axis`.
  mlir::Value scale, zero;
  std::optional<int64_t> axis;
  DequantizeOp source;
};

/// How many views a search looks through.
inline constexpr size_t kMaxViews = 8;

/// A copy of `view` on operands of another element type.
mlir::Value repeatOn(mlir::ImplicitLocOpBuilder &b, mlir::Operation *view,
                     mlir::ValueRange operands);

/// Looks for a `dequantize` through views and max pooling, which it repeats on
/// the levels. What it builds is left unused if the caller has no use for it.
std::optional<Levels> findLevels(mlir::ImplicitLocOpBuilder &b,
                                 FoldableValues &foldable, mlir::Value reals);

/// The elements of a foldable tensor, or none.
std::vector<double> readNumbers(FoldableValues &foldable, mlir::Value tensor);

/// Whether a scale is a constant that keeps levels apart and in order.
bool isOrdinaryScale(FoldableValues &foldable, mlir::Value scale);

} // namespace weft::transforms

#endif // WEFT_LIB_TRANSFORMS_LEVELS_H
