#ifndef WEFT_DIALECT_DIALECT_H
#define WEFT_DIALECT_DIALECT_H

#include "mlir/IR/Dialect.h"

#include "weft/Dialect/Dialect.h.inc"

namespace weft {

/// The attribute that names a function's argument or result.
inline constexpr llvm::StringLiteral kNameAttribute = "weft.name";

} // namespace weft

#endif // WEFT_DIALECT_DIALECT_H
