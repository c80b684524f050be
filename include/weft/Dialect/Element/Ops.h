#ifndef WEFT_DIALECT_ELEMENT_OPS_H
#define WEFT_DIALECT_ELEMENT_OPS_H

#include "weft/Dialect/Element/Kinds.h"
#include "weft/Dialect/Weft/Attributes.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "weft/Dialect/Element/Enums.h.inc"
#define GET_OP_CLASSES
#include "weft/Dialect/Element/Ops.h.inc"

namespace weft {

/// The type in which element code holds an element of type `stored`.
mlir::Type getValueType(mlir::Type stored);

} // namespace weft

#endif // WEFT_DIALECT_ELEMENT_OPS_H
