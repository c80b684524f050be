#include "Candidates.h"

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
                  machine.barrierLatency};
}

Candidates listAttentionTiles(KernelOp kernel, const Target &target) {
  if (!isa_and_nonnull<AttentionAttr>(kernel.getKindAttr()) ||
      !Attention::suits(target))
    return {};
  Attention attention = Attention::of(kernel);
  Domain whole(kernel);
  Legality legality(whole, target);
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
