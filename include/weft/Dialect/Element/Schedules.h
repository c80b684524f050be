#ifndef WEFT_DIALECT_ELEMENT_SCHEDULES_H
#define WEFT_DIALECT_ELEMENT_SCHEDULES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"

#define GET_ATTRDEF_CLASSES
#include "weft/Dialect/Element/Schedules.h.inc"

#endif // WEFT_DIALECT_ELEMENT_SCHEDULES_H
