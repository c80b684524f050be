#include "Schedule/Candidates.h"

using namespace mlir;

namespace weft::codegen {

std::vector<Candidate> listAttentionTiles(KernelOp kernel,
                                          const Target &target) {
  // Cycles for each score, for each word of keys or values, and of waiting a
  // step.
  constexpr double kCyclesPerScore = 0.3, kCyclesPerWord = 0.8,
                   kStepLatency = 900;
  std::optional<Attention> attention =
      Attention::match(kernel.getRoot(), target);
  if (!attention)
    return {};
  const MatrixShape &shape = *target.findMatrixShape("f16", "f32");
  MLIRContext *context = kernel.getContext();
  std::vector<Candidate> candidates;
  for (int64_t subgroups : {1, 2, 4, 8})
    for (int64_t fragments : {1, 2, 3, 4}) {
      int64_t keys = fragments * shape.n;
      auto schedule = AttentionTilesAttr::get(
          context, DenseI64ArrayAttr::get(context, {shape.m, shape.n, shape.k}),
          subgroups, keys);
      AttentionTiling tiling(*attention, schedule, target);
      if (!candidates.empty() &&
          (fragments > target.unrollLimit ||
           tiling.threads > target.maxThreads ||
           tiling.sharedWords * 16 > target.maxSharedBytes))
        continue;
      int64_t words = tiling.keys.getWords() + tiling.values.getWords();
      int64_t registers = 96 + keys / 2 + 4 * words / tiling.threads;
      double work = real(tiling.queries.lines * keys) * kCyclesPerScore +
                    real(words) * kCyclesPerWord;
      double wait =
          kStepLatency + real(20 * keys + 60 * words / tiling.threads);
      Occupancy occupancy(target, tiling.groups, tiling.threads, registers,
                          tiling.sharedWords * 16);
      candidates.push_back(
          {schedule, real(tiling.steps + 1) * occupancy.estimate(work, wait)});
    }
  return candidates;
}

} // namespace weft::codegen
