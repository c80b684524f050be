// How the operands of the matrix units get from element code to shared memory,
// and how their sums come back.

#ifndef WEFT_CODEGEN_SKELETONS_PANELS_H
#define WEFT_CODEGEN_SKELETONS_PANELS_H

#include "Emit/Evaluator.h"
#include "Tiling.h"

namespace weft::codegen {

/// An operand of `fold`'s product.
struct PanelSource {
  /// Where an element is, in the root and along the fold.
  struct Place {
    Point point;
    Index channel;
    /// The fold's leading axes, if those are not part of the channel.
    Point tap = {};
  };

  FoldOp fold;
  mlir::Value operand;
  /// For a panel's line and an element of it.
  llvm::function_ref<Place(const Index &, const Index &)> locate;
  /// Whether what lies past the last channel must be made zero.
  bool needsZeros = true;
};

/// This thread's share of a panel: each word's line, and its place in that.
llvm::SmallVector<std::pair<Index, Index>>
listOwnWords(const Shader &shader, const Index &thread,
             const MatrixTiling::Panel &panel);
/// This thread's words of `panel`.
Values fetchPanel(Evaluator &evaluator, const Index &thread,
                  const MatrixTiling::Panel &panel, const PanelSource &source);
/// Stores those, which lead `fetched`, and returns the rest.
llvm::ArrayRef<mlir::Value> stagePanel(Evaluator &evaluator,
                                       const Array &shared, const Index &thread,
                                       const MatrixTiling::Panel &panel,
                                       llvm::ArrayRef<mlir::Value> fetched);
/// The sums in some neighbouring words.
Values loadSums(Evaluator &evaluator, const Array &shared, const Index &first,
                int64_t words, mlir::Type type);

} // namespace weft::codegen

#endif // WEFT_CODEGEN_SKELETONS_PANELS_H
