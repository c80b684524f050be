#include "FoldingCopier.h"
#include "Hoisting.h"
#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Kernel/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

#include <deque>
#include <numeric>

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_PIPELINELOOPS
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

/// The operation after which the registers of `fetch` are free for another: the
/// last product of fragments that it has joined, or else the barrier that
/// follows the last store of its values.
Operation *findRefillPoint(FetchOp fetch) {
  Operation *last = fetch;
  for (Operation *user : fetch->getUsers())
    if (isa<FragmentJoinOp>(user))
      for (Operation *product : user->getUsers())
        if (product = fetch->getBlock()->findAncestorOpInBlock(*product);
            last->isBeforeInBlock(product))
          last = product;
  if (last != fetch)
    return last;
  for (Operation *user : fetch->getUsers())
    if (Operation *store = fetch->getBlock()->findAncestorOpInBlock(*user);
        isa<StoreOp>(user) && last->isBeforeInBlock(store))
      last = store;
  if (last == fetch)
    return last;
  for (Operation *op = last; op && !isa<FetchOp>(op); op = op->getNextNode())
    if (isa<BarrierOp>(op))
      return op;
  return last;
}

/// A step is one fetch and what follows it, so an iteration may have several.
class Pipeliner {
public:
  Pipeliner(scf::ForOp loop, PipelineAttr pipeline)
      : builder(loop->getParentOfType<FuncOp>()), copier(builder), loop(loop),
        pipeline(pipeline), trips(getConstantIntValue(loop.getUpperBound())),
        fetches(loop.getOps<FetchOp>()),
        refillPoints(llvm::map_to_vector(fetches, findRefillPoint)),
        stepsPerTrip(std::ssize(fetches)),
        depth(std::min(pipeline.getDepth(), trips.value_or(1) * stepsPerTrip)) {
  }

  void run() {
    fill();
    builder.moveTo(loop);
    Operation *beforeSteps = getPrevious();
    Values carried = loop.getInitArgs();

    if (std::optional<int64_t> count = trips) {
      int64_t period = std::lcm(depth, stepsPerTrip);
      int64_t turns =
          (*count * stepsPerTrip - (pipeline.getPastEnd() ? 0 : depth)) /
          period;
      int64_t looped = turns > 1 ? turns * period / stepsPerTrip : 0;
      if (looped)
        carried = buildLoop(builder.integer(turns), turns,
                            period / stepsPerTrip, carried);
      for (int64_t trip : llvm::seq(looped, *count))
        carried = copyBody({Value(), trip}, carried);
    } else {
      auto bound = loop->getAttrOfType<IntegerAttr>(kMaxTripsAttr);
      carried = buildLoop(loop.getUpperBound(),
                          bound ? bound.getInt() : INT32_MAX, 1, carried);
    }

    placePrefetches(getNext(beforeSteps), getNext(lastRefill));
    loop->replaceAllUsesWith(carried);
    loop.erase();
  }

private:
  /// An iteration: `offset` after the new loop's, if there is a `base`.
  struct Trip {
    Value base;
    int64_t offset;
  };

  /// What was built last. Null stands for the start of the block.
  Operation *getPrevious() const {
    Block::iterator next = builder.getInsertionPoint();
    return next == builder.getBlock()->begin() ? nullptr : &*std::prev(next);
  }
  Operation *getNext(Operation *previous) const {
    return previous ? previous->getNextNode() : &builder.getBlock()->front();
  }

  Value getNumber(Trip trip) {
    return trip.base ? builder.apply(IntOp::Add, trip.base, trip.offset)
                     : builder.integer(trip.offset);
  }

  /// Copies what the loop's body computes for `value`, unless that is done.
  void copyOperand(Value value, IRMapping &copies) {
    Operation *source = value.getDefiningOp();
    if (copies.contains(value) || !source ||
        source->getBlock() != loop.getBody())
      return;
    for (Value operand : source->getOperands())
      copyOperand(operand, copies);
    copier.copy(*source, copies);
  }

  /// Issues the fetch of `step`, counted from the start of `trip`.
  void issue(Trip trip, int64_t step) {
    FetchOp fetch = fetches[step % stepsPerTrip];
    trip.offset += step / stepsPerTrip;
    if (!trip.base && trips && *trips <= trip.offset)
      return;
    IRMapping copies;
    copies.map(loop.getInductionVar(), getNumber(trip));
    visitUsedValuesDefinedAbove(fetch.getRegion(), [&](OpOperand *use) {
      copyOperand(use->get(), copies);
    });
    for (Operation &op : fetch.getBody()->without_terminator())
      copier.copy(op, copies);
    inFlight.push_back(getYielded(*fetch.getBody(), copies));
  }

  static Values getYielded(Block &block, const IRMapping &copies) {
    return llvm::map_to_vector(block.back().getOperands(), [&](Value value) {
      return copies.lookupOrDefault(value);
    });
  }

  /// Issues the first fetches.
  void fill() {
    builder.moveTo(loop);
    if (pipeline.getEarly()) {
      Operation *place = findFirstEffect(*loop->getBlock());
      SetVector<Value> needed;
      getUsedValuesDefinedAbove(loop.getRegion(), needed);
      Hoister hoister(place);
      for (Value value : needed)
        if (hoister.canMove(value))
          hoister.move(value);
      if (llvm::all_of(fetches,
                       [&](FetchOp fetch) { return isReady(fetch, hoister); }))
        builder.setInsertionPoint(place);
    }
    for (int64_t step : llvm::seq(depth))
      issue({Value(), 0}, step);
  }

  /// Whether all that `op` takes from outside the loop is early.
  bool isReady(Operation *op, const Hoister &hoister) {
    SetVector<Value> needed(llvm::from_range, op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), needed);
    return llvm::all_of(needed, [&](Value value) {
      if (value.getParentBlock() != loop.getBody())
        return hoister.isEarly(value);
      return !value.getDefiningOp() || isReady(value.getDefiningOp(), hoister);
    });
  }

  Values copyBody(Trip trip, const Values &carried) {
    IRMapping copies;
    copies.map(loop.getInductionVar(), getNumber(trip));
    copies.map(loop.getRegionIterArgs(), carried);
    int64_t step = 0;
    for (Operation &op : loop.getBody()->without_terminator()) {
      if (isa<FetchOp>(op)) {
        copies.map(op.getResults(), inFlight.front());
        inFlight.pop_front();
      } else {
        copier.copy(op, copies);
      }
      if (step < stepsPerTrip && &op == refillPoints[step]) {
        lastRefill = getPrevious();
        issue(trip, step++ + depth);
      }
    }
    return getYielded(*loop.getBody(), copies);
  }

  /// The new loop carries the values in flight too.
  Values gather(Values carried) const {
    for (const Values &fetched : inFlight)
      carried.append(fetched);
    return carried;
  }

  Values scatter(ValueRange all) {
    size_t next = loop.getNumResults();
    for (Values &fetched : inFlight)
      for (Value &value : fetched)
        value = all[next++];
    return all.take_front(loop.getNumResults());
  }

  Values buildLoop(Value turns, int64_t bound, int64_t tripsPerTurn,
                   const Values &initial) {
    Values results = builder.loop(
        turns, bound, gather(initial), [&](Value turn, const Values &all) {
          Values carried = scatter(all);
          Value base = builder.apply(IntOp::Mul, turn, tripsPerTurn);
          for (int64_t trip : llvm::seq(tripsPerTurn))
            carried = copyBody({base, trip}, carried);
          return gather(carried);
        });
    lastRefill = getPrevious();
    return scatter(results);
  }

  /// The last step fetches nothing, so it has registers to spare.
  void placePrefetches(Operation *firstStep, Operation *lastStep) {
    for (Operation *op = loop->getNextNode(); op && !op->hasAttr(kPipelineAttr);
         op = op->getNextNode()) {
      auto prefetch = dyn_cast<PrefetchOp>(op);
      if (!prefetch || !prefetch.getStep())
        continue;
      Hoister hoister(prefetch.getStep() == Step::First ? firstStep : lastStep);
      for (Value load : prefetch.getLoads())
        if (hoister.canMove(load.getDefiningOp()))
          hoister.move(load);
      prefetch.removeStepAttr();
    }
  }

  KernelBuilder builder;
  FoldingCopier copier;
  scf::ForOp loop;
  PipelineAttr pipeline;
  std::optional<int64_t> trips;
  SmallVector<FetchOp> fetches;
  SmallVector<Operation *> refillPoints;
  int64_t stepsPerTrip, depth;
  /// The values of the fetches that have been issued and not yet used.
  std::deque<Values> inFlight;
  Operation *lastRefill = nullptr;
};

/// Whether `op` needs nothing of the loop but the number of its iteration.
bool isIndependent(Operation *op, scf::ForOp loop,
                   DenseSet<Operation *> &visited) {
  if (!visited.insert(op).second)
    return true;
  SetVector<Value> needed(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), needed);
  return llvm::all_of(needed, [&](Value value) {
    if (value.getParentBlock() != loop.getBody())
      return true;
    Operation *source = value.getDefiningOp();
    return source
               ? source->getNumRegions() == 0 && isMemoryEffectFree(source) &&
                     isIndependent(source, loop, visited)
               : value == loop.getInductionVar();
  });
}

LogicalResult pipelineLoop(scf::ForOp loop, PipelineAttr pipeline) {
  std::optional<int64_t> trips = getConstantIntValue(loop.getUpperBound());
  bool isCounted =
      trips ? *trips > 0
            : pipeline.getPastEnd() &&
                  std::cmp_less_equal(pipeline.getDepth(),
                                      llvm::range_size(loop.getOps<FetchOp>()));
  if (!isCounted || !isZeroInteger(loop.getLowerBound()) ||
      !isOneInteger(loop.getStep()) || loop.getOps<FetchOp>().empty())
    return loop.emitOpError("can be pipelined only if it has a fetch, and "
                            "counts from 0 to a constant in steps of 1");
  DenseSet<Operation *> visited;
  for (FetchOp fetch : loop.getOps<FetchOp>())
    if (!isIndependent(fetch, loop, visited))
      return fetch.emitOpError("depends on an earlier step of its loop");
  Pipeliner(loop, pipeline).run();
  return success();
}

struct PipelineLoopsPass : impl::PipelineLoopsBase<PipelineLoopsPass> {
  void runOnOperation() override {
    SmallVector<std::pair<scf::ForOp, PipelineAttr>> loops;
    getOperation().walk([&](scf::ForOp loop) {
      if (auto pipeline = loop->getAttrOfType<PipelineAttr>(kPipelineAttr))
        loops.emplace_back(loop, pipeline);
    });
    for (auto [loop, pipeline] : loops)
      if (failed(pipelineLoop(loop, pipeline)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace weft
