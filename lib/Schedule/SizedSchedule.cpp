#include "Candidates.h"
#include "weft/Dialect/Weft/Counts.h"
#include "weft/Schedule/Packing.h"

#include <cmath>

using namespace mlir;

namespace weft {

SmallVector<SizedSchedule, 0> SizedSchedule::listOf(KernelOp kernel) {
  SmallVector<SizedSchedule, 0> schedules;
  if (auto all = kernel->getAttrOfType<ArrayAttr>(kAttr))
    for (size_t at = 0; at + 1 < all.size(); at += 2)
      if (auto threshold = dyn_cast<IntegerAttr>(all[at]))
        schedules.push_back({threshold.getInt(), all[at + 1]});
  return schedules;
}

void SizedSchedule::attach(KernelOp kernel, ArrayRef<SizedSchedule> schedules) {
  Builder builder(kernel);
  SmallVector<Attribute> all;
  for (auto [threshold, schedule] : schedules)
    all.append({builder.getI64IntegerAttr(threshold), schedule});
  if (all.empty())
    kernel->removeAttr(kAttr);
  else
    kernel->setAttr(kAttr, builder.getArrayAttr(all));
}

Extent SizedSchedule::countPoints(KernelOp kernel) {
  for (KernelOp stage : kernel.getBody()->getOps<KernelOp>())
    kernel = stage;
  return product(kernel.getRoot().getExtents());
}

Extent SizedSchedule::measureMisfit(const Extent &points) const {
  Extent excess = points - threshold;
  return (threshold < points.getTypical() ? excess : -excess).max(0);
}

/// Tells apart the schedules that pack any stage's weights differently.
static Sizes describePackings(ArrayRef<std::optional<Contraction>> contractions,
                              Attribute schedule, const Target &target) {
  auto staged = dyn_cast<StagesAttr>(schedule);
  Sizes numbers;
  for (auto [stage, contraction] : llvm::enumerate(contractions))
    if (contraction && contraction->getWeights())
      numbers.append(Packing(*contraction,
                             staged ? staged.getStages()[stage] : schedule,
                             target)
                         .describe());
  return numbers;
}

namespace {

/// The size that has about `factor` times the typical points.
class ScaledSize {
public:
  ScaledSize(const Extent &points, double factor) {
    points.collectDims(dims);
    each = std::pow(factor, 1 / real(std::ssize(dims)));
  }

  int64_t evaluate(const Extent &extent) const {
    return extent
        .substitute([&](const Dim &dim) -> Extent {
          double scale = llvm::is_contained(dims, dim) ? each : 1;
          int64_t steps =
              std::llround(real(dim.typical) * scale / real(dim.multiple));
          return std::clamp(steps * dim.multiple, dim.min, dim.max);
        })
        .getTypical();
  }

  double estimate(Cost cost, const Target &target) const {
    cost.groups = evaluate(cost.grid);
    return target.machine.getDispatchCycles() + cost.estimate(target);
  }

private:
  SmallVector<Dim> dims;
  double each;
};

} // namespace

SmallVector<SizedSchedule> chooseForOtherSizes(ArrayRef<KernelOp> stages,
                                               const Candidates &candidates,
                                               Attribute chosen,
                                               const Target &target) {
  // Another kernel takes time to compile and to load.
  constexpr double kLeastGain = 1.1;
  Extent points = SizedSchedule::countPoints(stages.back());
  if (points.isConstant() || dependsOnCounts(points) || candidates.size() < 2 ||
      target.machine.quirks.hidesNoLatency)
    return {};
  auto contractions = llvm::map_to_vector<0>(
      stages, [](KernelOp stage) { return Contraction::of(stage); });
  Sizes packings = describePackings(contractions, chosen, target);

  SmallVector<SizedSchedule> found;
  for (const auto &factors : {SmallVector{0.25}, SmallVector{4.0, 32.0}}) {
    const Candidate *current =
        &*llvm::find_if(candidates, [&](const Candidate &candidate) {
          return candidate.schedule == chosen;
        });
    double before = real(points.getTypical());
    for (double factor : factors) {
      ScaledSize size(points, factor);
      double here = real(size.evaluate(points));
      if (std::max(here, before) < 2 * std::min(here, before) || here < 1)
        break;
      const Candidate *best = current;
      double least = size.estimate(current->cost, target) / kLeastGain;
      for (const Candidate &candidate : candidates)
        if (double cycles = size.estimate(candidate.cost, target);
            cycles < least && describePackings(contractions, candidate.schedule,
                                               target) == packings)
          std::tie(best, least) = std::pair(&candidate, cycles);
      // Halfway between the two sizes, rounded away from the first.
      double middle = std::sqrt(here * before);
      if (std::exchange(current, best) != best)
        found.insert(found.begin(),
                     {std::llround(here < before ? std::floor(middle)
                                                 : std::ceil(middle)),
                      best->schedule});
      before = here;
    }
  }
  return found;
}

} // namespace weft
