#include "Catalog.h"
#include "SharedPackings.h"
#include "weft/Analysis/Access.h"
#include "weft/Dialect/Element/Notes.h"
#include "weft/Dialect/Program/Arena.h"
#include "weft/Schedule/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_SCHEDULEKERNELS
#include "weft/Schedule/Passes.h.inc"

/// The factor by which a skeleton evaluates fewer terms than the root states.
static int64_t countSpared(KernelOp kernel) {
  ComputeOp root = kernel.getRoot();
  // A term is counted once, and not by each bin.
  if (isa_and_present<HistogramAttr>(kernel.getKindAttr()))
    return std::max<int64_t>(getTypicalShape(root).back(), 1);
  // A candidate meets each slot's choice, and not every other candidate.
  if (isa_and_present<ChoiceAttr>(kernel.getKindAttr()))
    return std::max<int64_t>(
        root.getSoleReduction().getBox().back().getTypical(), 1);
  return 1;
}

static int64_t countFlops(KernelOp kernel) {
  int64_t flops = 0;
  for (ComputeOp compute : kernel.getOps<ComputeOp>()) {
    int64_t reduced = countElements(compute);
    llvm::SmallBitVector swept = findSweptAxes(compute);
    for (unsigned axis : swept.set_bits())
      reduced /= getTypicalShape(compute)[axis];
    int64_t spared = compute == kernel.getRoot() ? countSpared(kernel) : 1;
    compute.walk([&](Operation *op) {
      if (!isa<WeftDialect>(op->getDialect()) && op->getNumOperands() > 0)
        flops += op->getParentOp() == compute
                     ? countElements(compute)
                     : countRepeats(op) * reduced / spared;
    });
  }
  return flops;
}

/// A tuned schedule counts only while it is a candidate, so a file from another
/// release or another device cannot make a kernel wrong.
static Attribute choose(ArrayRef<KernelOp> stages, const Listing &listing,
                        const SharedPackings &packings, const Target &target) {
  if (const std::string *tuned = target.tuning.findSchedule(listing.key))
    for (const Candidate &candidate : listing.candidates)
      if (llvm::to_string(candidate.schedule) == *tuned)
        return candidate.schedule;
  Candidates narrowed = packings.narrow(stages, listing.candidates);
  ArrayRef<Candidate> candidates =
      narrowed.empty() ? listing.candidates : narrowed;
  return candidates[llvm::mod(target.tuning.getScheduleRank(),
                              std::ssize(candidates))]
      .schedule;
}

/// A kernel with these stages, where the last of them stood.
static KernelOp nest(ArrayRef<KernelOp> stages) {
  Interface interface(stages);
  OpBuilder builder(stages.back());
  Location loc = stages.front()->getLoc();
  auto kernel = KernelOp::create(
      builder, loc, ValueRange(interface.results).getTypes(), interface.inputs,
      /*kind=*/Attribute(), /*schedule=*/Attribute());
  Block *body = builder.createBlock(&kernel.getRegion());
  IRMapping inside;
  for (Value input : interface.inputs)
    inside.map(input, body->addArgument(input.getType(), loc));
  for (StringRef reason : note::getRefusals(stages.front()))
    note::addRefusal(kernel, reason);
  for (KernelOp stage : stages) {
    stage->removeAttr(note::kRefusals);
    stage->moveBefore(body, body->end());
    for (OpOperand &operand : stage->getOpOperands())
      operand.set(inside.lookupOrDefault(operand.get()));
    note::moveFusions(stage, kernel);
  }
  for (auto [inner, outer] :
       llvm::zip_equal(interface.results, kernel.getResults()))
    inner.replaceUsesWithIf(outer, [&](OpOperand &use) {
      return use.getOwner()->getBlock() != body;
    });
  YieldOp::create(builder, loc, interface.results);
  return kernel;
}

static void schedule(ArrayRef<KernelOp> stages, const Listing &listing,
                     SharedPackings &packings, const Target &target) {
  Attribute chosen = choose(stages, listing, packings, target);
  packings.record(stages, chosen);
  int64_t flops = 0;
  for (KernelOp stage : stages)
    flops += countFlops(stage);
  SmallVector<SizedSchedule> others =
      chooseForOtherSizes(stages, listing.candidates, chosen, target);
  KernelOp kernel = stages.size() > 1 ? nest(stages) : stages[0];
  Builder builder(kernel);
  kernel.setScheduleAttr(chosen);
  SizedSchedule::attach(kernel, others);
  kernel->setAttr(note::kKey, builder.getStringAttr(listing.key));
  kernel->setAttr(note::kChoices,
                  builder.getI64IntegerAttr(std::ssize(listing.candidates)));
  kernel->setAttr(note::kFlops, builder.getI64IntegerAttr(flops));
}

/// Stages keep their first operands alive until their last results are written.
static bool fitBudget(func::FuncOp function,
                      ArrayRef<SmallVector<KernelOp>> runs) {
  auto budget = function->getAttrOfType<IntegerAttr>(kBudgetAttr);
  if (!budget || !function->hasAttr(kInOrderAttr))
    return true;
  auto operations = llvm::map_to_vector(runs, [](ArrayRef<KernelOp> run) {
    return llvm::to_vector_of<Operation *>(run);
  });
  return ArenaPlan::measureGreatest(
             findLifetimesInOrder(function, operations)) <= budget.getInt();
}

namespace {
struct ScheduleKernelsPass : impl::ScheduleKernelsBase<ScheduleKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Target> resolved = resolveTarget(target, getOperation());
    if (!resolved)
      return signalPassFailure();
    SmallVector<KernelOp> kernels;
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (!kernel.getSchedule() && kernel.getRoot())
        kernels.push_back(kernel);
    Catalog catalog(*resolved);
    SharedPackings packings(getOperation(), *resolved);
    if (stages) {
      SmallVector<SmallVector<KernelOp>> runs =
          chooseStages(kernels, catalog, *resolved);
      if (!fitBudget(getOperation(), runs))
        runs.clear();
      // Nesting one run changes the operands of others.
      auto listings = llvm::map_to_vector(
          runs, [&](ArrayRef<KernelOp> run) { return &catalog.list(run); });
      for (auto [run, listing] : llvm::zip_equal(runs, listings))
        schedule(run, *listing, packings, *resolved);
    }
    for (KernelOp kernel : kernels)
      if (kernel->getParentOp() == getOperation())
        schedule(kernel, catalog.list(kernel), packings, *resolved);
    packings.finish();
  }
};
} // namespace

} // namespace weft
