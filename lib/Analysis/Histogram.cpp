#include "weft/Analysis/Histogram.h"
#include "weft/Analysis/Access.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace weft {

std::optional<Histogram> Histogram::match(KernelOp kernel) {
  ComputeOp root = kernel.getRoot();
  auto reductions = llvm::to_vector(root.getOps<ReductionOp>());
  if (reductions.size() != 1 || reductions[0].getNumResults() != 1 ||
      root.getShape().empty())
    return std::nullopt;
  ReductionOp reduction = reductions[0];
  auto term = reduction.getTerm().getDefiningOp<arith::SelectOp>();
  if (!term || !term.getType().isInteger(32) || !reduction.isSum() ||
      !matchPattern(term.getTrueValue(), m_One()) ||
      !matchPattern(term.getFalseValue(), m_Zero()))
    return std::nullopt;
  auto test = term.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq)
    return std::nullopt;
  auto position = test.getRhs().getDefiningOp<PositionOp>();
  BlockArgument last = root.getBody()->getArguments().back();
  if (!position || !position.getMap().isIdentity() ||
      position.getDims()[0] != last ||
      getAxesUsed(test.getLhs(), root.getBody())[last.getArgNumber()])
    return std::nullopt;
  return Histogram{root, reduction, test.getLhs()};
}

} // namespace weft
