#ifndef WEFT_DIALECT_ELEMENT_KINDS_H
#define WEFT_DIALECT_ELEMENT_KINDS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"

#define GET_ATTRDEF_CLASSES
#include "weft/Dialect/Element/Kinds.h.inc"

#endif // WEFT_DIALECT_ELEMENT_KINDS_H
