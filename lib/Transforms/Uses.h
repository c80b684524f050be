// Finds the operators that f16 would spoil because of what their results are
// used for, whatever their range.

#ifndef WEFT_LIB_TRANSFORMS_USES_H
#define WEFT_LIB_TRANSFORMS_USES_H

#include "Graph.h"

namespace weft::transforms {

/// Those that compute positions and angles, whose error counts in pixels or
/// radians, and not as a share of their size. `operators` are in order.
llvm::DenseSet<mlir::Operation *>
findCoordinateOps(llvm::ArrayRef<mlir::Operation *> operators);

/// Those that carry an input into an exponent with no product on the way. Such
/// an input is a mask, and may hold the least f32.
llvm::DenseSet<mlir::Operation *>
findMaskingOps(llvm::ArrayRef<mlir::Operation *> operators);

} // namespace weft::transforms

#endif // WEFT_LIB_TRANSFORMS_USES_H
