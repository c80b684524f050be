#include "BindConstants.h"
#include "Skeletons/Launch.h"
#include "weft/Analysis/Access.h"
#include "weft/Conversion/ElementToKernel/Passes.h"
#include "weft/Dialect/Element/Notes.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Program/Status.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OperationSupport.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_GENERATEKERNELS
#include "weft/Conversion/ElementToKernel/Passes.h.inc"

static SmallVector<ComputeOp> getComputes(KernelOp kernel) {
  SmallVector<ComputeOp> computes;
  kernel.walk<WalkOrder::PreOrder>([&](ComputeOp compute) {
    computes.push_back(compute);
    return WalkResult::skip();
  });
  return computes;
}

/// The operator whose result `tensor` is, or is a step towards.
static StringRef findOperator(Value tensor) {
  while (!tensor.use_empty()) {
    auto compute = tensor.getDefiningOp<ComputeOp>();
    if (compute && compute.getOrigin())
      return compute.getOrigin()->split(' ').first;
    OpOperand &use = *tensor.use_begin();
    Operation *user = use.getOwner();
    if (auto reader = user->getParentOfType<ComputeOp>())
      tensor = reader;
    else if (auto kernel = dyn_cast<KernelOp>(user))
      tensor = kernel.getBody()->getArgument(use.getOperandNumber());
    else if (isa<YieldOp>(user))
      tensor = user->getParentOp()->getResult(use.getOperandNumber());
    else
      break;
  }
  return "kernel";
}

static StringRef getName(KernelOp kernel) {
  SmallVector<ComputeOp> computes = getComputes(kernel);
  for (ComputeOp compute : computes)
    if (compute.getPlacement() && compute.getOrigin())
      return compute.getOrigin()->split(' ').first;
  return findOperator(computes.back());
}

static SmallVector<StringRef> getOrigins(KernelOp kernel) {
  SmallVector<StringRef> origins;
  for (ComputeOp compute : getComputes(kernel))
    if (compute.getOrigin())
      compute.getOrigin()->split(origins, ' ');
  // An operator that takes several kernels is named by each.
  if (StringRef name = getName(kernel); !llvm::is_contained(origins, name))
    origins.push_back(name);
  return origins;
}

static LogicalResult checkLimit(KernelOp kernel, StringRef what, int64_t needed,
                                const Target &target, int64_t limit) {
  if (needed <= limit)
    return success();
  return emitError(kernel.getLoc())
         << "'weft." << getName(kernel) << "' needs " << needed << " " << what
         << ", but target '" << target.name << "' allows " << limit;
}

static LogicalResult checkBufferSizes(KernelOp kernel,
                                      const BindingLayout &layout,
                                      const Target &target) {
  int64_t largest = layout.constantBytes;
  for (TypeRange types : std::array<TypeRange, 2>{kernel.getOperandTypes(),
                                                  kernel.getResultTypes()})
    for (Type type : types)
      largest = std::max(largest, getBufferBytes(type));
  // Byte offsets are signed 32-bit numbers.
  int64_t addressable = std::min<int64_t>(target.maxBindingBytes, INT32_MAX);
  return checkLimit(kernel, "bytes in one buffer", largest, target,
                    addressable);
}

static bool areEqual(KernelOp a, KernelOp b) {
  return a->getAttr(kOwnBindingsAttr) == b->getAttr(kOwnBindingsAttr) &&
         llvm::equal(a.getInputs(), b.getInputs(),
                     [](Value x, Value y) {
                       return isConstantTensor(x) == isConstantTensor(y);
                     }) &&
         llvm::equal(a.getResults(), b.getResults(),
                     [](Value x, Value y) {
                       return status::isResult(x) == status::isResult(y);
                     }) &&
         OperationEquivalence::isRegionEquivalentTo(
             &a.getRegion(), &b.getRegion(),
             OperationEquivalence::IgnoreLocations);
}

namespace {

struct Generated {
  KernelOp source;
  FlatSymbolRefAttr symbol;
  Grid grid;
  /// Whether it binds the status word after its results.
  bool checksLoops;
};

class Generator {
public:
  Generator(ModuleOp module, const Target &target)
      : module(module), target(target) {}

  FailureOr<Generated> getOrGenerate(KernelOp kernel) {
    auto &alike = generated[{
        FunctionType::get(kernel.getContext(), kernel.getOperandTypes(),
                          kernel.getResultTypes()),
        kernel.getScheduleAttr(), kernel->getAttr(note::kKey)}];
    for (Generated &earlier : alike)
      if (areEqual(earlier.source, kernel))
        return earlier;
    FailureOr<Generated> made = generate(kernel);
    if (succeeded(made))
      alike.push_back(*made);
    return made;
  }

private:
  FailureOr<Generated> generate(KernelOp kernel) {
    std::optional<Launch> launch = Launch::match(kernel, target);
    if (!launch)
      return kernel.emitOpError("needs a schedule that suits it and the "
                                "target, and weights packed for it");
    BindingLayout layout(kernel);
    if (failed(checkBufferSizes(kernel, layout, target)))
      return failure();

    std::string name = (getName(kernel) + "_" + Twine(count++)).str();
    Shader shader(OpBuilder::atBlockEnd(module.getBody()), kernel.getLoc(),
                  name, target, launch->getThreads(),
                  launch->usesMatrixUnits());
    std::optional<Grid> grid = launch->emit(shader);
    bool checksLoops =
        target.maxLoopTurns && shader.getLoopTurns() > target.maxLoopTurns;
    if (checksLoops)
      shader.checkLoops(layout.count++, addLoopFault(kernel));
    shader.finish();
    if (!grid ||
        failed(checkLimit(kernel, "buffers", layout.count, target,
                          target.maxStorageBuffers)) ||
        failed(checkLimit(kernel, "threads", shader.getThreads(), target,
                          target.maxThreads)) ||
        failed(checkLimit(kernel, "bytes of shared memory",
                          shader.getSharedBytes(), target,
                          target.maxSharedBytes)))
      return failure();
    return Generated{kernel, FlatSymbolRefAttr::get(kernel.getContext(), name),
                     *grid, checksLoops};
  }

  int64_t addLoopFault(KernelOp kernel) const {
    return status::addFault(
        kernel->getParentOfType<func::FuncOp>(), kernel.getLoc(),
        ("'weft." + getName(kernel) + "' takes more than the " +
         Twine(target.maxLoopTurns) +
         " loop turns after which the driver of '" + target.name +
         "' stops a thread: use a GPU or a newer driver")
            .str());
  }

  ModuleOp module;
  const Target &target;
  DenseMap<std::tuple<Type, Attribute, Attribute>, SmallVector<Generated, 1>>
      generated;
  int64_t count = 0;
};

struct GenerateKernelsPass : impl::GenerateKernelsBase<GenerateKernelsPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registerSpirvDialect(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    std::optional<Target> resolved = resolveTarget(target, module);
    if (!resolved)
      return signalPassFailure();
    Generator generator(module, *resolved);
    SmallVector<std::pair<KernelOp, Generated>> replacements;
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
      bindConstants(function, *resolved);
      for (KernelOp kernel : function.getOps<KernelOp>()) {
        FailureOr<Generated> generated = generator.getOrGenerate(kernel);
        if (failed(generated))
          return signalPassFailure();
        replacements.emplace_back(kernel, *generated);
      }
    }
    for (auto &[kernel, generated] : replacements)
      replace(kernel, generated);
    module->setAttr(kTargetAttr,
                    StringAttr::get(&getContext(), resolved->name));
  }

  static void replace(KernelOp kernel, const Generated &generated) {
    OpBuilder builder(kernel);
    Location sources = builder.getFusedLoc(llvm::map_to_vector(
        getComputes(kernel), [](ComputeOp op) { return op.getLoc(); }));
    SmallVector<Type> results(kernel.getResultTypes());
    if (generated.checksLoops)
      results.push_back(RankedTensorType::get({}, builder.getI32Type()));
    auto dispatch = DispatchOp::create(
        builder, sources, results, generated.symbol, kernel.getInputs(),
        builder.getDenseI64ArrayAttr(generated.grid),
        builder.getStrArrayAttr(getOrigins(kernel)), kernel.getScheduleAttr(),
        UnitAttr(), DenseI64ArrayAttr());
    dispatch->setDiscardableAttrs(kernel->getDiscardableAttrDictionary());
    if (generated.checksLoops)
      status::addResult(kernel->getParentOfType<func::FuncOp>(),
                        dispatch.getResults().back());
    kernel.replaceAllUsesWith(
        dispatch.getResults().take_front(kernel.getNumResults()));
    kernel.erase();
  }
};

} // namespace
} // namespace weft
