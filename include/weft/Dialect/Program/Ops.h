#ifndef WEFT_DIALECT_PROGRAM_OPS_H
#define WEFT_DIALECT_PROGRAM_OPS_H

#include "weft/Dialect/Weft/Dialect.h"
#include "weft/Dialect/Weft/Shapes.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "weft/Dialect/Program/Ops.h.inc"

namespace weft {

/// The tensor whose memory `tensor` has taken over, or else `tensor`.
mlir::Value findRoot(mlir::Value tensor);

} // namespace weft

#endif // WEFT_DIALECT_PROGRAM_OPS_H
