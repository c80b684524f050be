#include "Graph.h"
#include "SensitiveUses.h"
#include "weft/Transforms/Passes.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_LOWERPRECISION
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

bool isSingle(Value value) {
  return getTensorType(value).getElementType().isF32();
}

/// Takes out a constant that scales `operand` down, and gives it.
float takeScale(OpOperand &operand, FoldableValues &foldable) {
  constexpr double kLeast = 1.0 / 32;
  Operation *op = operand.get().getDefiningOp();
  if (!op || !op->hasOneUse())
    return 1;
  if (isa<BroadcastOp, ReshapeOp, TransposeOp>(op))
    return takeScale(op->getOpOperand(0), foldable);
  auto product = dyn_cast<MulOp>(op);
  if (!product || product.getLhs().getType() != product.getType() ||
      countElements(product.getRhs()) != 1 ||
      !foldable.contains(product.getRhs()))
    return 1;
  FailureOr<reference::Tensor> factor = foldable.evaluate(product.getRhs());
  double scale = succeeded(factor) ? factor->getReal(0) : 1;
  if (!(scale >= kLeast && scale < 1))
    return 1;
  operand.set(product.getLhs());
  return static_cast<float>(scale);
}

bool leadsToSoftmax(Operation *op) {
  while (op->hasOneUse() && isa<AddOp, WhereOp>(*op->user_begin()))
    op = *op->user_begin();
  return op->hasOneUse() && isa<SoftmaxOp>(*op->user_begin());
}

/// Exporters scale an attention's queries and keys, which takes a trip through
/// memory and a rounding. Its scores are scaled for nothing.
void scaleScores(MatmulOp scores, FoldableValues &foldable) {
  if (!isSingle(scores) || !leadsToSoftmax(scores) ||
      llvm::any_of(scores->getOperands(),
                   [&](Value operand) { return foldable.contains(operand); }))
    return;
  float scale = 1;
  for (OpOperand &operand : scores->getOpOperands())
    scale *= takeScale(operand, foldable);
  if (scale == 1)
    return;
  ImplicitLocOpBuilder b(scores.getLoc(), scores->getNextNode());
  Value factor = ConstantOp::create(
      b,
      DenseElementsAttr::get(RankedTensorType::get({}, b.getF32Type()), scale));
  auto scaled = MulOp::create(b, scores, factor);
  scores.getResult().replaceAllUsesExcept(scaled, scaled);
}

class PrecisionChoice {
public:
  explicit PrecisionChoice(func::FuncOp function)
      : operators(getOperators(function)), foldable(function),
        ranges(function, foldable), coordinates(findCoordinateOps(operators)),
        masking(findMaskingOps(operators, ranges)) {}

  struct Choice {
    PrecisionOpInterface op;
    /// Whether only its operands become f16.
    bool keepsResult;
  };

  /// The operators to work on f16, in order.
  SmallVector<Choice> run() {
    DenseSet<Value> inNetwork;
    for (Operation *op : operators)
      if (getRole(op) == PrecisionRole::Contraction ||
          llvm::any_of(op->getOperands(),
                       [&](Value v) { return inNetwork.contains(v); }))
        inNetwork.insert(op->getResult(0));

    SmallVector<Choice> chosen;
    DenseSet<Value> readAsHalf;
    for (Operation *op : llvm::reverse(operators)) {
      Value result = op->getResult(0);
      auto precision = dyn_cast<PrecisionOpInterface>(op);
      bool pays = getRole(op) == PrecisionRole::Contraction ||
                  (inNetwork.contains(result) && readAsHalf.contains(result));
      if (!precision || !pays || !isSafe(precision))
        continue;
      bool keepsResult = !ranges.fitsHalf(result);
      if (keepsResult && !precision.allowsWideResult())
        continue;
      chosen.push_back({precision, keepsResult});
      for (OpOperand *operand : precision.getHalfOperands())
        readAsHalf.insert(operand->get());
    }
    std::reverse(chosen.begin(), chosen.end());
    return chosen;
  }

private:
  bool isSafe(PrecisionOpInterface op) {
    Value result = op->getResult(0);
    if (!isSingle(result) || foldable.contains(result) ||
        !op.allowsHalf(ranges) || coordinates.contains(op) ||
        masking.contains(op))
      return false;
    return llvm::all_of(op.getHalfOperands(), [&](OpOperand *operand) {
      return isSingle(operand->get()) && ranges.fitsHalf(operand->get());
    });
  }

  SmallVector<Operation *> operators;
  FoldableValues foldable;
  ValueRanges ranges;
  DenseSet<Operation *> coordinates, masking;
};

CastOp storeAs(OpBuilder &builder, Location loc, Value value, Type type) {
  auto cast = CastOp::create(builder, loc, value, type);
  cast->setDiscardableAttr(kForStorageAttribute, builder.getUnitAttr());
  return cast;
}

struct LowerPrecision : impl::LowerPrecisionBase<LowerPrecision> {
  void runOnOperation() override {
    FoldableValues foldable(getOperation());
    for (MatmulOp product : getOperation().getOps<MatmulOp>())
      scaleScores(product, foldable);
    eraseUnusedOperators(getOperation());

    OpBuilder builder(&getContext());
    Type half = builder.getF16Type();
    DenseMap<Value, Value> halves;
    for (auto [op, keepsResult] : PrecisionChoice(getOperation()).run()) {
      for (OpOperand *operand : op.getHalfOperands()) {
        Value &narrow = halves[operand->get()];
        builder.setInsertionPointAfterValue(operand->get());
        if (!narrow)
          narrow = storeAs(builder, op->getLoc(), operand->get(), half);
        operand->set(narrow);
      }
      op.setResultElementType(keepsResult ? builder.getF32Type() : half);
      if (keepsResult)
        continue;
      Value result = op->getResult(0);
      builder.setInsertionPointAfter(op);
      auto wide = storeAs(builder, op->getLoc(), result, builder.getF32Type());
      result.replaceAllUsesExcept(wide, wide);
      halves[wide] = result;
    }
    eraseUnusedOperators(getOperation());
  }
};

} // namespace
} // namespace weft::transforms
