#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Kernel/Passes.h"
#include "weft/Dialect/Program/Bindings.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Program/Status.h"
#include "weft/Target/Limits.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_ENFORCELIMITS
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

/// Once the driver has begun to cut loops short, each ends after one turn.
void appendLoopCheck(FuncOp function, unsigned statusBinding, int64_t fault) {
  KernelBuilder builder(function);
  Value last = builder.loop(
      2, builder.integer(0),
      [](Value step, const Values &) { return Values{step}; },
      NamedAttribute(kNoUnrollAttr, builder.getUnitAttr()))[0];
  builder.when(builder.apply(IntOp::Equal, last, 0),
               [&] { builder.report(statusBinding, builder.integer(fault)); });
  function.setChecksLoops(true);
}

/// Replaces `dispatch` by one that also binds the status word.
void addStatusResult(DispatchOp &dispatch) {
  OpBuilder builder(dispatch);
  SmallVector<Type> types(dispatch.getResultTypes());
  types.push_back(RankedTensorType::get({}, builder.getI32Type()));
  auto checked =
      DispatchOp::create(builder, dispatch.getLoc(), types,
                         dispatch->getOperands(), dispatch->getAttrs());
  status::addResult(dispatch->getParentOfType<func::FuncOp>(),
                    checked.getResults().back());
  dispatch.replaceAllUsesWith(checked.getResults().drop_back());
  std::exchange(dispatch, checked).erase();
}

void checkLoops(FuncOp function, MutableArrayRef<DispatchOp> dispatches,
                const Target &target) {
  int64_t fault = status::addFault(
      dispatches[0]->getParentOfType<func::FuncOp>(), function.getLoc(),
      ("'weft." + function.getOrigin() + "' takes more than the " +
       Twine(target.maxLoopTurns) + " loop turns after which the driver of '" +
       target.name + "' stops a thread: use a GPU or a newer driver")
          .str());
  appendLoopCheck(function, BindingLayout(dispatches[0]).count, fault);
  llvm::for_each(dispatches, addStatusResult);
}

LogicalResult checkInterface(FuncOp function, DispatchOp dispatch) {
  if (dispatch.getGroupsAttr() != function.getGridAttr())
    return dispatch.emitOpError("expects the grid of its kernel");
  BindingLayout layout(dispatch);
  for (BufferOp buffer : function.getOps<BufferOp>())
    if (buffer.getBinding() >= layout.count ||
        buffer.getReadOnly() != (buffer.getBinding() < layout.firstResult))
      return buffer.emitOpError("expects a read-only binding below ")
             << layout.firstResult << ", or a result's below " << layout.count;
  return success();
}

LogicalResult enforce(FuncOp function, MutableArrayRef<DispatchOp> dispatches,
                      const Target &target) {
  for (DispatchOp dispatch : dispatches)
    if (failed(checkInterface(function, dispatch)))
      return failure();
  if (target.maxLoopTurns && !function.getChecksLoops() &&
      countLoopTurns(function) > target.maxLoopTurns)
    checkLoops(function, dispatches, target);
  auto fits = [&](StringRef what, int64_t needed, int64_t limit) {
    return succeeded(checkLimit(function.getLoc(), function.getOrigin(), what,
                                needed, target, limit));
  };
  return success(fits("buffers", BindingLayout(dispatches[0]).count,
                      target.maxStorageBuffers) &&
                 fits("threads", function.getThreads(), target.maxThreads) &&
                 fits("bytes of shared memory", countSharedBytes(function),
                      target.maxSharedBytes));
}

/// A variant has the bindings of its kernel, and so no check of its own.
void dropUnfitVariants(FuncOp function, ArrayRef<DispatchOp> dispatches,
                       SymbolTable &symbols, const Target &target) {
  SmallVector<Attribute> kept;
  for (const DispatchOp::Variant &each :
       DispatchOp(dispatches[0]).listVariants()) {
    auto variant = symbols.lookup<FuncOp>(each.kernel.getAttr());
    if (!variant || (!function.getChecksLoops() &&
                     (!target.maxLoopTurns ||
                      countLoopTurns(variant) <= target.maxLoopTurns) &&
                     countSharedBytes(variant) <= target.maxSharedBytes))
      kept.push_back(each.toAttribute());
    else
      symbols.erase(variant);
  }
  for (DispatchOp dispatch : dispatches)
    dispatch.setVariantsAttr(
        kept.empty() ? nullptr : ArrayAttr::get(function.getContext(), kept));
}

struct EnforceLimitsPass : impl::EnforceLimitsBase<EnforceLimitsPass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Target> resolved = resolveTarget(target, getOperation());
    if (!resolved)
      return signalPassFailure();
    SymbolTable symbols(getOperation());
    llvm::MapVector<FuncOp, SmallVector<DispatchOp>> dispatches;
    for (auto program : getOperation().getOps<func::FuncOp>())
      for (DispatchOp dispatch : program.getOps<DispatchOp>())
        if (auto function = symbols.lookup<FuncOp>(dispatch.getKernel()))
          dispatches[function].push_back(dispatch);
    for (auto &[function, ofFunction] : dispatches) {
      if (failed(enforce(function, ofFunction, *resolved)))
        return signalPassFailure();
      dropUnfitVariants(function, ofFunction, symbols, *resolved);
    }
  }
};

} // namespace
} // namespace weft
