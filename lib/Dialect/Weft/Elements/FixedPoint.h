// Integer arithmetic whose ranges are known, so that it takes few instructions
// and gives the same bits on every device.

#ifndef WEFT_DIALECT_WEFT_ELEMENTS_FIXEDPOINT_H
#define WEFT_DIALECT_WEFT_ELEMENTS_FIXEDPOINT_H

#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Weft/Attributes.h"
#include "weft/Support/Index.h"

namespace weft {

/// The values of an integer type of at most 32 bits.
Bounds getBounds(mlir::Type elementType);

/// The bounds of a weighted sum of values that are each within `terms`.
Bounds getBounds(Bounds terms, llvm::ArrayRef<int64_t> weights);

/// i32 if `divideExactly` can take it for an average of `terms` whose weights
/// add up to `total`, else i64.
mlir::Type getSumType(ElementBuilder &b, Bounds terms, const Extent &total);

/// Saturates `x` to `elementType`, with just the clamps that can bind.
Scalar narrow(Scalar x, Bounds bounds, mlir::Type elementType);

/// `x / divisor` as an i32, rounded down. An i32 `x` must have room for the
/// width of `bounds` and two divisors. An i64 must give at most 17 bits.
Scalar divideDown(ElementBuilder &b, Scalar x, Bounds bounds, int64_t divisor);

/// The same, but truncated toward zero or rounded with ties up, and saturated.
Scalar divideExactly(ElementBuilder &b, Scalar sum, Bounds bounds,
                     int64_t divisor, Rounding rounding,
                     mlir::Type elementType);

/// The same for a sum of pixels whose weights add up to `rows * columns`, in
/// the type that `getSumType` gives.
Scalar divideByWeights(ElementBuilder &b, Scalar sum, const Extent &rows,
                       const Extent &columns, Rounding rounding,
                       mlir::Type elementType);

/// The value of `extent`, as an integer of `type`.
Scalar toInteger(ElementBuilder &b, const Extent &extent, mlir::Type type);
/// An f32 near `1 / extent`.
Scalar toReciprocal(ElementBuilder &b, const Extent &extent);

// GPUs convert between integers and floats at a quarter of the rate at which
// they add. From 2^23 on, a float's low bits count whole numbers.

/// The float that equals an integer from 0 to 2^23. Needs exact rounding.
Scalar toFloatQuickly(ElementBuilder &b, Scalar x);
/// The integer nearest to a float from 0 to 2^23, with ties to even.
Scalar roundQuickly(ElementBuilder &b, Scalar x);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_ELEMENTS_FIXEDPOINT_H
