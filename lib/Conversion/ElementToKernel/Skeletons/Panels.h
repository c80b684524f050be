// How the operands of the matrix units get from element code to shared memory,
// and how their sums come back.

#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_PANELS_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_PANELS_H

#include "Evaluator.h"
#include "weft/Schedule/Tiling.h"

namespace weft {

/// An operand of `reduction`'s product.
struct PanelSource {
  /// Where an element is, in the root and along the reduction.
  struct Place {
    Point point;
    Index channel;
    /// The reduction's leading axes, if those are not part of the channel.
    Point tap = {};
  };

  mlir::Type getElementType() const {
    return operand.getDefiningOp<ReadOp>()
        .getTensor()
        .getType()
        .getElementType();
  }

  ReductionOp reduction;
  mlir::Value operand;
  /// For a panel's line and an element of it.
  llvm::function_ref<Place(const Index &, const Index &)> locate;
  /// Whether what lies past the last channel must be made zero.
  bool needsZeros = true;
};

/// The operand's elements, or zeros past its last channel.
Values evaluateOperand(Evaluator &evaluator, const PanelSource &source,
                       llvm::ArrayRef<PanelSource::Place> places);
/// This thread's share of a panel: each vector's line, and its place in that.
llvm::SmallVector<std::pair<Index, Index>>
listOwnVectors(const KernelBuilder &builder, const Index &thread,
               const MatrixTiling::Panel &panel);
/// This thread's vectors of `panel`.
Values fetchPanel(Evaluator &evaluator, const Index &thread,
                  const MatrixTiling::Panel &panel, const PanelSource &source);
/// Stores those, which lead `fetched`, and returns the rest.
llvm::ArrayRef<mlir::Value> stagePanel(Evaluator &evaluator, mlir::Value shared,
                                       const Index &thread,
                                       const MatrixTiling::Panel &panel,
                                       llvm::ArrayRef<mlir::Value> fetched);
/// The sums in some neighbouring vectors.
Values loadSums(Evaluator &evaluator, mlir::Value shared, const Index &first,
                int64_t vectors, mlir::Type type);

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_PANELS_H
