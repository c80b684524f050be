#ifndef WEFT_PROGRAM_PASSES_H
#define WEFT_PROGRAM_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace weft {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "weft/Program/Passes.h.inc"

} // namespace weft

#endif // WEFT_PROGRAM_PASSES_H
