#include "Schedule/Candidates.h"

using namespace mlir;

namespace weft::codegen {

static Cost estimate(const AttentionTiling &tiling,
                     AttentionTilesAttr schedule) {
  // Cycles of work for each score and each word of keys or values.
  constexpr double kCyclesPerScore = 0.3, kCyclesPerWord = 0.8;
  // Cycles of waiting for each step, key of a subgroup, word of a thread and
  // part.
  constexpr double kStepLatency = 900, kKeyLatency = 35, kWordLatency = 60,
                   kPartLatency = 200;
  int64_t keys = schedule.getKeys(),
          words = tiling.keys.getWords() + tiling.values.getWords();
  double work = real(tiling.scores.lines * keys) * kCyclesPerScore +
                real(words) * kCyclesPerWord;
  double wait = kStepLatency + real(keys) * kKeyLatency +
                real(words / tiling.threads) * kWordLatency;
  return {tiling.groups,
          tiling.threads,
          96 + keys / 2 + 4 * words / tiling.threads,
          tiling.sharedWords * 16,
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
             tiling.sharedWords * 16 <= target.maxSharedBytes))
          candidates.push_back({schedule, estimate(tiling, schedule)});
      }
  return candidates;
}

} // namespace weft::codegen
