#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_BORDER_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_BORDER_H

#include "Memory.h"
#include "weft/Dialect/Element/Ops.h"

namespace weft {

/// Gives a tensor's elements. Outside the tensor it gives any value,
/// harmlessly.
using ElementReader = llvm::function_ref<Values(llvm::ArrayRef<Point>)>;

/// What `read` gives at `points`, which may lie outside its tensor. A border is
/// a choice between values, never a branch, and only the lanes that can fall
/// outside pay for it.
Values readWithBorder(KernelBuilder &builder, Indexer &indexer, Memory &memory,
                      ReadOp read, llvm::ArrayRef<Point> points,
                      llvm::ArrayRef<mlir::Value> fallbacks,
                      ElementReader elements);

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_BORDER_H
