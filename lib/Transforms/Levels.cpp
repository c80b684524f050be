#include "Levels.h"

#include "weft/Reference/Interpreter.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::transforms {

Value repeatOn(ImplicitLocOpBuilder &b, Operation *view, ValueRange operands) {
  Operation *repeated = b.clone(*view);
  repeated->setOperands(operands);
  Value result = repeated->getResult(0);
  result.setType(
      getTensorType(result).clone(getTensorType(operands[0]).getElementType()));
  return result;
}

Value Levels::spread(ImplicitLocOpBuilder &b, Value parameter) const {
  int64_t count = getTensorType(parameter).getNumElements();
  SmallVector<int64_t> shape;
  if (count > 1) {
    shape.assign(getTensorType(levels).getRank() - axis.value_or(0), 1);
    shape.front() = count;
  }
  return b.createOrFold<ReshapeOp>(parameter, shape);
}

std::vector<double> readNumbers(FoldableValues &foldable, Value tensor) {
  std::vector<double> numbers;
  if (!foldable.contains(tensor))
    return numbers;
  FailureOr<reference::Tensor> known = reference::evaluateConstant(tensor);
  for (int64_t i = 0; succeeded(known) && i < known->size(); ++i)
    numbers.push_back(known->getReal(i));
  return numbers;
}

bool isOrdinaryScale(FoldableValues &foldable, Value scale) {
  std::vector<double> numbers = readNumbers(foldable, scale);
  return !numbers.empty() && llvm::all_of(numbers, [](double number) {
    return number > 0x1p-60 && number < 0x1p60;
  });
}

static std::optional<Levels> describe(ImplicitLocOpBuilder &b,
                                      DequantizeOp op) {
  RankedTensorType type = op.getType();
  if (shapeOf(op.getInput()) != shapeOf(type) || isEmpty(op))
    return std::nullopt;
  std::optional<int64_t> axis;
  for (Value parameter : op.getOperands().drop_front()) {
    ArrayRef<int64_t> shape = getTensorType(parameter).getShape();
    if (ShapedType::isDynamicShape(shape))
      return std::nullopt;
    for (auto [i, extent] : llvm::enumerate(shape)) {
      auto own = static_cast<int64_t>(type.getRank() - shape.size() + i);
      if (extent > 1 && std::exchange(axis, own).value_or(own) != own)
        return std::nullopt;
    }
  }
  auto flatten = [&](Value parameter) {
    int64_t count = getTensorType(parameter).getNumElements();
    return b.createOrFold<ReshapeOp>(parameter, ArrayRef(count));
  };
  return Levels{op.getInput(), flatten(op.getScale()),
                flatten(op.getZeroPoint()), axis, op};
}

/// The axis of a view's result that is the whole of this axis of its input.
static std::optional<int64_t> followAxis(Operation *view, int64_t axis) {
  Shape from = shapeOf(view->getOperand(0)), to = shapeOf(view->getResult(0));
  if (auto transpose = dyn_cast<TransposeOp>(view))
    return invertPermutationVector(transpose.getPermutation())[axis];
  if (isa<ReshapeOp>(view))
    for (auto [i, extent] : llvm::enumerate(to))
      if (extent == from[axis] && product(ShapeRef(to).take_front(i)) ==
                                      product(ShapeRef(from).take_front(axis)))
        return i;
  auto slice = dyn_cast<SliceOp>(view);
  if (slice && to[axis] == from[axis] && slice.getStep()[axis] == 1)
    return axis;
  return std::nullopt;
}

static bool selectsElements(Operation *op) {
  auto pool = dyn_cast_if_present<Pool2DOp>(op);
  return pool ? pool.getPooling() == PoolingKind::Max
              : isa_and_present<ReshapeOp, SliceOp, TransposeOp>(op);
}

std::optional<Levels> findLevels(ImplicitLocOpBuilder &b,
                                 FoldableValues &foldable, Value reals) {
  SmallVector<Operation *> views;
  while (views.size() < kMaxViews && selectsElements(reals.getDefiningOp()))
    reals = views.emplace_back(reals.getDefiningOp())->getOperand(0);
  auto source = reals.getDefiningOp<DequantizeOp>();
  std::optional<Levels> found = source ? describe(b, source) : std::nullopt;
  if (!found)
    return std::nullopt;
  for (Operation *view : llvm::reverse(views)) {
    if (isa<Pool2DOp>(view) && !isOrdinaryScale(foldable, found->scale))
      return std::nullopt;
    if (found->axis) {
      found->axis = followAxis(view, *found->axis);
      if (!found->axis)
        return std::nullopt;
    }
    found->levels = repeatOn(b, view, found->levels);
  }
  return found;
}

} // namespace weft::transforms
