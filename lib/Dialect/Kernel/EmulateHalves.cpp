#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Kernel/Passes.h"
#include "weft/Target/Target.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_EMULATEHALVES
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

Value roundToHalf(KernelBuilder &b, Value value) {
  Type f32 = b.getF32Type(), i32 = b.getI32Type();
  Value bits = b.bitcast(value, i32);
  // Adding 1.5 * 2^13 times the value's power of two pushes out the bits that
  // f16 lacks. Its exponents run from -14 to 15.
  Value exponent = b.apply(IntOp::And, bits, 0x7F800000);
  exponent = b.apply(IntOp::UMax, exponent, (127 - 14) << 23);
  exponent = b.apply(IntOp::UMin, exponent, (127 + 15) << 23);
  Value pusher =
      b.bitcast(b.apply(IntOp::Add, exponent, (13 << 23) | (1 << 22)), f32);
  Value rounded =
      arith::SubFOp::create(b, arith::AddFOp::create(b, value, pusher), pusher);
  // What passes f16's range overflows. Scaling up and down again would be
  // shorter, but drivers merge the scales of two such factors into zero.
  Value size = math::AbsFOp::create(b, rounded);
  Value fits = arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, size,
                                     b.real(0x1p16F));
  Value held = b.select(fits, rounded,
                        arith::MulFOp::create(b, rounded, b.real(0x1p112F)));
  // The subtraction loses the sign of a zero.
  Value sign = b.apply(IntOp::And, bits, INT32_MIN);
  return b.bitcast(b.apply(IntOp::Or, b.bitcast(held, i32), sign), f32);
}

struct EmulateHalvesPass : impl::EmulateHalvesBase<EmulateHalvesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (!resolved && !(resolved = resolveTarget(target, getOperation())))
      return signalPassFailure();
    bool roundsToNearest = resolved->has(feature::kFloat16) &&
                           resolved->has(feature::kRoundFloat16);
    KernelBuilder builder(getOperation());
    getOperation().walk([&](Operation *op) {
      if (auto round = dyn_cast<RoundToHalfOp>(op)) {
        builder.moveTo(round);
        round.replaceAllUsesWith(roundToHalf(builder, round.getValue()));
        round.erase();
      } else if (auto pack = dyn_cast<PackHalvesOp>(op);
                 pack && !roundsToNearest && !pack.getExact()) {
        builder.moveTo(pack);
        for (OpOperand &half : pack->getOpOperands())
          half.set(roundToHalf(builder, half.get()));
        pack.setExact(true);
      }
    });
  }

  std::optional<Target> resolved;
};

} // namespace
} // namespace weft
