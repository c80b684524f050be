// The dimensions that operations depend on.

#ifndef WEFT_DIALECT_WEFT_DIMS_H
#define WEFT_DIALECT_WEFT_DIMS_H

#include "weft/Dialect/Weft/Shapes.h"

#include "mlir/IR/Operation.h"

namespace weft {

/// Whether a result's type or an attribute has an extent that varies. The start
/// of a slice may, even if no tensor's shape does.
bool hasVaryingExtents(mlir::Operation *op);

/// Those in the types and attributes of `root` and of all that it holds.
llvm::SmallVector<Dim> findDims(mlir::Operation *root);

/// Replaces each of those, in place.
void replaceDims(mlir::Operation *root, DimReplacement replacement);

/// Where an operator stands and what it is, as the start of a message that a
/// program holds: "node 'blur': 'weft.filter' op ".
std::string describeOperator(mlir::Operation *op);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_DIMS_H
