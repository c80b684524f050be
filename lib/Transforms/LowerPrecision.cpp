#include "Graph.h"
#include "Ranges.h"
#include "Uses.h"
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

/// The operands that have the result's type. A bias may stay in f32.
MutableArrayRef<OpOperand> getDataOperands(Operation *op) {
  if (isa<BatchNormOp, GatherOp, GatherElementsOp, GridSampleOp, RoiAlignOp>(
          op))
    return op->getOpOperands().take_front(1);
  if (isa<WhereOp>(op))
    return op->getOpOperands().drop_front();
  return isContraction(op) ? op->getOpOperands().take_front(2)
                           : op->getOpOperands();
}

class PrecisionChoice {
public:
  explicit PrecisionChoice(func::FuncOp function)
      : operators(getOperators(function)), foldable(function),
        ranges(function, foldable), coordinates(findCoordinateOps(operators)),
        masking(findMaskingOps(operators, ranges)) {}

  struct Choice {
    Operation *op;
    /// Whether only its operands become f16.
    bool keepsResult;
  };

  /// The operators to work on f16, in order.
  SmallVector<Choice> run() {
    DenseSet<Value> inNetwork;
    for (Operation *op : operators)
      if (isContraction(op) || llvm::any_of(op->getOperands(), [&](Value v) {
            return inNetwork.contains(v);
          }))
        inNetwork.insert(op->getResult(0));

    SmallVector<Choice> chosen;
    DenseSet<Value> readAsHalf;
    for (Operation *op : llvm::reverse(operators)) {
      Value result = op->getResult(0);
      if (!inNetwork.contains(result) ||
          !(isContraction(op) || readAsHalf.contains(result)) || !isSafe(op))
        continue;
      // The sums of a matrix product are in f32 anyway, and can stay so.
      bool keepsResult = !ranges.fitsHalf(result);
      if (keepsResult && !isa<MatmulOp>(op))
        continue;
      chosen.push_back({op, keepsResult});
      for (OpOperand &operand : getDataOperands(op))
        readAsHalf.insert(operand.get());
    }
    std::reverse(chosen.begin(), chosen.end());
    return chosen;
  }

private:
  /// Whether a slight change of an operand can change the result greatly.
  bool isSensitive(Operation *op) {
    if (auto div = dyn_cast<DivOp>(op))
      return !foldable.contains(div.getRhs());
    return isa<Atan2Op, CeilOp, CumsumOp, FloorOp, LogOp, MathOp, PowOp,
               ReciprocalOp, RemainderOp, RoundOp, ScatterOp>(op);
  }

  bool isSafe(Operation *op) {
    Value result = op->getResult(0);
    if (!isSingle(result) || foldable.contains(result) ||
        isa<CastOp, DequantizeOp>(op) || op->hasTrait<trait::Image>() ||
        isSensitive(op) || coordinates.contains(op) || masking.contains(op))
      return false;
    return llvm::all_of(getDataOperands(op), [&](OpOperand &operand) {
      return isSingle(operand.get()) && ranges.fitsHalf(operand.get());
    });
  }

  SmallVector<Operation *> operators;
  FoldableValues foldable;
  Ranges ranges;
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
      for (OpOperand &operand : getDataOperands(op)) {
        Value &narrow = halves[operand.get()];
        builder.setInsertionPointAfterValue(operand.get());
        if (!narrow)
          narrow = storeAs(builder, op->getLoc(), operand.get(), half);
        operand.set(narrow);
      }
      if (auto product = dyn_cast<MatmulOp>(op))
        product.setToAttr(keepsResult ? TypeAttr::get(builder.getF32Type())
                                      : nullptr);
      if (keepsResult)
        continue;
      Value result = op->getResult(0);
      result.setType(getTensorType(result).clone(half));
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
