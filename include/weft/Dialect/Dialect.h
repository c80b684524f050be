#ifndef WEFT_DIALECT_DIALECT_H
#define WEFT_DIALECT_DIALECT_H

#include "mlir/IR/Dialect.h"

#include "weft/Dialect/Dialect.h.inc"

#endif // WEFT_DIALECT_DIALECT_H
