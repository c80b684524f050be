#ifndef WEFT_DIALECT_PROGRAM_PASSES_H
#define WEFT_DIALECT_PROGRAM_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace weft {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "weft/Dialect/Program/Passes.h.inc"

} // namespace weft

#endif // WEFT_DIALECT_PROGRAM_PASSES_H
