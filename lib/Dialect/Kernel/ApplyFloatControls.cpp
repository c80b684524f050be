#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Kernel/Passes.h"
#include "weft/Target/Target.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_APPLYFLOATCONTROLS
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

using Predicate = arith::CmpFPredicate;

bool isNumber(Value value) {
  APFloat number(0.0F);
  return matchPattern(value, m_ConstantFloat(&number)) && !number.isNaN();
}

class FloatControls {
public:
  FloatControls(FuncOp function, bool hidesComputed)
      : builder(function), hidesComputed(hidesComputed) {}

  void visit(Operation *op) {
    builder.moveTo(op);
    TypeSwitch<Operation *>(op)
        .Case<arith::AddFOp, arith::SubFOp, math::FmaOp>(
            [&](Operation *) { hideZeros(op, /*computedToo=*/false); })
        .Case<arith::MulFOp, arith::DivFOp>(
            [&](Operation *) { hideZeros(op, hidesComputed); })
        .Case<arith::MaximumFOp, arith::MinimumFOp>([&](Operation *) {
          replace(op, chooseExtreme(op->getOperand(0), op->getOperand(1),
                                    isa<arith::MaximumFOp>(op)));
        })
        .Case([&](math::SqrtOp) { replace(op, nanIfNegative(op)); })
        .Case([&](math::LogOp log) {
          Value isZero =
              compare(Predicate::OEQ, log.getOperand(), builder.real(0));
          Value infinity = builder.real(-INFINITY);
          replace(op, builder.select(isZero, infinity, nanIfNegative(op)));
        })
        .Case([&](arith::CmpFOp test) {
          if (test.getPredicate() == Predicate::UNE &&
              test.getLhs() == test.getRhs())
            replace(op, hasBitsOfNan(test.getLhs()));
        });
  }

private:
  static void replace(Operation *op, Value value) {
    op->getResult(0).replaceAllUsesWith(value);
    op->erase();
  }

  Value compare(Predicate predicate, Value lhs, Value rhs) {
    return arith::CmpFOp::create(builder, predicate, lhs, rhs);
  }

  /// Whatever a module asks, lavapipe takes `x * 0` for 0 and `x / 0` for
  /// anything, and it may find that a computed operand is always zero. It
  /// cannot know that every workgroup's third coordinate is.
  void hideZeros(Operation *op, bool computedToo) {
    for (OpOperand &operand : op->getOpOperands().take_front(2)) {
      Value value = operand.get();
      bool isZero = matchPattern(value, m_PosZeroFloat());
      if (!isZero && (!computedToo || matchPattern(value, m_Constant())))
        continue;
      Value bits = builder.id(Id::GroupZ);
      if (!isZero)
        bits = builder.apply(IntOp::Or, builder.bitcast(value, bits.getType()),
                             bits);
      operand.set(builder.bitcast(bits, value.getType()));
    }
  }

  /// Of equal numbers, which may be zeros of either sign, this takes `rhs`.
  Value chooseExtreme(Value lhs, Value rhs, bool greatest) {
    auto [low, high] = greatest ? std::pair(rhs, lhs) : std::pair(lhs, rhs);
    if (isNumber(rhs))
      return builder.select(compare(Predicate::OGE, low, high), rhs, lhs);
    Value wins = compare(Predicate::OLT, low, high);
    if (!isNumber(lhs))
      wins =
          builder.apply(IntOp::Or, wins, math::IsNaNOp::create(builder, lhs));
    return builder.select(wins, lhs, rhs);
  }

  Value nanIfNegative(Operation *function) {
    Value result = builder.clone(*function)->getResult(0);
    Value isNegative =
        compare(Predicate::OLT, function->getOperand(0), builder.real(0));
    return builder.select(isNegative, builder.real(NAN), result);
  }

  /// These hold even where the device's float controls are off.
  Value hasBitsOfNan(Value value) {
    Value size = builder.apply(
        IntOp::And, builder.bitcast(value, builder.getI32Type()), INT32_MAX);
    return builder.apply(IntOp::ULess, builder.integer(0x7F800000), size);
  }

  KernelBuilder builder;
  bool hidesComputed;
};

struct ApplyFloatControlsPass
    : impl::ApplyFloatControlsBase<ApplyFloatControlsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (!resolved && !(resolved = resolveTarget(target, getOperation())))
      return signalPassFailure();
    FloatControls controls(getOperation(),
                           resolved->machine.quirks.foldsZeroOperands);
    getOperation().walk([&](Operation *op) { controls.visit(op); });
  }

  std::optional<Target> resolved;
};

} // namespace
} // namespace weft
