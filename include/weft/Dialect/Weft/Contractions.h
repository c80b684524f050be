// What the named operators that sum products have in common.

#ifndef WEFT_DIALECT_WEFT_CONTRACTIONS_H
#define WEFT_DIALECT_WEFT_CONTRACTIONS_H

#include "weft/Support/Extent.h"

#include "mlir/IR/Operation.h"

namespace weft {

/// Whether `op` is a convolution whose filter is `[K, ...]`.
bool hasFiltersFirst(mlir::Operation *op);

/// Whether `op` sums products of floats, in its default layouts: those of its
/// operand 0 and its weights, operand 1.
bool isContraction(mlir::Operation *op);

/// The `K` of a product of matrices, of floats or integers. It is a constant if
/// either operand's is.
Extent getMatmulDepth(mlir::Operation *op);

/// How many terms make up each element, where operands are read many times.
/// If that varies, the most that there can be.
int64_t countTerms(mlir::Operation *op);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_CONTRACTIONS_H
