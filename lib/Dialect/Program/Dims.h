// How a run learns the values of a program's dimensions.

#ifndef WEFT_DIALECT_PROGRAM_DIMS_H
#define WEFT_DIALECT_PROGRAM_DIMS_H

#include "weft/Format/Program_generated.h"
#include "weft/Support/Extent.h"

#include "mlir/IR/Location.h"

namespace weft {

using DimList =
    flatbuffers::Offset<flatbuffers::Vector<flatbuffers::Offset<format::Dim>>>;

/// Writes each of `dims` with the input's axis that gives its value, or nothing
/// if there are none. Reports a dimension that no input gives, and a name that
/// two have.
mlir::FailureOr<DimList> writeDims(flatbuffers::FlatBufferBuilder &builder,
                                   llvm::ArrayRef<Dim> dims,
                                   llvm::ArrayRef<Shape> inputs,
                                   mlir::Location loc);

} // namespace weft

#endif // WEFT_DIALECT_PROGRAM_DIMS_H
