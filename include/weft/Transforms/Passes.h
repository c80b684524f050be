#ifndef WEFT_TRANSFORMS_PASSES_H
#define WEFT_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace weft {

#define GEN_PASS_DECL
#include "weft/Transforms/Passes.h.inc"

/// The attribute of a function's result that is valid only in part.
inline constexpr llvm::StringLiteral kValidRegionAttribute =
    "weft.valid_region";

/// Adds the passes that simplify a function of named operators.
void addGraphPasses(mlir::OpPassManager &funcPasses, bool float16);

/// Makes each of them, and `weft-simplify` for all of them, known by name.
void registerGraphPasses();

} // namespace weft

#endif // WEFT_TRANSFORMS_PASSES_H
