#include "Chains.h"
#include "weft/Analysis/Access.h"
#include "weft/Analysis/Contraction.h"
#include "weft/Dialect/Program/Arena.h"
#include "weft/Dialect/Program/Bindings.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Support/Numbers.h"

#include "llvm/ADT/MapVector.h"

#include <cmath>

using namespace mlir;

namespace weft::strips {

// These bound the search, and the program's length.
constexpr size_t kMaxChainKernels = 64;
constexpr double kMaxChainDispatches = 4096;

static double estimateMoving(double bytes, const MachineModel &machine) {
  return bytes / machine.memoryBytesPerCycle / real(machine.computeUnits);
}

static double estimateCycles(KernelOp kernel, const Target &target) {
  const MachineModel &machine = target.machine;
  double instructions = 0, bytes = 0;
  for (ComputeOp compute : kernel.getOps<ComputeOp>())
    if (compute.getPlacement())
      instructions +=
          real(countElements(compute)) * real(estimateArithmetic(compute));
  for (Value tensor :
       llvm::concat<Value>(kernel.getOperands(), kernel.getResults()))
    bytes += real(countBytes(tensor));
  std::optional<Contraction> contraction = Contraction::of(kernel);
  double rate = contraction && contraction->findMatrixShape(target)
                    ? machine.matrixFmasPerCycle
                    : machine.instructionsPerCycle;
  return std::hypot(instructions / rate / real(machine.computeUnits),
                    estimateMoving(bytes, machine));
}

/// Tiles are long on inner axes, and a strip of one ends halfway through a
/// tile.
static double estimateRaggedShare(const KernelCut &cut) {
  constexpr double kHalfTile = 16;
  Sizes shape = getTypicalShape(cut.kernel.getRoot());
  return product(ArrayRef(shape).take_front(cut.axis)) > 1
             ? kHalfTile / real(cut.extent)
             : 0;
}

/// A chain that grows from its last kernel toward its first.
class ChainPlanner::Draft {
public:
  Draft(const ChainPlanner &planner, size_t last, const KernelCut &cut)
      : planner(planner), machine(planner.target.machine),
        last(static_cast<int64_t>(last)), first(this->last + 1), lastCut(cut) {}

  /// False if the kernel before cannot join.
  bool grow() {
    if (first == 0 || cuts.size() == kMaxChainKernels)
      return false;
    const Step &step = planner.steps[--first];
    const KernelCut *cut = first == last ? &lastCut : chooseCut(step);
    if (!cut)
      return false;
    double halo = 0;
    for (Value result : step.op->getResults())
      if (const auto *use = uses.find(result); use != uses.end())
        halo = std::max(halo, use->second.halo);
    for (auto [result, axis] :
         llvm::zip_equal(step.op->getResults(), cut->resultAxes))
      addUse(result, {axis, halo});
    for (auto [operand, need] :
         llvm::zip_equal(step.op->getOperands(), cut->needs))
      addUse(operand, {need.axis, halo + need.halo});
    cuts.push_back(cut);
    cycles += step.cycles;
    cyclesPerStrip += step.cycles * (halo + estimateRaggedShare(*cut)) +
                      machine.getDispatchCycles();
    return true;
  }

  /// The fewest with which all fits, or zero.
  double countStrips(double aim) const {
    // What is alive at each step: bytes that the strips divide, and others.
    std::vector<double> divided(cuts.size()), fixed(cuts.size());
    double strips = 1;
    aim -= planner.steps[first].aliveBytes;
    for (const auto &[value, use] : uses) {
      const Tensor &tensor = planner.tensors.at(value);
      if (tensor.exceedsBinding) {
        double share =
            real(getSliceLimit(value, planner.target)) / tensor.bytes;
        if (!use.axis || share <= use.halo ||
            !getBufferBytes(value.getType()).isConstant())
          return 0;
        strips = std::max(strips, 1 / (share - use.halo));
      }
      if (tensor.isInArena && tensor.first >= first && tensor.last > last)
        aim -= tensor.bytes;
      if (!use.axis || isConstantTensor(value))
        continue;
      for (int64_t step = use.first; step <= use.last; ++step) {
        divided[step - first] += tensor.bytes;
        fixed[step - first] += tensor.bytes * use.halo;
      }
    }
    for (auto [bytes, halos] : llvm::zip_equal(divided, fixed)) {
      if (halos >= aim)
        return 0;
      strips = std::max(strips, bytes / (aim - halos));
    }
    return strips <= real(lastCut.extent / lastCut.granule) &&
                   strips * real(std::ssize(cuts)) <= kMaxChainDispatches
               ? strips
               : 0;
  }

  double estimate(int64_t strips) const {
    double total = cycles + real(strips) * cyclesPerStrip;
    for (const auto &[value, use] : uses)
      if (const Tensor &tensor = planner.tensors.at(value);
          use.axis && !isConstantTensor(value) &&
          (tensor.first < first || tensor.last > last))
        total += estimateCopies(value, *use.axis, strips);
    return total;
  }

  Chain finish(double aim) const {
    Chain chain;
    chain.cuts.assign(cuts.rbegin(), cuts.rend());
    chain.strips = countStrips(aim);
    for (const auto &[value, use] : uses)
      if (use.axis)
        chain.axes[value] = *use.axis;
    return chain;
  }

private:
  /// Of a tensor, by the chain's steps from `first` to `last`.
  struct Use : KernelCut::Need {
    int64_t first, last;
  };

  void addUse(Value value, KernelCut::Need need) {
    Use &use = uses.insert({value, {need, first, first}}).first->second;
    if (use.axis != need.axis)
      use.axis.reset();
    use.halo = std::max(use.halo, need.halo);
    use.first = first;
  }

  /// Its results must be cut as they are read. A kernel whose results leave the
  /// chain had best cut its operands as the others do.
  const KernelCut *chooseCut(const Step &step) const {
    const KernelCut *best = nullptr;
    int64_t bestScore = -1;
    for (const KernelCut &cut : step.cuts) {
      auto isCutAlong = [&](Value value, std::optional<size_t> axis) {
        const auto *use = uses.find(value);
        return use == uses.end() || use->second.axis == axis;
      };
      int64_t score = cut.extent == lastCut.extent ? 1 : 0;
      for (auto [operand, need] :
           llvm::zip_equal(step.op->getOperands(), cut.needs))
        score += isCutAlong(operand, need.axis) ? 2 : 0;
      if (score > bestScore &&
          llvm::all_of(step.op->getResults(), [&](OpResult result) {
            return isCutAlong(result, cut.resultAxes[result.getResultNumber()]);
          }))
        std::tie(best, bestScore) = std::pair(&cut, score);
    }
    return best;
  }

  /// A contiguous slice is mostly bound where it lies. Short runs waste most of
  /// their cache lines.
  double estimateCopies(Value value, size_t axis, int64_t strips) const {
    Sizes shape = getTypicalShape(value);
    double bytes = real(countBytes(value)),
           runs = real(product(ArrayRef(shape).take_front(axis)) * strips);
    if (runs == real(strips))
      return 0;
    return real(strips) * machine.getDispatchCycles() +
           estimateMoving(2 * bytes + runs * real(machine.cacheLineBytes),
                          machine);
  }

  const ChainPlanner &planner;
  const MachineModel &machine;
  int64_t last, first;
  const KernelCut &lastCut;
  SmallVector<const KernelCut *> cuts;
  llvm::MapVector<Value, Use> uses;
  double cycles = 0, cyclesPerStrip = 0;
};

ChainPlanner::ChainPlanner(func::FuncOp function, const Target &target,
                           bool atGreatest)
    : target(target) {
  auto describe = [&](Value value) -> Tensor & {
    Bounds bytes = getBufferBytes(value.getType()).getBounds();
    return tensors
        .try_emplace(value, Tensor{real(atGreatest ? bytes.max : bytes.min),
                                   false, exceedsBinding(value, target)})
        .first->second;
  };
  for (Operation &op : function.front().without_terminator()) {
    if (op.hasTrait<OpTrait::ConstantLike>())
      continue;
    int64_t now = std::ssize(steps);
    Step &step = steps.emplace_back(&op);
    for (Value operand : op.getOperands())
      describe(operand).last = now;
    for (Value result : op.getResults())
      describe(result).first = now;
    auto kernel = dyn_cast<KernelOp>(op);
    if (!kernel || !kernel.getRoot())
      continue;
    step.cuts = KernelCut::listFor(kernel);
    step.cycles = estimateCycles(kernel, target);
    step.exceedsBinding = llvm::any_of(
        llvm::concat<Value>(op.getOperands(), op.getResults()),
        [&](Value value) { return describe(value).exceedsBinding; });
  }
  for (Value result : function.front().getTerminator()->getOperands())
    describe(result).last = std::ssize(steps);
  // Its times count from one.
  for (const Lifetime &lifetime : findLifetimesInOrder(function, {})) {
    Tensor &tensor = describe(lifetime.tensor);
    tensor.isInArena = true;
    steps[lifetime.first - 1].writtenBytes += tensor.bytes;
    for (size_t step = lifetime.first; step < lifetime.last; ++step)
      steps[step].aliveBytes += tensor.bytes;
  }
}

std::vector<ChainPlanner::Prefix> ChainPlanner::solve(double aim) const {
  std::vector<Prefix> best(steps.size() + 1);
  best[0].cycles = 0;
  for (auto [last, step] : llvm::enumerate(steps)) {
    Prefix &found = best[last + 1];
    if (!step.exceedsBinding && step.aliveBytes + step.writtenBytes <= aim)
      found.cycles = best[last].cycles + step.cycles;
    for (const KernelCut &cut : step.cuts) {
      Draft draft(*this, last, cut);
      for (size_t length = 1; draft.grow(); ++length) {
        double before = best[last + 1 - length].cycles;
        auto strips = static_cast<int64_t>(
            std::ceil(before < found.cycles ? draft.countStrips(aim) : 0));
        if (double cycles = strips ? before + draft.estimate(strips) : INFINITY;
            cycles < found.cycles)
          found = {cycles, length, &cut};
      }
    }
  }
  return best;
}

std::optional<std::vector<Chain>> ChainPlanner::plan(double aim) const {
  std::vector<Prefix> best = solve(aim);
  if (std::isinf(best.back().cycles))
    return std::nullopt;
  std::vector<Chain> chains;
  for (size_t end = steps.size(); end > 0;
       end -= std::max<size_t>(best[end].length, 1)) {
    if (!best[end].length)
      continue;
    Draft draft(*this, end - 1, *best[end].lastCut);
    for (size_t length = 0; length < best[end].length; ++length)
      draft.grow();
    chains.insert(chains.begin(), draft.finish(aim));
  }
  return chains;
}

std::optional<double> ChainPlanner::findLeastAim() const {
  constexpr double kPrecision = 1.02;
  double low = 1, high = 0x1p62;
  if (std::isinf(solve(high).back().cycles))
    return std::nullopt;
  while (high > low * kPrecision) {
    double middle = std::sqrt(low * high);
    (std::isinf(solve(middle).back().cycles) ? low : high) = middle;
  }
  return high;
}

Operation *ChainPlanner::findObstacle(double aim) const {
  std::vector<Prefix> best = solve(aim);
  while (std::isinf(best.back().cycles))
    best.pop_back();
  return steps[std::min(best.size(), steps.size()) - 1].op;
}

} // namespace weft::strips
