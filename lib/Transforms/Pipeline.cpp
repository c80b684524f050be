#include "weft/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace weft {
namespace {

#define GEN_PASS_REGISTRATION
#include "weft/Transforms/Passes.h.inc"

struct SimplifyOptions : PassPipelineOptions<SimplifyOptions> {
  Option<bool> float16{*this, "f16",
                       llvm::cl::desc("Store inner tensors as f16")};
};

void addCleanup(OpPassManager &funcPasses) {
  funcPasses.addPass(createCanonicalizerPass());
  funcPasses.addPass(createCSEPass());
}

} // namespace

void addGraphPasses(OpPassManager &funcPasses, bool float16, bool mergeSiblings,
                    const InferShapesOptions &shapes) {
  funcPasses.addPass(createInferShapes(shapes));
  funcPasses.addPass(createExpandLayouts());
  funcPasses.addPass(createInferValidRegions());
  // Early, since canonicalization turns some transposes into reshapes.
  funcPasses.addPass(createPropagateLayout());
  addCleanup(funcPasses);
  funcPasses.addPass(createUseIntegers());
  funcPasses.addPass(createMatchSigns());
  funcPasses.addPass(createFoldBatchNorm());
  if (float16)
    funcPasses.addPass(createLowerPrecision());
  funcPasses.addPass(createAlignChannels({float16}));
  addCleanup(funcPasses);
  if (mergeSiblings)
    funcPasses.addPass(createMergeSiblings());
  // Once, and last: a context keeps every blob that is made in it.
  funcPasses.addPass(createFoldConstants());
  addCleanup(funcPasses);
}

void registerGraphPasses() {
  registerTransformsPasses();
  PassPipelineRegistration<SimplifyOptions>(
      "weft-simplify", "Run every pass on named operators",
      [](OpPassManager &passes, const SimplifyOptions &options) {
        addGraphPasses(passes.nest<func::FuncOp>(), options.float16,
                       /*mergeSiblings=*/true);
      });
}

} // namespace weft
