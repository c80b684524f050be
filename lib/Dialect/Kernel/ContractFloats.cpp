#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Kernel/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_CONTRACTFLOATS
#include "weft/Dialect/Kernel/Passes.h.inc"

namespace {

template <typename Op>
bool mayContract(Op op) {
  return op && op.getType().isF32() &&
         bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::contract);
}

template <typename Sum>
void contract(KernelBuilder &builder, Sum sum) {
  auto lhs = sum.getLhs().template getDefiningOp<arith::MulFOp>();
  auto rhs = sum.getRhs().template getDefiningOp<arith::MulFOp>();
  if (!mayContract(sum) || (!mayContract(lhs) && !mayContract(rhs)))
    return;
  builder.moveTo(sum);
  auto withSign = [&](Value subtrahend) -> Value {
    if (std::is_same_v<Sum, arith::AddFOp>)
      return subtrahend;
    return arith::NegFOp::create(builder, subtrahend);
  };
  Value fused = mayContract(rhs)
                    ? math::FmaOp::create(builder, withSign(rhs.getLhs()),
                                          rhs.getRhs(), sum.getLhs())
                    : math::FmaOp::create(builder, lhs.getLhs(), lhs.getRhs(),
                                          withSign(sum.getRhs()));
  sum.replaceAllUsesWith(fused);
  sum.erase();
}

struct ContractFloatsPass : impl::ContractFloatsBase<ContractFloatsPass> {
  void runOnOperation() override {
    KernelBuilder builder(getOperation());
    getOperation().walk([&](Operation *op) {
      if (auto sum = dyn_cast<arith::AddFOp>(op))
        contract(builder, sum);
      else if (auto difference = dyn_cast<arith::SubFOp>(op))
        contract(builder, difference);
    });
  }
};

} // namespace
} // namespace weft
