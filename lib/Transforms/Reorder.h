// Rewrites of one operator to work on transposed operands. Each adds operators
// and gives a value equal to the original's result, or null if nothing is
// gained.

#ifndef WEFT_LIB_TRANSFORMS_REORDER_H
#define WEFT_LIB_TRANSFORMS_REORDER_H

#include "weft/Dialect/GraphInterfaces.h"

namespace weft::transforms {

/// The order in which a value is stored if its transpose costs nothing.
AxisOrder getOrder(mlir::Value value);

/// Makes `op` work on its permutable operands in `order`.
mlir::Value reorder(LayoutOpInterface op, const AxisOrder &order);

/// Merges a transpose with the one before it.
mlir::Value mergeTransposes(TransposeOp op);

/// Reshapes the stored tensor, and transposes afterwards.
mlir::Value reshapeInStoredOrder(ReshapeOp op);

/// Flattens the left operand as it is stored, and reorders the right one's rows
/// to match.
mlir::Value reorderWeights(MatmulOp op);

} // namespace weft::transforms

#endif // WEFT_LIB_TRANSFORMS_REORDER_H
