#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Kernel/Passes.h"
#include "weft/Target/Target.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_EMULATENARROWSTORES
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

bool isNative(StoreOp store, const Target &target) {
  int64_t bytes = countBytes(store.getValue().getType());
  return bytes >= kWordBytes ||
         (store.getMemory().getDefiningOp<BufferOp>() &&
          target.has(bytes == 1 ? feature::kStorage8 : feature::kStorage16));
}

void emulate(KernelBuilder &builder, StoreOp store, Value word) {
  builder.moveTo(store);
  int64_t bits = store.getValue().getType().getIntOrFloatBitWidth();
  int64_t perWord = 32 / bits, ones = (1 << bits) - 1;
  Value index = builder.apply(IntOp::ShiftRight, store.getIndex(),
                              llvm::Log2_64(perWord));
  Value shift = builder.apply(
      IntOp::Mul, builder.apply(IntOp::And, store.getIndex(), perWord - 1),
      bits);
  Value mask = builder.apply(IntOp::ShiftLeft, builder.integer(ones), shift);
  Value field = builder.apply(IntOp::And, word, ones);
  builder.atomic(AtomicKind::And, store.getMemory(), index,
                 builder.apply(IntOp::Xor, mask, -1));
  builder.atomic(AtomicKind::Or, store.getMemory(), index,
                 builder.apply(IntOp::ShiftLeft, field, shift));
  store.erase();
}

struct EmulateNarrowStoresPass
    : impl::EmulateNarrowStoresBase<EmulateNarrowStoresPass> {
  using Base::Base;

  void runOnOperation() override {
    if (!resolved && !(resolved = resolveTarget(target, getOperation())))
      return signalPassFailure();
    KernelBuilder builder(getOperation());
    getOperation().walk([&](StoreOp store) {
      if (isNative(store, *resolved))
        return;
      auto narrowing = store.getValue().getDefiningOp<arith::TruncIOp>();
      if (narrowing && narrowing.getIn().getType().isInteger(32))
        return emulate(builder, store, narrowing.getIn());
      store.emitOpError("expects the low bits of an i32");
      signalPassFailure();
    });
  }

  std::optional<Target> resolved;
};

} // namespace
} // namespace weft
