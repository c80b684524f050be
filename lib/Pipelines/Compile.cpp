#include "weft/Program/Compile.h"
#include "weft/Conversion/ElementToKernel/Passes.h"
#include "weft/Conversion/KernelToSPIRV/Passes.h"
#include "weft/Conversion/WeftToElement/Passes.h"
#include "weft/Dialect/Kernel/Passes.h"
#include "weft/Dialect/Program/Bindings.h"
#include "weft/Dialect/Program/Passes.h"
#include "weft/Dialect/Weft/Dialect.h"
#include "weft/Fusion/Passes.h"
#include "weft/Schedule/Passes.h"
#include "weft/Strips/Passes.h"
#include "weft/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace weft {

void addSimplifyingPasses(OpPassManager &passes,
                          const CompileOptions &options) {
  addGraphPasses(passes.nest<func::FuncOp>(), options.float16, options.fuse,
                 {options.shapes, options.dims});
}

void addKernelPasses(OpPassManager &passes, const CompileOptions &options) {
  passes.addPass(createLowerChecks());
  OpPassManager &kernels = passes.nest<func::FuncOp>();
  kernels.addPass(createExpandElements());
  if (options.fuse) {
    kernels.addPass(createMergeRowReductions({options.target}));
    kernels.addPass(createFindBands());
    kernels.addPass(createSplitReductions({options.target}));
  }
  kernels.addPass(createSplitTables({options.target}));
  kernels.addPass(createFuse({options.target, options.fuse}));
  kernels.addPass(createCutStrips({options.target, options.memory}));
  kernels.addPass(createScheduleKernels({options.target, options.fuse}));
  kernels.addPass(createPackWeights({options.target}));
}

static void addMiddleLevelPasses(OpPassManager &passes,
                                 const std::string &target) {
  passes.addPass(createConvertElementToKernel({target}));
  passes.addPass(createLowerSlices({target}));
  passes.addPass(createWriteInPlace({target}));
  passes.addPass(createLaunchIndirectly({target}));

  OpPassManager &kernels = passes.nest<kernel::FuncOp>();
  kernels.addPass(createEliminateDeadCode());
  kernels.addPass(createPipelineLoops());
  kernels.addPass(createCSEPass());
  kernels.addPass(createEliminateDeadCode());
  kernels.addPass(createCombineMasks());
  kernels.addPass(createFormDots({target}));
  kernels.addPass(createEliminateDeadCode());
  kernels.addPass(createPlaceLoads({target}));
  kernels.addPass(createDistributeTiles());
  kernels.addPass(createEmulateNarrowStores({target}));
  kernels.addPass(createEmulateWideIntegers());
  kernels.addPass(createEmulateHalves({target}));
  kernels.addPass(createContractFloats());
  kernels.addPass(createApplyFloatControls({target}));
  kernels.addPass(createHideNegations());
  kernels.addPass(createCSEPass());
  kernels.addPass(createEliminateDeadCode());

  passes.addPass(createEnforceLimits({target}));
  passes.addPass(createLoadCounts());
  // Extents of counts may be divided in 64 bits.
  passes.addNestedPass<kernel::FuncOp>(createEmulateWideIntegers());
  passes.addPass(createBindExtents());
}

void addProgramPasses(OpPassManager &passes, const CompileOptions &options) {
  addMiddleLevelPasses(passes, options.target);
  passes.addNestedPass<func::FuncOp>(createOrderDispatches());
  passes.addPass(createReplaceBarriers({options.target}));
  passes.addPass(createConvertKernelToSPIRV());
  passes.addNestedPass<func::FuncOp>(createPlanMemory());
}

void addCompilerPasses(OpPassManager &passes, const CompileOptions &options) {
  addSimplifyingPasses(passes, options);
  addKernelPasses(passes, options);
  addProgramPasses(passes, options);
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<WeftDialect, kernel::KernelDialect, arith::ArithDialect,
                  func::FuncDialect, math::MathDialect>();
  registerSpirvDialect(registry);
}

namespace {
struct TargetOptions : PassPipelineOptions<TargetOptions> {
  Option<std::string> target{
      *this, "target", llvm::cl::init("baseline"),
      llvm::cl::desc("A profile's name, or the path of a saved description")};
};

struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<std::string> target{
      *this, "target", llvm::cl::init("baseline"),
      llvm::cl::desc("A profile's name, or the path of a saved description")};
  Option<bool> float16{
      *this, "f16", llvm::cl::desc("Store a network's inner tensors as f16")};
  Option<bool> fuse{*this, "fuse", llvm::cl::init(true),
                    llvm::cl::desc("Let a kernel hold several operators")};
  ListOption<std::string> shapes{
      *this, "shape", llvm::cl::desc("An input's shape, as in image=1x3xHxW")};
  ListOption<std::string> dims{
      *this, "dim", llvm::cl::desc("A dimension's range, as in H=32..1088/32")};
  Option<int64_t> memory{*this, "memory",
                         llvm::cl::desc("The arena's budget in bytes")};
};
} // namespace

void registerPasses() {
  registerGraphPasses();
  registerWeftToElementPasses();
  registerFusionPasses();
  registerStripsPasses();
  registerSchedulePasses();
  registerElementToKernelPasses();
  registerKernelPasses();
  registerKernelToSPIRVPasses();
  registerProgramPasses();
  PassPipelineRegistration<TargetOptions>(
      "weft-generate-kernels",
      "Lower scheduled kernels to SPIR-V, through the middle level",
      [](OpPassManager &passes, const TargetOptions &options) {
        addMiddleLevelPasses(passes, options.target);
        passes.addPass(createConvertKernelToSPIRV());
      });
  PassPipelineRegistration<PipelineOptions>(
      "weft-to-spirv",
      "Compile named operators to dispatches of SPIR-V kernels",
      [](OpPassManager &passes, const PipelineOptions &options) {
        addCompilerPasses(passes,
                          {options.target, options.float16, options.fuse,
                           llvm::to_vector(options.shapes),
                           llvm::to_vector(options.dims), options.memory});
      });
}

} // namespace weft
