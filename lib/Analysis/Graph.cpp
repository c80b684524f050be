#include "weft/Analysis/Graph.h"
#include "weft/Dialect/Weft/Control.h"

#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

namespace weft {

static bool isTensorOfNumbers(Type type) {
  return hasKnownShape(type) &&
         cast<ShapedType>(type).getElementType().isIntOrFloat();
}

bool isOperator(Operation *op) {
  return op->getNumResults() == 1 && op->getNumRegions() == 0 &&
         isTensorOfNumbers(op->getResult(0).getType()) &&
         llvm::all_of(op->getOperandTypes(), isTensorOfNumbers) &&
         isMemoryEffectFree(op) && !isUnfused(op);
}

bool isNamedOperator(Operation *op) {
  return isa_and_present<WeftDialect>(op->getDialect()) &&
         isa<InferTypeOpInterface>(op) && isOperator(op);
}

SmallVector<Operation *> getOperators(func::FuncOp function) {
  SmallVector<Operation *> operators;
  for (Operation &op : function.getOps())
    if (isOperator(&op))
      operators.push_back(&op);
  return operators;
}

} // namespace weft
