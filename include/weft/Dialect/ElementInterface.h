#ifndef WEFT_DIALECT_ELEMENTINTERFACE_H
#define WEFT_DIALECT_ELEMENTINTERFACE_H

#include "mlir/IR/OpDefinition.h"

namespace weft {
class ElementBuilder;
} // namespace weft

#include "weft/Dialect/ElementInterface.h.inc"

#endif // WEFT_DIALECT_ELEMENTINTERFACE_H
