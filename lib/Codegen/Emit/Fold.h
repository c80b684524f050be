#ifndef WEFT_CODEGEN_EMIT_FOLD_H
#define WEFT_CODEGEN_EMIT_FOLD_H

#include "Emit/Evaluator.h"

namespace weft::codegen {

/// Threads of one workgroup that split a fold. Their numbers are `spacing`
/// apart; both that and `size` are powers of two.
struct Team {
  Index getMember() const { return thread.floorDiv(spacing).mod(size); }

  int64_t size = 1;
  int64_t spacing = 1;
  Index thread;
  /// Whether `thread` counts by subgroups, and these can shuffle.
  bool shuffles = false;
  /// One word for each thread and partial result, unless shuffles suffice.
  Array scratch;
};

struct FoldPlan {
  /// The steps to take at once on each axis, as far as they divide it.
  llvm::ArrayRef<int64_t> unroll;
  Team team;
  /// If the fold sums products of bytes, four at a time: their type.
  mlir::Type dotsOf;
};

/// Emits `fold` for every lane of `frame`, and records its results there. Every
/// member of the team gets them, with the same bits.
void emitFold(Evaluator &evaluator, Frame &frame, FoldOp fold,
              const FoldPlan &plan);

} // namespace weft::codegen

#endif // WEFT_CODEGEN_EMIT_FOLD_H
