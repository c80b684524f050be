#include "Candidates.h"

using namespace mlir;

namespace weft {

static Cost estimate(const AttentionTiling &tiling,
                     AttentionTilesAttr schedule) {
  // Cycles of work for each score and each vector of keys or values.
  constexpr double kCyclesPerScore = 0.3, kCyclesPerVector = 0.8;
  // Cycles of waiting for each step, key of a subgroup, vector of a thread and
  // part.
  constexpr double kStepLatency = 900, kKeyLatency = 35, kVectorLatency = 60,
                   kPartLatency = 200;
  int64_t keys = schedule.getKeys(),
          vectors = tiling.keys.getVectors() + tiling.values.getVectors();
  double work = real(tiling.scores.lines * keys) * kCyclesPerScore +
                real(vectors) * kCyclesPerVector;
  double wait = kStepLatency + real(keys) * kKeyLatency +
                real(vectors / tiling.threads) * kVectorLatency;
  return {tiling.groups,
          tiling.threads,
          96 + keys / 2 + 4 * vectors / tiling.threads,
          tiling.sharedVectors * 16,
          real(tiling.steps) * work,
          real(tiling.steps) * wait + kStepLatency +
              real(schedule.getParts()) * kPartLatency};
}

Candidates listAttentionTiles(KernelOp kernel, const Target &target) {
  std::optional<Attention> attention =
      Attention::match(kernel.getRoot(), target);
  if (!attention)
    return {};
  const MatrixShape &shape = *target.findMatrixShape("f16", "f32");
  MLIRContext *context = kernel.getContext();
  auto fragment = DenseI64ArrayAttr::get(context, {shape.m, shape.n, shape.k});
  Candidates candidates;
  for (int64_t subgroups : {1, 2, 4, 5, 6, 7, 8})
    for (int64_t parts = 1; subgroups % parts == 0; parts *= 2)
      for (int64_t fragments : {1, 2, 3, 4}) {
        auto schedule = AttentionTilesAttr::get(context, fragment, subgroups,
                                                fragments * shape.n, parts);
        AttentionTiling tiling(*attention, schedule, target);
        if (candidates.empty() ||
            (fragments <= target.unrollLimit &&
             tiling.threads <= target.maxThreads &&
             tiling.sharedVectors * 16 <= target.maxSharedBytes))
          candidates.push_back({schedule, estimate(tiling, schedule)});
      }
  return candidates;
}

} // namespace weft
