#ifndef WEFT_CONVERSION_WEFTTOELEMENT_PASSES_H
#define WEFT_CONVERSION_WEFTTOELEMENT_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace weft {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "weft/Conversion/WeftToElement/Passes.h.inc"

} // namespace weft

#endif // WEFT_CONVERSION_WEFTTOELEMENT_PASSES_H
