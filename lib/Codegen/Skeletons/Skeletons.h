// The loop structures that element code is poured into, one for each kind of
// schedule. Each returns the grid to launch.

#ifndef WEFT_CODEGEN_SKELETONS_SKELETONS_H
#define WEFT_CODEGEN_SKELETONS_SKELETONS_H

#include "Emit/Evaluator.h"
#include "Histogram.h"
#include "Tiling.h"

namespace weft::codegen {

struct Skeleton {
  int64_t threads = 0;
  bool usesMatrixUnits = false;
  std::function<Grid(Evaluator &)> emit;
};

/// Null unless `schedule` suits the portion and the target.
std::optional<Skeleton> findSkeleton(const Portion &portion,
                                     mlir::Attribute schedule,
                                     const Target &target);

Grid emitThreadTiles(Evaluator &evaluator, ThreadTilesAttr schedule);
Grid emitSharedBins(Evaluator &evaluator, const Histogram &histogram,
                    SharedBinsAttr schedule);
/// The greedy choice that the kernel's root makes, or null.
ChooseOp findChoice(KernelOp kernel);
Grid emitGreedyChoice(Evaluator &evaluator, ChooseOp choice);
Grid emitMatrixTiles(Evaluator &evaluator, const Contraction &contraction,
                     MatrixTilesAttr schedule);
Grid emitAttentionTiles(Evaluator &evaluator, const Attention &attention,
                        AttentionTilesAttr schedule);

/// An operand of `fold`'s product. Past the fold's end it counts as zero, which
/// `isPadded` says that it is, or need not be.
struct PanelSource {
  FoldOp fold;
  mlir::Value operand;
  /// For a panel's line and an element of it: the point, and the depth.
  llvm::function_ref<std::pair<Point, Index>(const Index &, const Index &)>
      locate;
  bool isPadded = false;
  int64_t perWord = MatrixTiling::kHalvesPerWord;
};

/// This thread's words of `panel`.
Values fetchPanel(Evaluator &evaluator, const Index &thread,
                  const MatrixTiling::Panel &panel, const PanelSource &source);
/// Stores those, which lead `fetched`, and
/// returns the rest.
llvm::ArrayRef<mlir::Value> stagePanel(Evaluator &evaluator,
                                       const Array &shared, const Index &thread,
                                       const MatrixTiling::Panel &panel,
                                       llvm::ArrayRef<mlir::Value> fetched);
/// The sums in some neighbouring words.
Values loadSums(Evaluator &evaluator, const Array &shared, const Index &first,
                int64_t words, mlir::Type type);

} // namespace weft::codegen

#endif // WEFT_CODEGEN_SKELETONS_SKELETONS_H
