// Chooses the order of axes in which each operator works. One sweep backwards
// finds what window operators want, and one forwards rewrites.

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
  return isa<Conv2DOp, Conv3DOp, ConvTransposeOp, DepthwiseConv2DOp,
             IntegerConv2DOp, IntegerDepthwiseConv2DOp, GridSampleOp,
             RoiAlignOp, Pool2DOp, ResizeOp, DilateOp, ErodeOp, MedianOp,
             FilterOp>(op);
}

class LayoutChoice {
public:
  explicit LayoutChoice(func::FuncOp function)
      : operators(getOperators(function)), foldable(function) {}

  void run() {
    for (Operation *op : llvm::reverse(operators))
      passWishToOperands(op);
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
  void passWishToOperands(Operation *op) {
    if (needsChannelsLast(op)) {
      Value image = op->getOperand(0);
      wanted[image] =
          llvm::to_vector(llvm::seq(getTensorType(image).getRank()));
      return;
    }
    Order order = wanted.lookup(op->getResult(0));
    if (order.empty())
      return;
    if (auto transpose = dyn_cast<TransposeOp>(op))
      wanted.try_emplace(transpose.getInput(),
                         applyPermutation(transpose.getPermutation(), order));
    for (Value operand : getReorderableOperands(op))
      if (getTensorType(operand).getRank() == std::ssize(order))
        wanted.try_emplace(operand, order);
  }

  Order chooseOrder(Operation *op) {
    int64_t rank = getReorderableRank(op);
    if (Order order = wanted.lookup(op->getResult(0));
        std::ssize(order) == rank)
      return order;
    auto weigh = [&](Value operand) {
      RankedTensorType type = getTensorType(operand);
      return std::tuple(!foldable.contains(operand), type.getNumElements(),
                        afterWindows.contains(operand),
                        !operand.getDefiningOp<TransposeOp>());
    };
    OperandRange operands = getReorderableOperands(op);
    Order order = getOrder(*llvm::max_element(
        operands, [&](Value a, Value b) { return weigh(a) < weigh(b); }));
    return std::ssize(order) == rank ? order : Order();
  }

  Value rewrite(Operation *op) {
    if (auto transpose = dyn_cast<TransposeOp>(op))
      return mergeTransposes(transpose);
    if (auto reshape = dyn_cast<ReshapeOp>(op))
      return reshapeInStoredOrder(reshape);
    if (auto matmul = dyn_cast<MatmulOp>(op))
      return foldable.contains(matmul.getRhs()) ? reorderWeights(matmul)
                                                : Value();
    if (getReorderableOperands(op).empty())
      return {};
    return reorder(op, chooseOrder(op));
  }

  SmallVector<Operation *> operators;
  FoldableValues foldable;
  /// The order in which a later window operator reads a value.
  DenseMap<Value, Order> wanted;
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
