#ifndef WEFT_CODEGEN_FRAGMENTEPILOGUE_H
#define WEFT_CODEGEN_FRAGMENTEPILOGUE_H

#include "Contraction.h"
#include "weft/Support/Target.h"

namespace weft::codegen {

/// A stage's epilogue that can run on the sums where they are. Fragments hide
/// which lane holds what, so its constants and results must move as whole
/// fragments too. That pays only for results in shared memory: a fragment's
/// rows are too short for a buffer.
struct FragmentEpilogue {
  static std::optional<FragmentEpilogue> match(const Portion &portion,
                                               const Contraction &contraction,
                                               const Target &target);

  /// Where `read`, of a placed tensor, lands at a point of the root.
  static Point locate(ReadOp read, llvm::ArrayRef<Index> point);

  /// The reads that differ from point to point.
  llvm::SmallVector<ReadOp> reads;
};

} // namespace weft::codegen

#endif // WEFT_CODEGEN_FRAGMENTEPILOGUE_H
