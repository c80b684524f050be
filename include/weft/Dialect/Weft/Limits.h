// The largest tensors that the dialect takes.

#ifndef WEFT_DIALECT_WEFT_LIMITS_H
#define WEFT_DIALECT_WEFT_LIMITS_H

#include "weft/Dialect/Operators.h"

namespace weft {

/// `shape` is within the limits on axes, extents and elements.
mlir::LogicalResult checkShape(llvm::ArrayRef<int64_t> shape,
                               ErrorEmitter error);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_LIMITS_H
