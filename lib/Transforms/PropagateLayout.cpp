// Chooses the order of axes in which each operator works. One sweep backwards
// finds the orders that window operators prefer, and one forwards rewrites.

#include "Graph.h"
#include "Reorder.h"
#include "Unflatten.h"
#include "weft/Transforms/Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_PROPAGATELAYOUT
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

bool needsChannelsLast(Operation *op) {
  auto layout = dyn_cast<LayoutOpInterface>(op);
  return layout && layout.needsChannelsLast();
}

class LayoutChoice {
public:
  explicit LayoutChoice(func::FuncOp function)
      : operators(getOperators(function)), foldable(function) {}

  void run() {
    for (Operation *op : llvm::reverse(operators))
      propagateToOperands(op);
    for (Operation *op : operators) {
      Value result = op->getResult(0);
      if (foldable.contains(result))
        continue;
      if (Value rewritten = rewrite(op)) {
        result.replaceAllUsesWith(rewritten);
        result = rewritten;
      }
      auto followsWindow = [&](Value v) { return afterWindows.contains(v); };
      if (needsChannelsLast(op) ||
          llvm::any_of(op->getOperands(), followsWindow))
        afterWindows.insert(result);
    }
  }

private:
  void propagateToOperands(Operation *op) {
    if (needsChannelsLast(op)) {
      Value image = op->getOperand(0);
      preferred[image] =
          llvm::to_vector(llvm::seq(getTensorType(image).getRank()));
      return;
    }
    AxisOrder order = preferred.lookup(op->getResult(0));
    if (order.empty())
      return;
    if (auto transpose = dyn_cast<TransposeOp>(op))
      preferred.try_emplace(
          transpose.getInput(),
          applyPermutation(transpose.getPermutation(), order));
    if (auto layout = dyn_cast<LayoutOpInterface>(op))
      for (Value operand : layout.getPermutableOperands())
        if (getTensorType(operand).getRank() == std::ssize(order))
          preferred.try_emplace(operand, order);
  }

  AxisOrder chooseOrder(LayoutOpInterface op) {
    int64_t rank = op.getPermutableRank();
    if (AxisOrder order = preferred.lookup(op->getResult(0));
        std::ssize(order) == rank)
      return order;
    auto weigh = [&](Value operand) {
      return std::tuple(!foldable.contains(operand),
                        countElements(operand).getTypical(),
                        afterWindows.contains(operand),
                        !operand.getDefiningOp<TransposeOp>());
    };
    OperandRange operands = op.getPermutableOperands();
    AxisOrder order = getOrder(*llvm::max_element(
        operands, [&](Value a, Value b) { return weigh(a) < weigh(b); }));
    return std::ssize(order) == rank ? order : AxisOrder();
  }

  Value rewrite(Operation *op) {
    if (auto transpose = dyn_cast<TransposeOp>(op))
      return mergeTransposes(transpose);
    if (auto view = dyn_cast<ReshapeOp>(op))
      return reshapeInStoredOrder(view);
    if (auto matmul = dyn_cast<MatmulOp>(op))
      return foldable.contains(matmul.getRhs()) ? reorderWeights(matmul)
                                                : Value();
    auto layout = dyn_cast<LayoutOpInterface>(op);
    if (!layout || layout.getPermutableOperands().empty())
      return {};
    return reorder(layout, chooseOrder(layout));
  }

  SmallVector<Operation *> operators;
  FoldableValues foldable;
  /// The order in which a later window operator reads a value.
  DenseMap<Value, AxisOrder> preferred;
  /// Values whose order comes from a window operator, and so is worth keeping.
  DenseSet<Value> afterWindows;
};

struct PropagateLayout : impl::PropagateLayoutBase<PropagateLayout> {
  void runOnOperation() override {
    unflattenGroups(getOperation());
    LayoutChoice(getOperation()).run();
    eraseUnusedOperators(getOperation());
  }
};

} // namespace
} // namespace weft::transforms
