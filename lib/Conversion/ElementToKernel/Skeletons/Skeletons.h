// The loop structures that element code is poured into, one for each kind of
// schedule. Each returns the grid to launch.

#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_SKELETONS_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_SKELETONS_H

#include "Evaluator.h"
#include "weft/Analysis/Histogram.h"
#include "weft/Schedule/Tiling.h"

namespace weft {

struct Skeleton {
  int64_t threads = 0;
  bool usesMatrixUnits = false;
  std::function<Grid(Evaluator &)> emit;
  /// The workgroups of a skeleton whose threads each load for themselves.
  std::optional<int64_t> threadTileGroups = std::nullopt;
};

/// Null unless `schedule` suits the domain and the target.
std::optional<Skeleton> findSkeleton(const Domain &domain,
                                     mlir::Attribute schedule,
                                     const Target &target);

Grid emitThreadTiles(Evaluator &evaluator, ThreadTilesAttr schedule);
Grid emitSharedBins(Evaluator &evaluator, const Histogram &histogram,
                    SharedBinsAttr schedule);
Grid emitGreedyChoice(Evaluator &evaluator, ChooseOp choice);
Grid emitMatrixTiles(Evaluator &evaluator, const Contraction &contraction,
                     MatrixTilesAttr schedule);
Grid emitAttentionTiles(Evaluator &evaluator, const Attention &attention,
                        AttentionTilesAttr schedule);

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_SKELETONS_H
