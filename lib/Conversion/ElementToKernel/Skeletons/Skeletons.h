// The loop structures that element code is poured into, one for each kind of
// schedule.

#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_SKELETONS_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_SKELETONS_H

#include "Evaluator.h"
#include "weft/Analysis/Histogram.h"
#include "weft/Schedule/Tiling.h"

namespace weft {

struct Skeleton {
  int64_t threads = 0;
  std::function<void(Evaluator &)> emit;
};

/// Null unless `schedule` suits the domain and the target.
std::optional<Skeleton> findSkeleton(const Domain &domain,
                                     mlir::Attribute schedule,
                                     const Target &target);

void emitThreadTiles(Evaluator &evaluator, ThreadTilesAttr schedule);
void emitSharedBins(Evaluator &evaluator, const Histogram &histogram,
                    SharedBinsAttr schedule);
void emitGreedyChoice(Evaluator &evaluator, ChooseOp choice);
void emitMatrixTiles(Evaluator &evaluator, const Contraction &contraction,
                     MatrixTilesAttr schedule);
void emitAttentionTiles(Evaluator &evaluator, const Attention &attention,
                        AttentionTilesAttr schedule);

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_SKELETONS_H
