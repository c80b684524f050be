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
