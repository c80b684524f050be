#include "Rules.h"

#include "weft/Support/Constants.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace weft;

InferredType ConstantOp::inferType(Adaptor op, ErrorEmitter error) {
  ElementsAttr value = op.getValue();
  if (!isa<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(value))
    return error() << "expects a dense or dense_resource value, got " << value;
  if (failed(checkTensor(value.getType(), error)))
    return failure();
  return cast<RankedTensorType>(value.getType());
}

LogicalResult weft::verifyResource(ConstantOp op) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue());
  if (!resource)
    return success();
  int64_t size = getByteSize(op.getType());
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
  return getTensorType(size,
                       IntegerType::get(op.getStartAttr().getContext(), 32));
}

InferredType ReshapeOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  InferredType type =
      makeTensorType(op.getShape(), input.getElementType(), error);
  if (succeeded(type) && type->getNumElements() != input.getNumElements())
    return error() << "expects a shape with the input's "
                   << input.getNumElements() << " elements, got "
                   << formatList(op.getShape());
  return type;
}

/// Folds an operator whose result is fixed by its shape, however many of its
/// kind precede it.
template <typename Op>
static OpFoldResult foldRepeated(Op op) {
  if (op.getInput().getType() == op.getType())
    return op.getInput();
  auto inner = op.getInput().template getDefiningOp<Op>();
  if (!inner)
    return {};
  if (inner.getInput().getType() == op.getType())
    return inner.getInput();
  op.getInputMutable().assign(inner.getInput());
  return op.getResult();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) { return foldRepeated(*this); }

InferredType TransposeOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  SmallVector<int64_t> sorted(op.getPermutation());
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq(input.getRank())))
    return error() << "expects a permutation of " << input.getRank()
                   << " axes, got " << formatList(op.getPermutation());
  SmallVector<int64_t> shape;
  for (int64_t axis : op.getPermutation())
    shape.push_back(input.getDimSize(axis));
  return input.clone(shape);
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (llvm::is_sorted(getPermutation()))
    return getInput();
  auto inner = getInput().getDefiningOp<TransposeOp>();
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
  if (failed(checkList("start", op.getStart(), rank, -kMaxExtent, error)) ||
      failed(checkList("size", op.getSize(), rank, 0, error)) ||
      failed(checkList("step", op.getStep(), rank, -kMaxExtent, error)))
    return failure();
  if (llvm::is_contained(op.getStep(), 0))
    return error() << "expects no step of 0, got " << formatList(op.getStep());

  for (auto [axis, extent, first, size, step] : llvm::enumerate(
           input.getShape(), op.getStart(), op.getSize(), op.getStep())) {
    int64_t last = first + (size - 1) * step;
    if (size > 0 &&
        (std::min(first, last) < 0 || std::max(first, last) >= extent))
      return error() << "expects indices within axis " << axis << " (extent "
                     << extent << "), got " << first << " to " << last;
  }
  return input.clone(op.getSize());
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  auto isZero = [](int64_t start) { return start == 0; };
  if (getInput().getType() == getType() && llvm::all_of(getStart(), isZero))
    return getInput();
  return {};
}

InferredType BroadcastOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  ArrayRef<int64_t> from = input.getShape(), to = op.getShape();
  auto stretches = [](int64_t a, int64_t b) { return a == 1 || a == b; };
  if (from.size() > to.size() ||
      !llvm::all_of_zip(from, to.take_back(from.size()), stretches))
    return error() << "expects an input that broadcasts to " << formatList(to)
                   << ", got " << formatList(from);
  return makeTensorType(to, input.getElementType(), error);
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) { return foldRepeated(*this); }

InferredType PadOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  Type element = input.getElementType();
  if (failed(checkList("before", op.getBefore(), input.getRank(), 0, error)) ||
      failed(checkList("after", op.getAfter(), input.getRank(), 0, error)) ||
      failed(checkBorderValue(op.getBorderValue(), element, error)))
    return failure();
  Border border = op.getBorder();
  if (border == Border::Undefined)
    return error() << "expects border constant, replicate or reflect101, got "
                      "undefined";

  SmallVector<int64_t> shape;
  for (auto [axis, extent, before, after] :
       llvm::enumerate(input.getShape(), op.getBefore(), op.getAfter())) {
    int64_t added = std::max(before, after);
    int64_t needed = border == Border::Reflect101 ? added + 1 : 1;
    if (border != Border::Constant && added > 0 && extent < needed)
      return error() << "expects axis " << axis << " to have extent " << needed
                     << " or more for this " << stringifyEnum(border)
                     << " border, got " << extent;
    shape.push_back(before + extent + after);
  }
  return makeTensorType(shape, element, error);
}

OpFoldResult PadOp::fold(FoldAdaptor) {
  if (getInput().getType() == getType())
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

  SmallVector<int64_t> shape(first.getShape());
  int64_t total = 0;
  for (Value input : op.getInputs()) {
    RankedTensorType type = getTensorType(input);
    if (type.getRank() == first.getRank())
      shape[axis] = type.getDimSize(axis);
    if (type != first.clone(shape))
      return error() << "expects inputs that differ along axis " << axis
                     << " only, got " << first << " and " << type;
    total += shape[axis];
  }
  shape[axis] = total;
  return makeTensorType(shape, first.getElementType(), error);
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  SmallVector<Value> filled;
  for (Value input : getInputs()) {
    if (input.getType() == getType())
      return input;
    if (getTensorType(input).getDimSize(getAxis()) > 0)
      filled.push_back(input);
  }
  if (filled.size() == getInputs().size())
    return {};
  getInputsMutable().assign(filled);
  return getResult();
}

InferredType GatherOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  int64_t axis = op.getAxis();
  if (failed(checkAxis(axis, input, error)))
    return failure();
  if (input.getDimSize(axis) == 0 &&
      getTensorType(op.getIndices()).getNumElements() > 0)
    return error() << "expects elements along axis " << axis << ", got "
                   << input;
  SmallVector<int64_t> shape(input.getShape().take_front(axis));
  llvm::append_range(shape, getTensorType(op.getIndices()).getShape());
  llvm::append_range(shape, input.getShape().drop_front(axis + 1));
  return makeTensorType(shape, input.getElementType(), error);
}
