#include "weft/Dialect/Weft/Contractions.h"
#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Weft/Layouts.h"

using namespace mlir;

namespace weft {

bool hasFiltersFirst(Operation *op) {
  return isa<Conv2DOp, Conv3DOp, ConvTransposeOp>(op);
}

bool isContraction(Operation *op) {
  return (hasFiltersFirst(op) || isa<DepthwiseConv2DOp, MatmulOp>(op)) &&
         hasDefaultLayouts(op);
}

Extent getMatmulDepth(Operation *op) {
  Shape lhs = shapeOf(op->getOperand(0)), rhs = shapeOf(op->getOperand(1));
  return std::min(lhs.back(), rhs.end()[-2], ExtentOrder());
}

int64_t countTerms(Operation *op) {
  if (isa<MatmulOp, IntegerMatmulOp>(op))
    return getMatmulDepth(op).getBounds().max;
  if (auto pool = dyn_cast<Pool2DOp>(op))
    return pool.getSize()[0] * pool.getSize()[1];
  if (!isContraction(op) && !isa<IntegerConv2DOp, IntegerDepthwiseConv2DOp>(op))
    return 0;
  return product(shapeOf(op->getOperand(1)))
      .floorDiv(shapeOf(op->getResult(0)).back())
      .getBounds()
      .max;
}

} // namespace weft
