#include "AlignedCopies.h"
#include "BindConstants.h"
#include "Skeletons/Skeletons.h"
#include "weft/Analysis/Access.h"
#include "weft/Conversion/ElementToKernel/Passes.h"
#include "weft/Dialect/Element/Notes.h"
#include "weft/Dialect/Kernel/Grid.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Program/Status.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Dialect/Weft/Counts.h"
#include "weft/Schedule/Packing.h"
#include "weft/Schedule/Passes.h"
#include "weft/Schedule/SizedSchedule.h"
#include "weft/Target/Limits.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OperationSupport.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_CONVERTELEMENTTOKERNEL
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

static LogicalResult checkBufferSizes(KernelOp kernel,
                                      const BindingLayout &layout,
                                      const Target &target) {
  int64_t largest = layout.constantBytes;
  for (TypeRange types : std::array<TypeRange, 2>{kernel.getOperandTypes(),
                                                  kernel.getResultTypes()})
    for (Type type : types)
      largest = std::max(largest, getBufferBytes(type).getBounds().min);
  // The runtime checks sizes that vary.
  return checkLimit(kernel.getLoc(), getName(kernel), "bytes in one buffer",
                    largest, target, target.getAddressableBytes());
}

static LogicalResult checkFused(func::FuncOp function) {
  for (Operation &op : function.getOps())
    if (!isa<KernelOp, CopySliceOp, DispatchOp, func::ReturnOp>(op) &&
        !isUnfused(&op) && !op.hasTrait<OpTrait::ConstantLike>())
      return op.emitOpError("is in no kernel: run --weft-expand-elements, "
                            "--weft-fuse and --weft-schedule first");
  return success();
}

static LogicalResult checkPacking(const Plan &plan, const Target &target) {
  for (auto [domain, schedule] : llvm::zip(plan.domains, plan.schedules)) {
    if (!isa<MatrixTilesAttr>(schedule))
      continue;
    Contraction whole = *Contraction::of(domain.kernel);
    if (ReadOp weights = whole.getWeights();
        weights && weights.getTensor().getType().getShape() !=
                       ArrayRef(Packing(whole, schedule, target).shape))
      return domain.kernel.emitOpError(
          "needs its weights packed for its schedule: run --weft-pack-weights");
  }
  return success();
}

static bool areEqual(KernelOp a, KernelOp b) {
  return a.getKind() == b.getKind() &&
         a->getAttr(SizedSchedule::kAttr) == b->getAttr(SizedSchedule::kAttr) &&
         a->getAttr(kOwnBindingsAttr) == b->getAttr(kOwnBindingsAttr) &&
         llvm::equal(a.getInputs(), b.getInputs(),
                     [](Value x, Value y) {
                       return isConstantTensor(x) == isConstantTensor(y) &&
                              getCountOf(x) == getCountOf(y);
                     }) &&
         llvm::equal(a.getResults(), b.getResults(),
                     [](Value x, Value y) {
                       return status::isResult(x) == status::isResult(y);
                     }) &&
         OperationEquivalence::isRegionEquivalentTo(
             &a.getRegion(), &b.getRegion(),
             OperationEquivalence::IgnoreLocations);
}

/// A launcher knows one grid for each dispatch, so only others have variants.
static bool isDirect(KernelOp kernel) {
  auto function = kernel->getParentOfType<func::FuncOp>();
  return !isBody(function) &&
         findCountsUsed(kernel, findCounts(function)).empty();
}

namespace {

struct Generated {
  KernelOp source;
  mutable kernel::FuncOp function;
  SmallVector<Attribute> variants = {};
  SmallVector<AlignedCopy, 2> aligned = {};
};

class Generator {
public:
  Generator(ModuleOp module, const Target &target)
      : module(module), target(target) {}

  FailureOr<Generated> getOrGenerate(KernelOp kernel,
                                     SmallVector<AlignedCopy, 2> aligned) {
    // Stages may fit each other only in the form that their extents had.
    llvm::erase_if(aligned, [&](const AlignedCopy &copy) {
      return !Plan::exists(copy.kernel, target);
    });
    auto &alike = generated[{
        FunctionType::get(kernel.getContext(), kernel.getOperandTypes(),
                          kernel.getResultTypes()),
        kernel.getScheduleAttr(), kernel->getAttr(note::kKey)}];
    for (Generated &earlier : alike)
      if (earlier.aligned.size() == aligned.size() &&
          isDirect(earlier.source) == isDirect(kernel) &&
          areEqual(earlier.source, kernel))
        return earlier;
    FailureOr<Generated> made = generate(kernel);
    if (failed(made))
      return failure();
    made->aligned = aligned;
    if (isDirect(kernel) && failed(addVariants(*made)))
      return failure();
    return alike.emplace_back(*made);
  }

private:
  /// Only the most aligned sizes have more schedules than one.
  LogicalResult addVariants(Generated &made) {
    auto add = [&](const AlignedCopy &copy, const Extent &misfit,
                   double scale) {
      FailureOr<Generated> variant = generate(copy.kernel, scale);
      if (succeeded(variant))
        made.variants.push_back(DispatchOp::Variant{
            FlatSymbolRefAttr::get(variant->function),
            variant->function.getGrid(), copy.misalignment + misfit}
                                    .toAttribute());
      return succeeded(variant);
    };
    AlignedCopy most = made.aligned.empty() ? AlignedCopy{made.source, 0}
                                            : made.aligned.front();
    KernelOp kernel = most.kernel;
    Attribute own = kernel.getScheduleAttr();
    Extent points = SizedSchedule::countPoints(made.source);
    for (const SizedSchedule &sized : SizedSchedule::listOf(kernel)) {
      kernel.setScheduleAttr(sized.schedule);
      // The threshold lies about halfway to the size that it was chosen for.
      double halfway =
          static_cast<double>(std::max<int64_t>(sized.threshold, 1)) /
          static_cast<double>(getTypical(points).front());
      if (Plan::exists(kernel, target) &&
          !add(most, sized.measureMisfit(points), halfway * halfway))
        return failure();
    }
    kernel.setScheduleAttr(own);
    return success(llvm::all_of(made.aligned, [&](const AlignedCopy &copy) {
      return add(copy, 0, 1);
    }));
  }

  FailureOr<Generated> generate(KernelOp kernel, double scale = 1) {
    FailureOr<Plan> plan = Plan::of(kernel, target);
    if (failed(plan) || failed(checkPacking(*plan, target)) ||
        failed(checkBufferSizes(kernel, BindingLayout(kernel), target)))
      return failure();

    auto builder = OpBuilder::atBlockEnd(module.getBody());
    StringRef origin = getName(kernel);
    auto function = kernel::FuncOp::create(
        builder, kernel.getLoc(), (origin + "_" + Twine(count++)).str(),
        Shape{1, 1, 1}, plan->threads, target.subgroupSize, origin,
        /*checks_loops=*/false, /*lane_layouts=*/nullptr);
    function.getRegion().emplaceBlock();
    Extent tiles =
        emitKernel(kernel, *plan, scale, function, target).getCount();
    function.setGrid(layOutGrid(tiles, target));
    return Generated{kernel, function};
  }

  ModuleOp module;
  const Target &target;
  DenseMap<std::tuple<Type, Attribute, Attribute>, SmallVector<Generated, 1>>
      generated;
  int64_t count = 0;
};

struct ConvertElementToKernelPass
    : impl::ConvertElementToKernelBase<ConvertElementToKernelPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    std::optional<Target> resolved = resolveTarget(target, module);
    if (!resolved)
      return signalPassFailure();
    if (auto earlier = module->getAttrOfType<StringAttr>(kTargetAttr);
        earlier && earlier != resolved->name) {
      module.emitError("has been lowered for the target ")
          << earlier << ", not for \"" << resolved->name << "\"";
      return signalPassFailure();
    }
    Generator generator(module, *resolved);
    SmallVector<std::pair<KernelOp, Generated>> replacements;
    std::deque<AlignedCopies> copies;
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
      if (failed(checkFused(function)))
        return signalPassFailure();
      bindConstants(function, *resolved);
      AlignedCopies &aligned = copies.emplace_back(function);
      if (failed(schedule(aligned)))
        return signalPassFailure();
      for (KernelOp kernel : function.getOps<KernelOp>()) {
        FailureOr<Generated> generated =
            generator.getOrGenerate(kernel, aligned.ofKernel.lookup(kernel));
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

  LogicalResult schedule(const AlignedCopies &aligned) {
    OpPassManager passes(func::FuncOp::getOperationName());
    passes.addPass(createScheduleKernels({target, /*stages=*/false}));
    return success(llvm::all_of(aligned.functions, [&](const auto &copy) {
      return succeeded(runPipeline(passes, *copy));
    }));
  }

  /// The tuner and the profiler run the typical size.
  static void describeTypical(DispatchOp dispatch,
                              ArrayRef<AlignedCopy> copies) {
    const auto *copy = llvm::find_if(copies, [](const AlignedCopy &each) {
      return each.misalignment.getTypical() == 0;
    });
    if (copy == copies.end())
      return;
    KernelOp aligned = copy->kernel;
    dispatch.setScheduleAttr(aligned.getScheduleAttr());
    for (StringRef name : {note::kKey, note::kChoices})
      if (Attribute value = aligned->getAttr(name))
        dispatch->setDiscardableAttr(name, value);
  }

  static void replace(KernelOp kernel, const Generated &generated) {
    OpBuilder builder(kernel);
    Location sources = builder.getFusedLoc(llvm::map_to_vector(
        getComputes(kernel), [](ComputeOp op) { return op.getLoc(); }));
    auto dispatch = DispatchOp::create(
        builder, sources, kernel.getResultTypes(),
        generated.function.getSymName(), kernel.getInputs(),
        generated.function.getGridAttr(), getOrigins(kernel));
    dispatch.setScheduleAttr(kernel.getScheduleAttr());
    dispatch->setDiscardableAttrs(kernel->getDiscardableAttrDictionary());
    dispatch->removeAttr(SizedSchedule::kAttr);
    if (!generated.variants.empty())
      dispatch.setVariantsAttr(builder.getArrayAttr(generated.variants));
    describeTypical(dispatch, generated.aligned);
    kernel.replaceAllUsesWith(dispatch);
    kernel.erase();
  }
};

} // namespace
} // namespace weft
