#include "weft/Conversion/WeftToElement/Passes.h"
#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Program/Status.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Dialect/Weft/Counts.h"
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

/// Has the function report `message` if `isFault` holds at any point of
/// `shape`.
void addCheck(Operation *op, ShapeRef shape, StringRef origin,
              StringRef message,
              function_ref<Scalar(ElementBuilder &, Coords)> isFault) {
  auto function = op->getParentOfType<func::FuncOp>();
  int64_t fault = status::addFault(function, op->getLoc(), message);
  ElementBuilder b(op);
  ComputeOp faults =
      b.compute(getTensorType(shape, b.getI32Type()), [&](Coords at) {
        Scalar condition = isFault(b, at);
        Scalar number = b.word(fault);
        return condition.select(number, b.word(status::kNoFault));
      });
  faults.setOrigin(origin);
  status::addResult(function, faults);
}

void lower(CheckIndexOp op) {
  if (op->use_empty() || llvm::is_contained(op.getType().getShape(), 0) ||
      contains(Interval(op.getMin(), op.getMax()), findBounds(op.getInput())))
    return;
  addCheck(op, shapeOf(op.getType()), op->getName().stripDialect(),
           op.describeFault(), [&](ElementBuilder &b, Coords at) {
             Type wide = b.getI64Type();
             Scalar index = b.read(op.getInput(), at).saturate(wide);
             Scalar isLow = index < b.integer(op.getMin(), wide);
             return isLow | (b.integer(op.getMax(), wide) < index);
           });
}

/// One check serves all that append as many rows at one length.
void checkRoom(func::FuncOp function) {
  DenseSet<std::pair<Value, Attribute>> checked;
  for (AppendOp op : function.getOps<AppendOp>()) {
    Extent room = op.getCapacity() - extentOf(op.getRows(), 0);
    Shape key = {room, op.getCapacity()};
    if (!checked
             .insert({op.getLength(), ExtentsAttr::get(op.getContext(), key)})
             .second)
      continue;
    addCheck(op, {}, "check_room", op.describeFault(),
             [&](ElementBuilder &b, Coords at) {
               Scalar length = b.read(op.getLength(), at);
               Scalar isNegative = length < b.word(0);
               return isNegative | (b.word(room) < length);
             });
  }
}

/// The host sees no count of a body's, and cannot tell whether a body has run.
void checkCounts(func::FuncOp body) {
  auto all = body->getAttrOfType<ArrayAttr>(kRequiresAttribute);
  if (!all)
    return;
  SmallVector<Attribute> forHost;
  for (auto each : all.getAsRange<RequirementAttr>()) {
    Requirement required = each.getValue();
    if (!dependsOnCounts(required.lhs) && !dependsOnCounts(required.rhs)) {
      forHost.push_back(each);
      continue;
    }
    addCheck(body.front().getTerminator(), {}, "check_count", each.getMessage(),
             [&](ElementBuilder &b, Coords) {
               Scalar excess = b.word(required.lhs - required.rhs);
               Scalar zero = b.word(0), lacks = excess < zero;
               return required.isEquality ? lacks | (zero < excess) : lacks;
             });
  }
  body->setAttr(kRequiresAttribute, Builder(body).getArrayAttr(forHost));
}

struct LowerChecksPass : impl::LowerChecksBase<LowerChecksPass> {
  void runOnOperation() override {
    if (failed(checkBodies(getOperation())))
      return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (failed(checkStandsAlone(function)))
        return signalPassFailure();
      for (CheckIndexOp op : llvm::to_vector(function.getOps<CheckIndexOp>())) {
        lower(op);
        op.replaceAllUsesWith(op.getInput());
        op.erase();
      }
      checkRoom(function);
      if (isBody(function))
        checkCounts(function);
    }
  }
};

} // namespace
} // namespace weft
