// What the passes on the graph share.

#ifndef WEFT_LIB_TRANSFORMS_GRAPH_H
#define WEFT_LIB_TRANSFORMS_GRAPH_H

#include "weft/Analysis/FoldableValues.h"
#include "weft/Analysis/Graph.h"
#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Weft/Contractions.h"
#include "weft/Dialect/Weft/Layouts.h"

namespace weft::transforms {

inline void eraseUnusedOperators(mlir::func::FuncOp function) {
  llvm::SmallVector<mlir::Operation *> operators = getOperators(function);
  for (mlir::Operation *op : llvm::reverse(operators))
    if (op->use_empty())
      op->erase();
}

} // namespace weft::transforms

#endif // WEFT_LIB_TRANSFORMS_GRAPH_H
