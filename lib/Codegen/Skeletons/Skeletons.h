// The loop structures that element code is poured into, one for each kind of
// schedule. Each returns the grid to launch.

#ifndef WEFT_CODEGEN_SKELETONS_SKELETONS_H
#define WEFT_CODEGEN_SKELETONS_SKELETONS_H

#include "Emit/Evaluator.h"
#include "Histogram.h"
#include "Tiling.h"

namespace weft::codegen {

using Grid = std::array<int64_t, 3>;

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

/// Eight values of an operand of `fold`'s product as a word of f16. Past the
/// fold's end they are zero, which `isPadded` says that they are already.
mlir::Value fetchOperandWord(Evaluator &evaluator, FoldOp fold,
                             mlir::Value operand, llvm::ArrayRef<Point> points,
                             llvm::ArrayRef<Index> depths,
                             bool isPadded = false);
/// Stores this thread's words of `panel`, which lead `fetched`, and returns the
/// rest.
llvm::ArrayRef<mlir::Value> stagePanel(Evaluator &evaluator,
                                       const Array &shared, const Index &thread,
                                       const MatrixTiling::Panel &panel,
                                       llvm::ArrayRef<mlir::Value> fetched);

} // namespace weft::codegen

#endif // WEFT_CODEGEN_SKELETONS_SKELETONS_H
