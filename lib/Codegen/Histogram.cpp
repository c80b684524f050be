#include "Histogram.h"
#include "weft/Fusion/Access.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace weft::codegen {

std::optional<Histogram> Histogram::match(KernelOp kernel) {
  ComputeOp root = kernel.getRoot();
  auto folds = llvm::to_vector(root.getOps<FoldOp>());
  if (folds.size() != 1 || folds[0].getNumResults() != 1 ||
      root.getShape().empty())
    return std::nullopt;
  FoldOp fold = folds[0];
  auto term = fold.getTerm().getDefiningOp<arith::SelectOp>();
  if (!term || !term.getType().isInteger(32) || !fold.isSum() ||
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
  return Histogram{root, fold, test.getLhs()};
}

} // namespace weft::codegen
