#include "Candidates.h"
#include "weft/Schedule/Lanes.h"

using namespace mlir;

namespace weft {

static Cost estimate(const AttentionTiling &tiling, AttentionTilesAttr schedule,
                     const MachineModel &machine) {
  // What the kernel's code does, as fitted. A score's instructions stand for
  // its products and its trips through shared memory too.
  constexpr double kScoreInstructions = 38.4, kBytesPerVector = 32;
  constexpr double kLoadsPerStep = 3, kLoadsPerVector = 0.2;
  constexpr double kInstructionsPerKey = 8.75, kBarriersPerPart = 2;
  constexpr int64_t kBaseRegisters = 96;
  int64_t keys = schedule.getKeys(),
          vectors = tiling.keys.getVectors() + tiling.values.getVectors();
  double work = real(tiling.scores.lines * keys) *
                    (kScoreInstructions / machine.instructionsPerCycle) +
                real(vectors) * (kBytesPerVector / machine.cacheBytesPerCycle);
  double stepLatency = kLoadsPerStep * machine.loadLatency;
  double wait =
      stepLatency +
      real(keys) * kInstructionsPerKey * machine.instructionLatency +
      real(vectors / tiling.threads) * (kLoadsPerVector * machine.loadLatency);
  return {getTypical(tiling.groups).front(),
          tiling.threads,
          kBaseRegisters + keys / 2 + 4 * vectors / tiling.threads,
          tiling.sharedVectors * 16,
          real(tiling.steps.getTypical()) * work,
          real(tiling.steps.getTypical()) * wait + stepLatency +
              real(schedule.getParts()) * kBarriersPerPart *
                  machine.barrierLatency,
          tiling.groups};
}

static Cost estimate(const AttentionLaneTiling &tiling,
                     AttentionLanesAttr schedule, const Target &target) {
  // As fitted. Products overlap with the rest, and so count for less.
  constexpr double kProductShare = 0.24, kScoreInstructions = 8.9;
  constexpr double kSharedShare = 0.88, kDirectShare = 0.48, kCacheShare = 0.1;
  constexpr double kLoadsPerStep = 1.2, kFetchInstructions = 5.6;
  constexpr double kExposedInstructions = 13, kMergeInstructions = 12;
  // For a thread in each step, and for each of its sums in a step and at the
  // end.
  constexpr double kStepInstructions = 120, kSumInstructions = 5.4;
  // No other group's products hide the softmax of one that is alone in its
  // unit.
  constexpr double kAlone = 1.2;
  constexpr int64_t kBaseRegisters = 40;
  const MachineModel &machine = target.machine;
  int64_t queries = schedule.getQueries(), keys = schedule.getKeys();
  int64_t head = tiling.depth + tiling.columns, lanes = target.subgroupSize;
  // Two halves share a register.
  int64_t fetched = schedule.getDirect()
                        ? keys * head / 2 / lanes
                        : ceilDiv(tiling.block * head / 2, tiling.threads);
  int64_t held = queries * (tiling.depth / 2 + tiling.columns + keys) / lanes;
  double readers = real(tiling.rows / queries);
  double bytes = real(2 * tiling.block * head);
  double work = real(tiling.rows * tiling.block) *
                    (real(head) * kProductShare / machine.matrixFmasPerCycle +
                     kScoreInstructions / machine.instructionsPerCycle) +
                bytes * kCacheShare / machine.cacheBytesPerCycle +
                bytes / machine.sharedBytesPerCycle *
                    (schedule.getDirect() ? kDirectShare * readers
                                          : kSharedShare * (1 + readers));
  double wait = kLoadsPerStep * machine.loadLatency +
                (real(queries * keys) / real(lanes) * kExposedInstructions +
                 real(fetched) * kFetchInstructions) *
                    machine.instructionLatency;
  double results = real(queries * tiling.columns) / real(lanes);
  double steps = real(tiling.steps.getTypical());
  double instructions =
      steps * kStepInstructions + (steps + 1) * results * kSumInstructions;
  Cost cost{getTypical(tiling.groups).front(),
            tiling.threads,
            kBaseRegisters + fetched + held,
            tiling.sharedVectors * 16,
            steps * work + instructions * real(tiling.threads) /
                               machine.instructionsPerCycle,
            steps * wait + machine.loadLatency +
                std::log2(real(schedule.getParts())) * results *
                    kMergeInstructions * machine.instructionLatency,
            tiling.groups};
  if (cost.countResident(target) == 1)
    cost.work *= kAlone;
  return cost;
}

static Candidates listInRegisters(const Attention &attention,
                                  const Legality &legality,
                                  const Target &target) {
  const MatrixShape &shape = *target.findMatrixShape("f16", "f32");
  const MachineModel &machine = target.machine;
  Candidates candidates;
  for (int64_t subgroups : {1, 2, 4, 6, 8})
    for (int64_t parts = 1; subgroups % parts == 0; parts *= 2)
      for (int64_t queries : {1, 2})
        for (int64_t keys : {1, 2, 3, 4})
          for (bool direct : {false, true}) {
            auto schedule = AttentionLanesAttr::get(
                attention.output.compute.getContext(), subgroups,
                queries * shape.m, keys * shape.n, parts, direct);
            AttentionLaneTiling tiling(attention, schedule, target);
            Cost cost = estimate(tiling, schedule, target);
            if (candidates.empty() ||
                (queries * keys <= machine.unrollLimit &&
                 legality.allows(schedule) &&
                 cost.registers <=
                     std::min(machine.registersPerThread,
                              machine.registersPerUnit / tiling.threads) &&
                 cost.sharedBytes <= target.maxSharedBytes))
              candidates.push_back({schedule, cost});
          }
  return candidates;
}

Candidates listAttentionTiles(KernelOp kernel, const Target &target) {
  if (!isa_and_nonnull<AttentionAttr>(kernel.getKindAttr()) ||
      !Attention::suits(target))
    return {};
  Attention attention = Attention::of(kernel);
  Domain whole(kernel);
  Legality legality(whole, target);
  if (LaneLayouts::suitAttention(target))
    return listInRegisters(attention, legality, target);
  const MatrixShape &shape = *target.findMatrixShape("f16", "f32");
  MLIRContext *context = kernel.getContext();
  auto fragment = DenseI64ArrayAttr::get(context, {shape.m, shape.n, shape.k});
  Candidates candidates;
  for (int64_t subgroups : {1, 2, 4, 5, 6, 7, 8})
    for (int64_t parts = 1; subgroups % parts == 0; parts *= 2)
      for (int64_t fragments : {1, 2, 3, 4}) {
        auto schedule = AttentionTilesAttr::get(context, fragment, subgroups,
                                                fragments * shape.n, parts);
        AttentionTiling tiling(attention, schedule, target);
        if (candidates.empty() ||
            (fragments <= target.machine.unrollLimit &&
             legality.allows(schedule) &&
             tiling.sharedVectors * 16 <= target.maxSharedBytes))
          candidates.push_back(
              {schedule, estimate(tiling, schedule, target.machine)});
      }
  return candidates;
}

} // namespace weft
