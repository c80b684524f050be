// Finds the operators that f16 would spoil because of what their results are
// used for, whatever their range.

#ifndef WEFT_LIB_TRANSFORMS_SENSITIVEUSES_H
#define WEFT_LIB_TRANSFORMS_SENSITIVEUSES_H

#include "weft/Analysis/ValueRanges.h"
#include "weft/Dialect/GraphInterfaces.h"

namespace weft::transforms {

/// `Other` for an operator without the interface.
PrecisionRole getRole(mlir::Operation *op);

/// Those that compute positions and angles, whose error counts in pixels or
/// radians, and not as a share of their size. `operators` are in order.
llvm::DenseSet<mlir::Operation *>
findCoordinateOps(llvm::ArrayRef<mlir::Operation *> operators);

/// Those that carry a value of unknown range, such as an input, or a large
/// constant term into an exponent with no product on the way. Such a term is a
/// mask or a bias by position: it may hold the least f32, and only the
/// differences of the sums count.
llvm::DenseSet<mlir::Operation *>
findMaskingOps(llvm::ArrayRef<mlir::Operation *> operators,
               ValueRanges &ranges);

} // namespace weft::transforms

#endif // WEFT_LIB_TRANSFORMS_SENSITIVEUSES_H
