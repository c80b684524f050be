// What the passes on the graph ask of an operator: its layout, its precision,
// its range and its valid region. GraphInterfaces.td describes the methods.

#ifndef WEFT_DIALECT_GRAPHINTERFACES_H
#define WEFT_DIALECT_GRAPHINTERFACES_H

#include "weft/Dialect/Operators.h"
#include "weft/Dialect/RangeEstimate.h"

#include "mlir/IR/Builders.h"

namespace weft {

/// A tensor's axes as they lie in memory, outermost first. Transposing the
/// tensor by its order gives the stored one.
using AxisOrder = llvm::SmallVector<int64_t>;

enum class PrecisionRole : uint8_t {
  /// Sums products, as a convolution does. It is the reason to use f16, which
  /// spreads from it to the operators between contractions.
  Contraction,
  /// Adds or subtracts its operands, so that a large one hides a small one.
  Sum,
  /// Takes an operand as an exponent, whose error counts in absolute terms.
  Exponential,
  /// Has a small result however large its operand is, as a sigmoid does.
  Saturating,
  Other,
};

/// How many elements are undefined at each end of an axis.
struct Margins {
  bool operator==(const Margins &) const = default;
  bool isZero() const { return before == 0 && after == 0; }

  int64_t before = 0, after = 0;
};

/// The box of a tensor's valid elements, as the margins of each axis.
using ValidRegion = llvm::SmallVector<Margins, 4>;

ValidRegion getWholeRegion(mlir::Value tensor);
bool isWhole(const ValidRegion &region);
/// What the regions have in common, when they broadcast to `result`.
ValidRegion intersectRegions(llvm::ArrayRef<ValidRegion> regions,
                             mlir::Value result);
/// The region of an operator that has no rule of its own.
std::optional<ValidRegion>
inferDefaultRegion(mlir::Operation *op, llvm::ArrayRef<ValidRegion> regions);

// The methods' defaults.
mlir::OperandRange getPointwiseOperands(mlir::Operation *op);
llvm::SmallVector<mlir::OpOperand *> getFloatOperands(mlir::Operation *op);
void setElementType(mlir::Value tensor, mlir::Type element);
RangeEstimate estimateLikeOperands(mlir::Operation *op, RangeQuery &ranges);

} // namespace weft

#include "weft/Dialect/GraphInterfaces.h.inc"

#endif // WEFT_DIALECT_GRAPHINTERFACES_H
