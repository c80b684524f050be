// Rewrites of one operator to work on transposed operands. Each adds operators
// and gives a value equal to the original's result, or null if nothing is
// gained.

#ifndef WEFT_LIB_TRANSFORMS_REORDER_H
#define WEFT_LIB_TRANSFORMS_REORDER_H

#include "weft/Dialect/Operators.h"

namespace weft::transforms {

/// A tensor's axes as they lie in memory, outermost first. Transposing the
/// tensor by its order gives the stored one.
using Order = llvm::SmallVector<int64_t>;

/// The order in which a value is stored if its transpose costs nothing.
Order getOrder(mlir::Value value);

/// The operands that share the axes of an operator that can work in any order.
/// Other operators have none.
mlir::OperandRange getReorderableOperands(mlir::Operation *op);

/// The number of axes that those operands broadcast to.
int64_t getReorderableRank(mlir::Operation *op);

/// Makes `op` work on those operands in `order`.
mlir::Value reorder(mlir::Operation *op, const Order &order);

/// Merges a transpose with the one before it.
mlir::Value mergeTransposes(TransposeOp op);

/// Reshapes the stored tensor, and transposes afterwards.
mlir::Value reshapeInStoredOrder(ReshapeOp op);

/// Flattens the left operand as it is stored, and reorders the right one's rows
/// to match.
mlir::Value reorderWeights(MatmulOp op);

} // namespace weft::transforms

#endif // WEFT_LIB_TRANSFORMS_REORDER_H
