#include "Strip.h"
#include "weft/Analysis/Access.h"
#include "weft/Dialect/Program/Arena.h"
#include "weft/Dialect/Program/Bindings.h"
#include "weft/Format/Container.h"
#include "weft/Strips/Passes.h"
#include "weft/Support/Numbers.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_CUTSTRIPS
#include "weft/Strips/Passes.h.inc"

using namespace strips;

namespace {

constexpr int64_t kMebibyte = 1 << 20;
/// Whatever the budget, strips that a binding calls for aim to fill only so
/// many bindings, and the arena leaves others some of the device's memory.
constexpr double kBindingsAlive = 4, kShareOfDevice = 0.75;

int64_t measureArena(func::FuncOp function) {
  return ArenaPlan::measureGreatest(findLifetimesInOrder(function, {}));
}

/// A tensor that exceeds a binding, among a kernel's operands and results.
Value findOversized(Operation *op, const Target &target) {
  if (isa<KernelOp>(op))
    for (Value tensor :
         llvm::concat<Value>(op->getOperands(), op->getResults()))
      if (exceedsBinding(tensor, target))
        return tensor;
  return {};
}

Operation *findOversizedKernel(func::FuncOp function, const Target &target) {
  for (Operation &op : function.getOps())
    if (findOversized(&op, target))
      return &op;
  return nullptr;
}

/// Weights that kernels unpack then do not all lie in the arena at once.
void delayUnpacking(func::FuncOp function) {
  for (KernelOp kernel : llvm::to_vector(function.getOps<KernelOp>())) {
    if (!llvm::all_of(kernel.getInputs(), isConstantTensor) ||
        countBytes(kernel.getResult(0)) < kMebibyte || kernel->use_empty())
      continue;
    kernel->moveBefore(
        *llvm::min_element(kernel->getUsers(), [](Operation *a, Operation *b) {
          return a->isBeforeInBlock(b);
        }));
  }
}

StringRef findName(Operation *op) {
  StringRef name = op->getName().stripDialect();
  op->walk([&](ComputeOp compute) {
    if (name == "kernel" && compute.getPlacement() && compute.getOrigin())
      name = compute.getOrigin()->split(' ').first;
  });
  return name;
}

InFlightDiagnostic refuse(Operation *op) {
  return std::move(emitError(op->getLoc())
                   << "'weft." << findName(op) << "' needs ");
}

class Cutter {
public:
  Cutter(func::FuncOp function, const Target &target, int64_t memory)
      : function(function), target(target), isGiven(memory > 0),
        budget(isGiven ? memory : findDefaultBudget()),
        aim(real(budget) * (isGiven ? 1 : kShareOfDevice)) {}

  LogicalResult run() {
    bool isOversized = findOversizedKernel(function, target);
    bool isTight = budget < INT64_MAX && mayExceed(aim);
    Builder builder(function);
    if (isGiven || isTight)
      function->setAttr(kBudgetAttr, builder.getI64IntegerAttr(budget));
    if (!isOversized && !isTight)
      return success();
    function->setAttr(kInOrderAttr, builder.getUnitAttr());
    delayUnpacking(function);
    if (isOversized)
      aim = std::min(aim, kBindingsAlive * real(target.getAddressableBytes()));
    else if (real(measureArena(function)) <= aim)
      return success();
    return cutUntilItFits();
  }

private:
  /// What the inputs, the outputs and the weights leave. Sizes that vary are
  /// the runtime's to check.
  int64_t findDefaultBudget() {
    if (!target.memoryBytes)
      return INT64_MAX;
    int64_t left = target.memoryBytes;
    auto take = [&](TypeRange types) {
      for (Type type : types)
        left -= getBufferBytes(type).getTypical();
    };
    take(function.getArgumentTypes());
    take(function.getResultTypes());
    for (Operation &op : function.getOps()) {
      if (op.hasTrait<OpTrait::ConstantLike>())
        take(op.getResultTypes());
      for (Type type : op.getResultTypes())
        if (!getBufferBytes(type).isConstant())
          return INT64_MAX;
    }
    // Those may lie in the host's memory instead.
    return std::max(left, target.memoryBytes / 4);
  }

  /// Whether the arena could, if its tensors shared no bytes.
  bool mayExceed(double bytes) {
    for (const Lifetime &lifetime : findLifetimesInOrder(function, {}))
      bytes -= real(lifetime.bytes.getBounds().max) + format::kBindingAlignment;
    return bytes < 0;
  }

  /// Plans are estimates, so each is tried on a copy.
  LogicalResult cutUntilItFits() {
    constexpr double kLeastStep = 0.95, kSlack = 1.25;
    std::optional<double> least;
    for (;;) {
      OwningOpRef<func::FuncOp> copy = function.clone();
      ChainPlanner planner(*copy, target, /*atGreatest=*/isGiven);
      std::optional<std::vector<Chain>> chains = planner.plan(aim);
      if (!chains) {
        least = planner.findLeastAim();
        if (!least)
          return refuseOversized(planner.findObstacle(INFINITY));
        aim = std::clamp(real(budget), *least, *least * kSlack);
        chains = planner.plan(aim);
      }
      // From the last, so that each still has the operands that were planned.
      for (const Chain &chain : llvm::reverse(*chains))
        cutChain(chain, target);
      if (Operation *kernel = findOversizedKernel(*copy, target))
        return refuseOversized(kernel);
      int64_t bytes = budget < INT64_MAX ? measureArena(*copy) : 0;
      bool isStuck = bytes > budget && least && aim <= *least;
      if (isStuck)
        noteObstacle();
      // A given budget is checked against the planned program, whose size is
      // exact.
      if (isStuck && !isGiven)
        return refuseBudget(function, bytes, budget, isGiven);
      if (bytes <= budget || isStuck) {
        adopt(*copy);
        return success();
      }
      aim = std::max(aim * std::min(real(budget) / real(bytes), kLeastStep),
                     least.value_or(0));
    }
  }

  void adopt(func::FuncOp copy) {
    function.getBody().takeBody(copy.getBody());
    for (Operation &op : llvm::make_early_inc_range(function.getOps()))
      if (op.hasTrait<OpTrait::ConstantLike>() && op.use_empty())
        op.erase();
    function.setResAttrsAttr(copy.getResAttrsAttr());
    function.setFunctionType(
        FunctionType::get(function.getContext(), function.getArgumentTypes(),
                          function.front().getTerminator()->getOperandTypes()));
  }

  LogicalResult refuseOversized(Operation *kernel) {
    Value tensor = findOversized(kernel, target);
    return refuse(kernel)
           << getBufferBytes(tensor.getType()).getBounds().min
           << " bytes in one buffer, but target '" << target.name << "' allows "
           << target.getAddressableBytes()
           << ", and it cannot run in strips: process the input in parts, or "
              "give it a fixed shape if it has none";
  }

  void noteObstacle() {
    Operation *op = ChainPlanner(function, target, /*atGreatest=*/isGiven)
                        .findObstacle(real(budget));
    function->setAttr(
        kObstacleAttr,
        NameLoc::get(StringAttr::get(op->getContext(), findName(op)),
                     op->getLoc()));
  }

  func::FuncOp function;
  const Target &target;
  bool isGiven;
  int64_t budget;
  double aim;
};

struct CutStripsPass : impl::CutStripsBase<CutStripsPass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Target> resolved = resolveTarget(target, getOperation());
    if (!resolved || !getOperation().getBody().hasOneBlock() ||
        failed(Cutter(getOperation(), *resolved, memory).run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace weft
