// What the passes on the graph share.

#ifndef WEFT_LIB_TRANSFORMS_GRAPH_H
#define WEFT_LIB_TRANSFORMS_GRAPH_H

#include "weft/Analysis/FoldableValues.h"
#include "weft/Analysis/Graph.h"
#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Weft/Contractions.h"
#include "weft/Dialect/Weft/Layouts.h"

#include "mlir/IR/Builders.h"

namespace weft::transforms {

inline ExtentsAttr getExtentsAttr(mlir::Builder &b, ShapeRef extents) {
  return ExtentsAttr::get(b.getContext(), extents);
}

/// Adds nothing if the tensor has that shape. This also restores a type whose
/// extents are equal to the tensor's only by a requirement.
inline mlir::Value reshape(mlir::ImplicitLocOpBuilder &b, mlir::Value tensor,
                           ShapeRef shape) {
  return b.createOrFold<ReshapeOp>(tensor, getExtentsAttr(b, shape));
}

inline void setShape(mlir::Value tensor, ShapeRef shape) {
  tensor.setType(getTensorType(shape, getTensorType(tensor).getElementType()));
}

inline Extent countElements(mlir::Value tensor) {
  return product(shapeOf(tensor));
}

inline void eraseUnusedOperators(mlir::func::FuncOp function) {
  llvm::SmallVector<mlir::Operation *> operators = getOperators(function);
  for (mlir::Operation *op : llvm::reverse(operators))
    if (op->use_empty())
      op->erase();
}

} // namespace weft::transforms

#endif // WEFT_LIB_TRANSFORMS_GRAPH_H
