#ifndef WEFT_SCHEDULE_FRAGMENTEPILOGUE_H
#define WEFT_SCHEDULE_FRAGMENTEPILOGUE_H

#include "weft/Analysis/Contraction.h"
#include "weft/Target/Target.h"

namespace weft {

/// A stage's epilogue that can run on the sums where they are. Fragments hide
/// which lane holds what, so its constants and results must move as whole
/// fragments too. That pays only for results in shared memory: a fragment's
/// rows are too short for a buffer.
struct FragmentEpilogue {
  static std::optional<FragmentEpilogue> match(const Domain &domain,
                                               const Contraction &contraction,
                                               const Target &target);

  /// Where `read`, of a placed tensor, lands at a point of the root.
  static Point locate(ReadOp read, llvm::ArrayRef<Index> point);

  /// The reads that differ from point to point.
  llvm::SmallVector<ReadOp> reads;
};

} // namespace weft

#endif // WEFT_SCHEDULE_FRAGMENTEPILOGUE_H
