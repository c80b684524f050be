#include "weft/Analysis/Histogram.h"
#include "weft/Analysis/Access.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace weft {

HistogramAttr Histogram::recognize(ComputeOp root) {
  ReductionOp reduction = root.getSoleReduction();
  if (!reduction || root.getRank() == 0 ||
      !root.getExtents().back().isConstant())
    return {};
  auto term = reduction.getTerm().getDefiningOp<arith::SelectOp>();
  if (!term || !term.getType().isInteger(32) || !reduction.isSum() ||
      !matchPattern(term.getTrueValue(), m_One()) ||
      !matchPattern(term.getFalseValue(), m_Zero()))
    return {};
  auto test = term.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq)
    return {};
  auto position = test.getRhs().getDefiningOp<PositionOp>();
  BlockArgument last = root.getBody()->getArguments().back();
  if (!position || !position.getMap().isIdentity() ||
      position.getDims()[0] != last ||
      getAxesUsed(test.getLhs(), root.getBody())[last.getArgNumber()])
    return {};
  return HistogramAttr::get(root.getContext());
}

Histogram::Histogram(KernelOp kernel)
    : root(kernel.getRoot()), reduction(root.getSoleReduction()) {
  auto term = reduction.getTerm().getDefiningOp<arith::SelectOp>();
  bin = term.getCondition().getDefiningOp<arith::CmpIOp>().getLhs();
}

} // namespace weft
