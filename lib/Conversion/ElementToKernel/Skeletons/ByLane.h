// How operands get from element code to the matrix units without shared memory.

#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_BYLANE_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_BYLANE_H

#include "Skeletons/Panels.h"
#include "weft/Schedule/Lanes.h"

namespace weft {

/// Notes on the function in hand that it is only right with these layouts.
void relyOn(KernelBuilder &builder, const LaneLayouts &lanes);

/// Elements as words, in their order.
Values packWords(Evaluator &evaluator, llvm::ArrayRef<mlir::Value> elements,
                 mlir::Type element);
/// This lane's words of a block of `rows` by `columns` fragments, given row by
/// row. `source` locates a row and a column of the block.
Values fetchByLane(Evaluator &evaluator, const Index &lane,
                   const LaneLayout &layout, int64_t rows, int64_t columns,
                   const PanelSource &source);
/// Uses up the registers of one fragment.
mlir::Value joinFragment(KernelBuilder &builder, kernel::FragmentType type,
                         llvm::ArrayRef<mlir::Value> &registers);

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_SKELETONS_BYLANE_H
