#include "Rules.h"

#include "weft/Dialect/Weft/Counts.h"
#include "weft/Support/Constants.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace weft;

InferredType ConstantOp::inferType(Adaptor op, ErrorEmitter error) {
  ElementsAttr value = op.getValue();
  if (!isa<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(value))
    return error() << "expects a dense or dense_resource value, got " << value;
  if (!value.getShapedType().hasStaticShape())
    return error() << "expects a fixed shape, got " << value.getType();
  if (failed(checkTensor(value.getType(), error)))
    return failure();
  return cast<RankedTensorType>(value.getType());
}

LogicalResult weft::verifyResource(ConstantOp op) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue());
  if (!resource)
    return success();
  int64_t size = getByteSize(op.getType());
  if (size != 0 && !resource.getRawHandle().getBlob())
    return op.emitOpError()
           << "has no data for the resource '"
           << resource.getRawHandle().getKey()
           << "': save the module with its weights, and elide nothing";
  if (std::ssize(resource.getData()) != size)
    return op.emitOpError() << "expects " << size << " bytes in resource '"
                            << resource.getRawHandle().getKey() << "', got "
                            << resource.getData().size();
  return success();
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

InferredType RangeOp::inferType(Adaptor op, ErrorEmitter error) {
  Shape start = op.getStartAttr().getExtents();
  Shape size = op.getSizeAttr().getExtents();
  if (start.size() != 1 || size.size() != 1)
    return error() << "expects one start and one size, got "
                   << formatList(start) << " and " << formatList(size);
  InferredType type = makeTensorType(
      size, IntegerType::get(op.getStartAttr().getContext(), 32), error);
  if (failed(type) ||
      failed(checkList("step", Shape{op.getStep()}, 1, INT32_MIN, error)))
    return failure();
  constexpr StringLiteral kRule = "expects elements that fit an i32";
  Extent distance = size[0] == 0 ? 0 : (size[0] - 1) * op.getStep();
  auto fits = [&](const Extent &element) {
    return error.requireAtLeast(element, INT32_MIN, kRule) &&
           error.requireAtLeast(INT32_MAX, element, kRule);
  };
  if (!fits(start[0]) || !fits(start[0] + distance))
    return error() << kRule << ", got " << size[0] << " from " << start[0]
                   << " in steps of " << op.getStep();
  return type;
}

InferredType ReshapeOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  Shape shape = op.getShapeAttr().getExtents();
  Extent elements = product(shapeOf(input));
  InferredType type = makeTensorType(shape, input.getElementType(), error);
  if (succeeded(type) &&
      !error.requireEqual(product(shape), elements,
                          "expects a shape with as many elements as the input"))
    return error() << "expects a shape with the input's " << elements
                   << " elements, got " << formatList(shape);
  return type;
}

/// Folds an operator whose result is fixed by its shape, however many of its
/// kind precede it.
template <typename Op>
static OpFoldResult foldRepeated(Op op, Op inner) {
  if (!hasKnownShapes(op))
    return {};
  if (op.getInput().getType() == op.getType())
    return op.getInput();
  if (!inner)
    return {};
  if (inner.getInput().getType() == op.getType())
    return inner.getInput();
  op.getInputMutable().assign(inner.getInput());
  return op.getResult();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  return foldRepeated(*this, getProducer<ReshapeOp>(getInput()));
}

InferredType TransposeOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  SmallVector<int64_t> sorted(op.getPermutation());
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq(input.getRank())))
    return error() << "expects a permutation of " << input.getRank()
                   << " axes, got " << formatList(op.getPermutation());
  Shape from = shapeOf(input), shape;
  for (int64_t axis : op.getPermutation())
    shape.push_back(from[axis]);
  return getTensorType(shape, input.getElementType());
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (!hasKnownShapes(*this))
    return {};
  if (llvm::is_sorted(getPermutation()))
    return getInput();
  auto inner = getProducer<TransposeOp>(getInput());
  if (!inner)
    return {};
  SmallVector<int64_t> composed;
  for (int64_t axis : getPermutation())
    composed.push_back(inner.getPermutation()[axis]);
  if (llvm::is_sorted(composed))
    return inner.getInput();
  getInputMutable().assign(inner.getInput());
  setPermutation(composed);
  return getResult();
}

InferredType SliceOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  size_t rank = input.getRank();
  Shape starts = op.getStartAttr().getExtents();
  Shape sizes = op.getSizeAttr().getExtents();
  if (failed(checkList("start", starts, rank, -kMaxExtent, error)) ||
      failed(checkList("size", sizes, rank, 0, error)) ||
      failed(checkList("step", op.getStep(), rank, -kMaxExtent, error)))
    return failure();
  if (llvm::is_contained(op.getStep(), 0))
    return error() << "expects no step of 0, got " << formatList(op.getStep());

  for (auto [axis, extent, first, size, step] :
       llvm::enumerate(shapeOf(input), starts, sizes, op.getStep())) {
    Extent last = first + (size - 1) * step;
    std::string rule = "expects indices within axis " + std::to_string(axis);
    // A count may leave the slice without indices.
    auto holds = [&](const Extent &lhs, const Extent &rhs) {
      return dependsOnCounts(size)
                 ? error.requireAtLeast((lhs - rhs).max(-size), 0, rule)
                 : error.requireAtLeast(lhs, rhs, rule);
    };
    if (size != 0 && !(holds(step > 0 ? first : last, 0) &&
                       holds(extent, (step > 0 ? last : first) + 1)))
      return error() << rule << " (extent " << extent << "), got " << first
                     << " to " << last;
  }
  return makeTensorType(sizes, input.getElementType(), error);
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  if (!hasKnownShapes(*this) || getInput().getType() != getType())
    return {};
  for (auto [start, size, step] :
       llvm::zip(getStartAttr().getExtents(), shapeOf(getType()), getStep()))
    if (start != 0 || (step != 1 && !size.isAtMost(1)))
      return {};
  return getInput();
}

InferredType BroadcastOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  Shape from = shapeOf(input), to = op.getShapeAttr().getExtents();
  if (!requireBroadcast(
          from, to, "expects an extent that varies to stay as it is", error))
    return error() << "expects an input that broadcasts to " << formatList(to)
                   << ", got " << formatList(from);
  return makeTensorType(to, input.getElementType(), error);
}

/// Whether `op` turns an extent that varies into a constant 1, which alone can
/// be stretched.
static bool fixesUnitAxis(BroadcastOp op) {
  Shape from = shapeOf(op.getInput()), to = shapeOf(op.getType());
  return !llvm::all_of_zip(from, ShapeRef(to).take_back(from.size()),
                           [](const Extent &own, const Extent &extent) {
                             return own == 1 || extent != 1;
                           });
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  auto inner = getProducer<BroadcastOp>(getInput());
  return foldRepeated(*this,
                      inner && !fixesUnitAxis(inner) ? inner : BroadcastOp());
}

InferredType PadOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  Type element = input.getElementType();
  Shape befores = op.getBeforeAttr().getExtents();
  Shape afters = op.getAfterAttr().getExtents();
  if (failed(checkList("before", befores, input.getRank(), 0, error)) ||
      failed(checkList("after", afters, input.getRank(), 0, error)) ||
      failed(checkBorderValue(op.getBorderValue(), element, error)))
    return failure();
  Border border = op.getBorder();
  if (border == Border::Undefined)
    return error() << "expects border constant, replicate or reflect101, got "
                      "undefined";

  Shape shape;
  for (auto [axis, extent, before, after] :
       llvm::enumerate(shapeOf(input), befores, afters)) {
    Extent added = before.max(after);
    Extent needed = border == Border::Reflect101 ? added + 1 : 1;
    if (border != Border::Constant && added != 0 &&
        !error.requireAtLeast(extent, needed,
                              "expects axis " + Twine(axis) +
                                  " to be long enough for its " +
                                  stringifyEnum(border) + " border"))
      return error() << "expects axis " << axis << " to have extent " << needed
                     << " or more for this " << stringifyEnum(border)
                     << " border, got " << extent;
    shape.push_back(before + extent + after);
  }
  return makeTensorType(shape, element, error);
}

OpFoldResult PadOp::fold(FoldAdaptor) {
  if (hasKnownShapes(*this) && getInput().getType() == getType())
    return getInput();
  return {};
}

InferredType ConcatOp::inferType(Adaptor op, ErrorEmitter error) {
  if (op.getInputs().empty())
    return error() << "expects at least one input, got none";
  RankedTensorType first = getTensorType(op.getInputs().front());
  int64_t axis = op.getAxis();
  if (failed(checkAxis(axis, first, error)))
    return failure();

  Shape shape = shapeOf(first);
  Extent total = 0;
  std::string rule =
      "expects inputs that differ along axis " + std::to_string(axis) + " only";
  for (Value input : op.getInputs()) {
    RankedTensorType type = getTensorType(input);
    if (type.getRank() == first.getRank())
      shape[axis] = extentOf(input, axis);
    std::optional<Shape> both = unifyShapes(shape, shapeOf(type), rule, error);
    if (!both || type.getElementType() != first.getElementType())
      return error() << rule << ", got " << first << " and " << type;
    shape = *both;
    total += shape[axis];
  }
  shape[axis] = total;
  return makeTensorType(shape, first.getElementType(), error);
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  if (!hasKnownShapes(*this))
    return {};
  SmallVector<Value> filled;
  for (Value input : getInputs()) {
    if (input.getType() == getType())
      return input;
    if (extentOf(input, getAxis()) != 0)
      filled.push_back(input);
  }
  // An empty input may be the one whose other extents the result has.
  auto hasResultExtents = [&](Value input) {
    Shape shape = shapeOf(input);
    shape[getAxis()] = extentOf(getResult(), getAxis());
    return shape == shapeOf(getType());
  };
  if (filled.size() == getInputs().size() ||
      llvm::none_of(filled, hasResultExtents))
    return {};
  getInputsMutable().assign(filled);
  return getResult();
}

InferredType GatherOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  int64_t axis = op.getAxis();
  if (failed(checkAxis(axis, input, error)))
    return failure();
  Shape shape = shapeOf(input), indices = shapeOf(op.getIndices());
  if (!requireElements(shape[axis],
                       "expects elements along axis " + Twine(axis), error,
                       indices))
    return error() << "expects elements along axis " << axis << ", got "
                   << input;
  shape.insert(shape.erase(shape.begin() + axis), indices.begin(),
               indices.end());
  return makeTensorType(shape, input.getElementType(), error);
}
