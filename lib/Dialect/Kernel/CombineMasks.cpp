#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Kernel/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_COMBINEMASKS
#include "weft/Dialect/Kernel/Passes.h.inc"

namespace {

/// For each value that is zero or one positive constant, that constant.
class MaskLevels {
public:
  void visit(arith::SelectOp choice) {
    int64_t level = find(choice.getTrueValue());
    if (level && (level == find(choice.getFalseValue()) ||
                  getConstant(choice.getFalseValue()) == 0))
      levels[choice] = level;
  }

  void combine(KernelBuilder &builder, Operation *extreme, IntOp bitwise) {
    Value lhs = extreme->getOperand(0), rhs = extreme->getOperand(1);
    int64_t level = levels.lookup(lhs);
    if (!level || level != levels.lookup(rhs))
      return;
    builder.moveTo(extreme);
    Value mask = builder.apply(bitwise, lhs, rhs);
    levels[mask] = level;
    extreme->getResult(0).replaceAllUsesWith(mask);
    extreme->erase();
  }

private:
  static std::optional<int64_t> getConstant(Value value) {
    auto literal = value.getDefiningOp<arith::ConstantIntOp>();
    return literal ? std::optional(literal.value()) : std::nullopt;
  }

  int64_t find(Value value) const {
    return std::max(getConstant(value).value_or(0), levels.lookup(value));
  }

  DenseMap<Value, int64_t> levels;
};

struct CombineMasksPass : impl::CombineMasksBase<CombineMasksPass> {
  void runOnOperation() override {
    KernelBuilder builder(getOperation());
    MaskLevels levels;
    getOperation().walk([&](Operation *op) {
      if (auto choice = dyn_cast<arith::SelectOp>(op))
        levels.visit(choice);
      else if (isa<arith::MinSIOp>(op))
        levels.combine(builder, op, IntOp::And);
      else if (isa<arith::MaxSIOp>(op))
        levels.combine(builder, op, IntOp::Or);
    });
  }
};

} // namespace
} // namespace weft
