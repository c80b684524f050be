#include "../Ratios.h"
#include "Rules.h"

#include <numeric>

using namespace mlir;
using namespace weft;

/// Up to here, exact positions fit a kernel's 32 bits.
static LogicalResult checkSampledExtents(StringRef name, ShapeRef extents,
                                         ErrorEmitter error) {
  constexpr int64_t kMax = 32000;
  std::string rule = ("expects " + name + " of at most " + Twine(kMax)).str();
  for (const Extent &extent : extents)
    if (!error.requireAtLeast(kMax, extent, rule))
      return error() << rule << ", got " << formatList(extents);
  return success();
}

static LogicalResult checkSampledImage(Value image, ErrorEmitter error) {
  Shape shape = shapeOf(image);
  return checkSampledExtents(
      "a height and width",
      ShapeRef(shape).slice(getRowAxis(std::ssize(shape)), 2), error);
}

/// Without the factors that both provably have, so `h : 2 * h` is `1 : 2`.
static Ratio reduce(const Extent &from, const Extent &to) {
  int64_t own = from.getAlignment(), other = to.getAlignment();
  int64_t common = std::gcd(own, other);
  if (from * other == to * own)
    return {own / common, other / common};
  return {from.floorDiv(common), to.floorDiv(common)};
}

Ratio weft::getRatio(ResizeOp::Adaptor op, int axis) {
  if (std::optional<ArrayRef<int64_t>> step = op.getStep())
    return reduce((*step)[2 * axis], (*step)[2 * axis + 1]);
  Extent from = extentOf(op.getInput(), axis + 1);
  Extent to = op.getSizeAttr().getExtents()[axis];
  // A lone pixel lies at 0 under any ratio.
  if (op.getCoordinates() == ResizeCoordinates::AlignCorners && to != 1)
    return reduce(from - 1, (to - 1).max(1));
  return reduce(from, to);
}

/// A kernel computes positions in 32 bits unless it has a table of them, which
/// takes constant extents, or a step.
static LogicalResult checkPositions(ResizeOp::Adaptor op, ShapeRef size,
                                    ErrorEmitter error) {
  constexpr StringLiteral kRule =
      "expects a fixed size, or a product of the input's and the result's "
      "extent below 2^30";
  for (int axis : {0, 1}) {
    Extent limit = getPositionLimit(getRatio(op, axis), size[axis]);
    if (!op.getStep() && !limit.isConstant() &&
        !error.requireAtLeast(INT32_MAX, limit, kRule))
      return error() << kRule << ", got " << extentOf(op.getInput(), axis + 1)
                     << " and " << size[axis] << " on axis " << axis + 1;
  }
  return success();
}

InferredType ResizeOp::inferType(Adaptor op, ErrorEmitter error) {
  Shape size = op.getSizeAttr().getExtents();
  std::optional<ArrayRef<int64_t>> step = op.getStep();
  if (failed(checkBatch("input", op.getInput(), 4, error)) ||
      failed(checkList("size", size, 2, 1, error)) ||
      (step && failed(checkList("step", *step, 4, 1, error))))
    return failure();
  Shape input = shapeOf(op.getInput());
  Type element = getTensorType(op.getInput()).getElementType();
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
       (step && failed(checkSampledExtents("a step", toShape(*step), error)))))
    return failure();
  if (!averages && !mixesIntegers && failed(checkPositions(op, size, error)))
    return failure();
  return makeTensorType({input[0], size[0], size[1], input[3]}, element, error);
}

OpFoldResult ResizeOp::fold(FoldAdaptor) {
  if (hasKnownShapes(*this) && getInput().getType() == getType() && !getStep())
    return getInput();
  return {};
}

template <typename Adaptor>
static InferredType inferSampledType(Adaptor op, ShapeRef size,
                                     ErrorEmitter error) {
  RankedTensorType type = getTensorType(op.getSrc());
  if (failed(checkImage("src", op.getSrc(), error)) ||
      failed(checkSampledImage(op.getSrc(), error)) ||
      failed(
          checkBorderValue(op.getBorderValue(), type.getElementType(), error)))
    return failure();
  if (op.getMethod() == ResizeMethod::Area)
    return error() << "expects method nearest or bilinear, got area";
  Shape shape = shapeOf(type);
  llvm::copy(size, shape.begin() + getRowAxis(type.getRank()));
  return makeTensorType(shape, type.getElementType(), error);
}

/// The shape of `parameter` for one image, where each image of a batch may have
/// its own.
static Shape dropBatch(StringRef name, Value parameter, size_t rank,
                       Value image, ErrorEmitter error) {
  Shape shape = shapeOf(parameter), images = shapeOf(image);
  if (images.size() == 4 && shape.size() == rank + 1 &&
      error.requireEqual(shape[0], images[0],
                         "expects " + name + " for each image of the batch"))
    shape.erase(shape.begin());
  return shape;
}

InferredType RemapOp::inferType(Adaptor op, ErrorEmitter error) {
  constexpr StringLiteral kRule = "expects positions of shape [height, width, "
                                  "2], or that for each image of a batch";
  Shape shape =
      dropBatch("positions", op.getPositions(), 3, op.getSrc(), error);
  if (shape.size() != 3 || isEmpty(shape) ||
      !error.requireEqual(shape[2], 2, kRule))
    return error() << kRule << ", got "
                   << formatList(shapeOf(op.getPositions()));
  return inferSampledType(op, {shape[0], shape[1]}, error);
}

InferredType WarpOp::inferType(Adaptor op, ErrorEmitter error) {
  Value matrix = op.getMatrix();
  Shape shape = dropBatch("a matrix", matrix, 2, op.getSrc(), error);
  int64_t rank = getTensorType(matrix).getRank();
  if (shape.size() == 2 &&
      failed(checkFixed("matrix", matrix, {rank - 2, rank - 1}, error)))
    return failure();
  if (shape != Shape{2, 3} && shape != Shape{3, 3})
    return error() << "expects a matrix of shape [2, 3] or [3, 3], or that for "
                      "each image of a batch, got "
                   << formatList(shapeOf(matrix));
  Shape size = op.getSizeAttr().getExtents();
  if (failed(checkList("size", size, 2, 1, error)))
    return failure();
  return inferSampledType(op, size, error);
}
