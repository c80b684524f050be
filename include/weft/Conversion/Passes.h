#ifndef WEFT_CONVERSION_PASSES_H
#define WEFT_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace weft {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "weft/Conversion/Passes.h.inc"

/// The dialects that a TOSA file is written in.
void registerTosaDialects(mlir::DialectRegistry &registry);

} // namespace weft

#endif // WEFT_CONVERSION_PASSES_H
