#ifndef WEFT_TRANSFORMS_PASSES_H
#define WEFT_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace weft {

#define GEN_PASS_DECL
#include "weft/Transforms/Passes.h.inc"

/// Adds the passes that simplify a function of named operators.
void addGraphPasses(mlir::OpPassManager &funcPasses, bool float16,
                    bool mergeSiblings = false,
                    const InferShapesOptions &shapes = {});

/// Makes each of them, and `weft-simplify` for all of them, known by name.
void registerGraphPasses();

} // namespace weft

#endif // WEFT_TRANSFORMS_PASSES_H
