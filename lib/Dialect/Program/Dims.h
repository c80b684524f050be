// How a run learns the values of a program's dimensions.

#ifndef WEFT_DIALECT_PROGRAM_DIMS_H
#define WEFT_DIALECT_PROGRAM_DIMS_H

#include "weft/Support/Extent.h"

#include "mlir/IR/Location.h"

namespace weft {

/// An input's axis whose extent is `step * (dim / multiple) + base`.
struct DimSource {
  uint32_t input, axis;
  int64_t step, base;
};

/// One for each of `dims`. Reports a dimension that no input gives, and a name
/// that two have.
mlir::FailureOr<std::vector<DimSource>>
findSources(llvm::ArrayRef<Dim> dims, llvm::ArrayRef<Shape> inputs,
            mlir::Location loc);

} // namespace weft

#endif // WEFT_DIALECT_PROGRAM_DIMS_H
