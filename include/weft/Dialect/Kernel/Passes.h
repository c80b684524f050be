#ifndef WEFT_DIALECT_KERNEL_PASSES_H
#define WEFT_DIALECT_KERNEL_PASSES_H

#include "weft/Dialect/Kernel/Ops.h"

#include "mlir/Pass/Pass.h"

namespace weft {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "weft/Dialect/Kernel/Passes.h.inc"

} // namespace weft

#endif // WEFT_DIALECT_KERNEL_PASSES_H
