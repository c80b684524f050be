#include "weft/Conversion/WeftToElement/Passes.h"
#include "weft/Dialect/Element/Notes.h"
#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Program/States.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Dialect/Weft/Counts.h"
#include "weft/Dialect/Weft/Markers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <set>

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_EXPANDELEMENTS
#include "weft/Conversion/WeftToElement/Passes.h.inc"

/// Kernels index with 32 bits.
constexpr int64_t kMaxElements = (int64_t{1} << 31) - (1 << 20);

static bool isEmpty(Type tensor) { return product(shapeOf(tensor)) == 0; }

static LogicalResult checkFitsKernels(Operation *op, Type type) {
  if (!hasKnownShape(type))
    return op->emitOpError("needs tensors whose extents are constants or "
                           "expressions, got ")
           << type;
  Type element = getElementTypeOrSelf(type);
  if (!element.isF32() && !element.isF16() && !element.isInteger())
    return op->emitOpError("cannot run on the device with elements of type ")
           << element;
  Shape shape = shapeOf(type);
  if (product(shape).isAtLeast(kMaxElements + 1))
    return op->emitOpError("needs tensors of at most ")
           << kMaxElements << " elements on the device, got " << type;
  if (isEmpty(type) && !isConstant(shape))
    return op->emitOpError("expects a fixed shape for a tensor without "
                           "elements, got ")
           << type;
  return success();
}

/// The runtime checks the tensors that it stores, but not the virtual ones.
static void requireFit(func::FuncOp function) {
  SmallVector<Attribute> requirements;
  if (auto known = function->getAttrOfType<ArrayAttr>(kRequiresAttribute))
    llvm::append_range(requirements, known);
  std::set<Extent, ExtentOrder> required;
  for (ComputeOp compute : function.getOps<ComputeOp>())
    if (Extent elements = product(getCapacity(compute.getExtents()));
        !elements.isAtMost(kMaxElements) && required.insert(elements).second)
      requirements.push_back(RequirementAttr::get(
          function.getContext(), Requirement{kMaxElements, elements},
          StringAttr::get(function.getContext(),
                          "a tensor on the device may have at most " +
                              Twine(kMaxElements) + " elements")));
  if (!required.empty())
    function->setAttr(kRequiresAttribute,
                      ArrayAttr::get(function.getContext(), requirements));
}

/// Whether two tensors have the same numbers, in whatever type they are stored.
static bool areAlike(Value a, Value b) {
  auto findSource = [](Value tensor) {
    auto cast = tensor.getDefiningOp<CastOp>();
    return cast && cast->hasAttr(kForStorageAttribute) ? cast.getInput()
                                                       : tensor;
  };
  auto getSplat = [](Value tensor) -> std::optional<double> {
    SplatElementsAttr splat;
    if (matchPattern(tensor, m_Constant(&splat)) &&
        isa<FloatType>(splat.getElementType()))
      return splat.getSplatValue<APFloat>().convertToDouble();
    return std::nullopt;
  };
  return findSource(a) == findSource(b) ||
         (getSplat(a) && getSplat(a) == getSplat(b));
}

/// Such a comparison is a maximum or a minimum, which a last bit hardly moves.
static bool onlyPicksAnOperand(Operation *op) {
  auto compare = dyn_cast<CompareOp>(op);
  return compare && llvm::all_of(op->getUsers(), [&](Operation *user) {
           auto where = dyn_cast<WhereOp>(user);
           auto picks = [&](Value a, Value b) {
             return areAlike(where.getIfTrue(), a) &&
                    areAlike(where.getIfFalse(), b);
           };
           return where && isa<FloatType>(where.getType().getElementType()) &&
                  (picks(compare.getLhs(), compare.getRhs()) ||
                   picks(compare.getRhs(), compare.getLhs()));
         });
}

/// Fused f16 arithmetic keeps more bits than f16 has. These operators may not,
/// since an integer depends on them, and fusion never changes an integer.
static DenseSet<Operation *> findRoundingOps(Block &body) {
  DenseSet<Operation *> rounding;
  auto needsRounded = [&](Operation *user) {
    return rounding.contains(user) || isControl(user) ||
           (isa<func::ReturnOp>(user) &&
            isBody(cast<func::FuncOp>(user->getParentOp()))) ||
           (user->getNumResults() == 1 &&
            getElementTypeOrSelf(user->getResult(0)).isInteger() &&
            !onlyPicksAnOperand(user));
  };
  for (Operation &op : llvm::reverse(body))
    if (llvm::any_of(op.getUsers(), needsRounded))
      rounding.insert(&op);
  return rounding;
}

static void roundElement(ComputeOp compute, ElementBuilder &builder) {
  Operation *yield = compute.getBody()->getTerminator();
  builder.setInsertionPoint(yield);
  yield->setOperand(
      0, Scalar(builder, compute.getElement()).saturate(builder.getF16Type()));
}

/// Whether `op` is a product that only one sum reads. Contracted into one of
/// several readers, it would differ from itself, as in `p - max(p)`.
static bool feedsOneSum(Operation *op) {
  if (!isa<MulOp>(op))
    return false;
  do {
    if (!op->hasOneUse())
      return false;
    op = *op->user_begin();
  } while (isa<CastOp>(op) || op->hasTrait<trait::View>());
  return isa<AddOp, SubOp, ReduceOp>(op);
}

static LogicalResult expand(Operation *op, bool rounds) {
  auto elements = dyn_cast<ElementOpInterface>(op);
  if (!elements)
    return op->emitOpError("is not an operator that Weft can compile");
  for (Type type :
       llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (failed(checkFitsKernels(op, type)))
      return failure();

  ElementBuilder builder(op);
  if (isEmpty(op->getResult(0).getType())) {
    auto type = cast<ShapedType>(op->getResult(0).getType());
    op->replaceAllUsesWith(ConstantOp::create(
        builder, DenseElementsAttr::get(type, ArrayRef<Attribute>())));
    return success();
  }
  if (rounds)
    op->removeDiscardableAttr(kForStorageAttribute);
  Value result = elements.buildElements(builder);
  if (!result)
    return failure();
  auto compute = result.getDefiningOp<ComputeOp>();
  compute.setOrigin(op->getName().stripDialect());
  if (auto product = compute.getElement().getDefiningOp<arith::MulFOp>();
      product && !feedsOneSum(op))
    product->setAttr(note::kRounded, builder.getUnitAttr());
  if (rounds && compute.getType().getElementType().isF16() &&
      !op->hasTrait<trait::View>())
    roundElement(compute, builder);
  op->replaceAllUsesWith(ValueRange(result));
  op->erase();
  return success();
}

static LogicalResult replaceByCopy(OpOperand &use) {
  Value tensor = use.get();
  if (failed(checkFitsKernels(use.getOwner(), tensor.getType())))
    return failure();
  if (isEmpty(tensor.getType()))
    return success();
  ElementBuilder builder(use.getOwner());
  ComputeOp copy =
      builder.compute(cast<RankedTensorType>(tensor.getType()),
                      [&](Coords at) { return builder.read(tensor, at); });
  copy.setOrigin("copy");
  use.set(copy);
  return success();
}

/// Whether the function itself gives `tensor` memory of its own.
static bool isWritten(Value tensor) {
  Operation *producer = tensor.getDefiningOp();
  return isa_and_present<ComputeOp, KernelOp>(producer) || isUnfused(producer);
}

/// The uses that lead from each growing state's argument to its result.
static DenseSet<OpOperand *> findGrowth(func::FuncOp function) {
  DenseSet<OpOperand *> uses;
  for (OpOperand &result : function.front().getTerminator()->getOpOperands())
    if (function.getResultAttr(result.getOperandNumber(), kLengthAttribute))
      for (OpOperand *use = &result; use && uses.insert(use).second;) {
        auto append = use->get().getDefiningOp<AppendOp>();
        use = append ? &append.getStorageMutable() : nullptr;
      }
  return uses;
}

/// Whether a step appends to a value that its loop carries, and carries that
/// on.
static bool growsInLoop(OpOperand &storage) {
  Operation *append = storage.getOwner();
  auto carried = dyn_cast<BlockArgument>(storage.get());
  return append->hasAttr(kCarriedAttribute) && carried && append->hasOneUse() &&
         isa<func::ReturnOp>(*append->user_begin()) &&
         append->use_begin()->getOperandNumber() == carried.getArgNumber();
}

/// Each output is a buffer of its own, which some kernel has to write. So is
/// what is overwritten. Only a kernel's own code can read a constant.
static LogicalResult addCopies(func::FuncOp function) {
  DenseSet<OpOperand *> growth = findGrowth(function);
  DenseSet<Value> taken;
  for (OpOperand *use : growth)
    taken.insert(use->get());
  auto needsCopy = [&](OpOperand &use) {
    Value tensor = use.get();
    if (isa<func::ReturnOp>(use.getOwner()))
      return !isWritten(tensor) || !taken.insert(tensor).second;
    if (use.getOperandNumber() < getOverwritten(use.getOwner()).size())
      return !tensor.hasOneUse() || (!isWritten(tensor) && !growsInLoop(use));
    return !isWritten(tensor) && !isa<BlockArgument>(tensor);
  };
  for (Operation &op : function.front())
    if (isUnfused(&op) || isa<func::ReturnOp>(op))
      for (OpOperand &use : op.getOpOperands())
        if (!growth.contains(&use) && needsCopy(use) &&
            failed(replaceByCopy(use)))
          return failure();
  return success();
}

static void eraseDeadOps(Block &body) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op))
      op.erase();
}

namespace {
struct ExpandElementsPass : impl::ExpandElementsBase<ExpandElementsPass> {
  void runOnOperation() override {
    if (!getOperation().getBody().hasOneBlock()) {
      getOperation().emitOpError("needs a body of one block");
      return signalPassFailure();
    }
    Block &body = getOperation().front();
    eraseDeadOps(body);
    DenseSet<Operation *> rounding = findRoundingOps(body);
    for (Operation &op : llvm::make_early_inc_range(body.without_terminator()))
      if (!isa<ComputeOp, KernelOp>(op) && !isUnfused(&op) &&
          !op.hasTrait<OpTrait::ConstantLike>() &&
          failed(expand(&op, rounding.contains(&op))))
        return signalPassFailure();
    if (failed(addCopies(getOperation())))
      return signalPassFailure();
    eraseDeadOps(body);
    requireFit(getOperation());
  }
};
} // namespace

} // namespace weft
