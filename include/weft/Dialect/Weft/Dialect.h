#ifndef WEFT_DIALECT_WEFT_DIALECT_H
#define WEFT_DIALECT_WEFT_DIALECT_H

#include "mlir/IR/Dialect.h"

#include "weft/Dialect/Weft/Dialect.h.inc"

namespace weft {

/// The attribute that names a function's argument or result.
inline constexpr llvm::StringLiteral kNameAttribute = "weft.name";
/// The number of the argument that a result becomes in the next run.
inline constexpr llvm::StringLiteral kFeedsAttribute = "weft.feeds";
/// Where a result that is valid only in part starts and ends on each axis.
inline constexpr llvm::StringLiteral kValidRegionAttribute =
    "weft.valid_region";

} // namespace weft

#endif // WEFT_DIALECT_WEFT_DIALECT_H
