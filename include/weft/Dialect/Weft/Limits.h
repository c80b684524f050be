// The largest tensors that the dialect takes.

#ifndef WEFT_DIALECT_WEFT_LIMITS_H
#define WEFT_DIALECT_WEFT_LIMITS_H

#include "weft/Dialect/Operators.h"

namespace weft {

/// `shape` is within the limits on axes, extents and elements. An extent that
/// varies is at least 1.
mlir::LogicalResult checkShape(ShapeRef shape, ErrorEmitter error);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_LIMITS_H
