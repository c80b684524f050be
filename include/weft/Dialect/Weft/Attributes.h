#ifndef WEFT_DIALECT_WEFT_ATTRIBUTES_H
#define WEFT_DIALECT_WEFT_ATTRIBUTES_H

#include "weft/Dialect/Weft/Dialect.h"
#include "weft/Dialect/Weft/Shapes.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"

#include "weft/Dialect/Weft/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "weft/Dialect/Weft/EnumAttrs.h.inc"

#endif // WEFT_DIALECT_WEFT_ATTRIBUTES_H
