#ifndef WEFT_DIALECT_ATTRIBUTES_H
#define WEFT_DIALECT_ATTRIBUTES_H

#include "weft/Dialect/Dialect.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"

#include "weft/Dialect/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "weft/Dialect/EnumAttrs.h.inc"

#endif // WEFT_DIALECT_ATTRIBUTES_H
