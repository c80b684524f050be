#include "weft/Conversion/WeftToElement/Passes.h"
#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Program/Status.h"
#include "weft/Dialect/Weft/Ranges.h"
#include "weft/Support/Constants.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_LOWERCHECKS
#include "weft/Conversion/WeftToElement/Passes.h.inc"

namespace {

using Interval = std::pair<double, double>;

bool contains(Interval outer, Interval inner) {
  return outer.first <= inner.first && inner.second <= outer.second;
}

Interval getPositions(Value tensor, int64_t axis) {
  return {0, static_cast<double>(extentOf(tensor, axis).getBounds().max - 1)};
}

/// What the elements of a tensor of integers are known to lie in.
Interval findBounds(Value tensor, int depth = 0) {
  constexpr int kMaxDepth = 16;
  Interval ofType = getRange(getTensorType(tensor).getElementType());
  Operation *producer = tensor.getDefiningOp();
  if (!producer || depth == kMaxDepth)
    return ofType;
  Interval found =
      TypeSwitch<Operation *, Interval>(producer)
          .Case<ArgReduceOp, ArgSortOp>(
              [](auto op) { return getPositions(op.getInput(), op.getAxis()); })
          .Case([](NmsOp op) {
            return Interval(-1, getPositions(op.getScores(), 2).second);
          })
          .Case([](RangeOp op) {
            Bounds bounds = getBounds(op);
            return Interval(bounds.min, bounds.max);
          })
          .Case([](ClampOp op) { return Interval(op.getMin(), op.getMax()); })
          .Case<BroadcastOp, CastOp, GatherElementsOp, GatherOp, ReshapeOp,
                SliceOp, TransposeOp>([&](Operation *op) {
            Value input = op->getOperand(0);
            return getTensorType(input).getElementType().isInteger()
                       ? findBounds(input, depth + 1)
                       : ofType;
          })
          .Default(ofType);
  return contains(ofType, found) ? found : ofType;
}

void lower(CheckIndexOp op, func::FuncOp function) {
  RankedTensorType type = op.getType();
  if (op->use_empty() || llvm::is_contained(type.getShape(), 0) ||
      contains(Interval(op.getMin(), op.getMax()), findBounds(op.getInput())))
    return;
  int64_t fault = status::addFault(function, op.getLoc(), op.describeFault());
  ElementBuilder b(op);
  ComputeOp faults = b.compute(type.clone(b.getI32Type()), [&](Coords at) {
    Type wide = b.getI64Type();
    Scalar index = b.read(op.getInput(), at).saturate(wide);
    Scalar isLow = index < b.integer(op.getMin(), wide);
    Scalar isOutside = isLow | (b.integer(op.getMax(), wide) < index);
    Scalar number = b.word(fault);
    return isOutside.select(number, b.word(status::kNoFault));
  });
  faults.setOrigin(op->getName().stripDialect());
  status::addResult(function, faults);
}

struct LowerChecksPass : impl::LowerChecksBase<LowerChecksPass> {
  void runOnOperation() override {
    for (CheckIndexOp op :
         llvm::to_vector(getOperation().getOps<CheckIndexOp>())) {
      lower(op, getOperation());
      op.replaceAllUsesWith(op.getInput());
      op.erase();
    }
  }
};

} // namespace
} // namespace weft
