#include "Rules.h"

using namespace mlir;
using namespace weft;

/// Up to here, exact positions fit a kernel's 32 bits.
static LogicalResult checkSampledExtents(StringRef name,
                                         ArrayRef<int64_t> extents,
                                         ErrorEmitter error) {
  constexpr int64_t kMax = 32000;
  if (*llvm::max_element(extents) > kMax)
    return error() << "expects " << name << " of at most " << kMax << ", got "
                   << formatList(extents);
  return success();
}

static LogicalResult checkSampledImage(Value image, ErrorEmitter error) {
  RankedTensorType type = getTensorType(image);
  return checkSampledExtents(
      "a height and width",
      type.getShape().slice(getRowAxis(type.getRank()), 2), error);
}

InferredType ResizeOp::inferType(Adaptor op, ErrorEmitter error) {
  ArrayRef<int64_t> size = op.getSize();
  std::optional<ArrayRef<int64_t>> step = op.getStep();
  if (failed(checkBatch("input", op.getInput(), 4, error)) ||
      failed(checkList("size", size, 2, 1, error)) ||
      (step && failed(checkList("step", *step, 4, 1, error))))
    return failure();
  RankedTensorType input = getTensorType(op.getInput());
  Type element = input.getElementType();
  bool averages = op.getMethod() == ResizeMethod::Area;
  bool mixesIntegers =
      op.getMethod() != ResizeMethod::Nearest && element.isInteger();
  if (mixesIntegers && !element.isInteger(8) && !element.isInteger(16))
    return error() << "expects floats or integers of 8 or 16 bits for method "
                   << stringifyEnum(op.getMethod()) << ", got " << element;
  if (averages && (step || op.getCoordinates() != ResizeCoordinates::HalfPixel))
    return error() << "expects neither step nor coordinates with method area";
  if ((averages || mixesIntegers) &&
      (failed(checkSampledImage(op.getInput(), error)) ||
       failed(checkSampledExtents("a size", size, error)) ||
       (step && failed(checkSampledExtents("a step", *step, error)))))
    return failure();
  return makeTensorType(
      {input.getDimSize(0), size[0], size[1], input.getDimSize(3)}, element,
      error);
}

OpFoldResult ResizeOp::fold(FoldAdaptor) {
  if (getInput().getType() == getType() && !getStep())
    return getInput();
  return {};
}

template <typename Adaptor>
static InferredType inferSampledType(Adaptor op, ArrayRef<int64_t> size,
                                     ErrorEmitter error) {
  RankedTensorType type = getTensorType(op.getSrc());
  if (failed(checkImage("src", op.getSrc(), error)) ||
      failed(checkSampledImage(op.getSrc(), error)) ||
      failed(
          checkBorderValue(op.getBorderValue(), type.getElementType(), error)))
    return failure();
  if (op.getMethod() == ResizeMethod::Area)
    return error() << "expects method nearest or bilinear, got area";
  SmallVector<int64_t> shape(type.getShape());
  llvm::copy(size, shape.begin() + getRowAxis(type.getRank()));
  return makeTensorType(shape, type.getElementType(), error);
}

/// The shape of `parameter` for one image, where each image of a batch may have
/// its own.
static ArrayRef<int64_t> dropBatch(Value parameter, size_t rank, Value image) {
  ArrayRef<int64_t> shape = getTensorType(parameter).getShape();
  ArrayRef<int64_t> images = getTensorType(image).getShape();
  return shape.drop_front(images.size() == 4 && shape.size() == rank + 1 &&
                          shape[0] == images[0]);
}

InferredType RemapOp::inferType(Adaptor op, ErrorEmitter error) {
  ArrayRef<int64_t> shape = dropBatch(op.getPositions(), 3, op.getSrc());
  if (shape.size() != 3 || shape[2] != 2 || llvm::is_contained(shape, 0))
    return error() << "expects positions of shape [height, width, 2], or that "
                      "for each image of a batch, got "
                   << formatList(getTensorType(op.getPositions()).getShape());
  return inferSampledType(op, shape.take_front(2), error);
}

InferredType WarpOp::inferType(Adaptor op, ErrorEmitter error) {
  ArrayRef<int64_t> shape = dropBatch(op.getMatrix(), 2, op.getSrc());
  if (shape.size() != 2 || shape[0] < 2 || shape[0] > 3 || shape[1] != 3)
    return error() << "expects a matrix of shape [2, 3] or [3, 3], or that for "
                      "each image of a batch, got "
                   << formatList(getTensorType(op.getMatrix()).getShape());
  if (failed(checkList("size", op.getSize(), 2, 1, error)))
    return failure();
  return inferSampledType(op, op.getSize(), error);
}
