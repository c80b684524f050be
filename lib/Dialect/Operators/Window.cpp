#include "Rules.h"

using namespace mlir;
using namespace weft;

template <typename OpOrAdaptor>
static Window makeWindow(OpOrAdaptor op, ArrayRef<int64_t> size) {
  Window window;
  llvm::copy(size, window.size.begin());
  llvm::copy(op.getStride(), window.stride.begin());
  llvm::copy(op.getDilation(), window.dilation.begin());
  llvm::copy(op.getPad(), window.pad.begin());
  return window;
}

static int64_t countWindows(const Window &window, int axis, int64_t extent,
                            SizeRounding rounding) {
  int64_t end = window.padBefore(axis) + extent;
  int64_t slack = end + window.padAfter(axis) - window.span(axis);
  int64_t stride = window.stride[axis];
  if (rounding == SizeRounding::Floor)
    return llvm::divideFloorSigned(slack, stride) + 1;
  int64_t last = llvm::divideCeilSigned(slack, stride);
  if (rounding == SizeRounding::CeilInside && last * stride >= end)
    return last;
  return last + 1;
}

/// The NHWC result of sliding a window of `size` over the input.
template <typename Adaptor>
static InferredType inferWindowType(Adaptor op, ArrayRef<int64_t> size,
                                    int64_t channels, ErrorEmitter error) {
  if (failed(checkList("size", size, 2, 1, error)) ||
      failed(checkList("stride", op.getStride(), 2, 1, error)) ||
      failed(checkList("dilation", op.getDilation(), 2, 1, error)) ||
      failed(checkList("pad", op.getPad(), 4, 0, error)))
    return failure();

  Window window = makeWindow(op, size);
  RankedTensorType input = getTensorType(op.getInput());
  SmallVector<int64_t> shape = {input.getDimSize(0)};
  for (int axis : {0, 1}) {
    int64_t extent = input.getDimSize(1 + axis);
    shape.push_back(countWindows(window, axis, extent, op.getSizeRounding()));
    if (shape.back() < 1)
      return error() << "expects a window within the padded "
                     << (axis ? "width (" : "height (")
                     << window.padBefore(axis) + extent + window.padAfter(axis)
                     << "), got one that spans " << window.span(axis);
  }
  shape.push_back(channels);
  return makeTensorType(shape, input.getElementType(), error);
}

template <typename Adaptor>
static LogicalResult checkConvolutionOperands(Adaptor op, int64_t filterRank,
                                              ErrorEmitter error) {
  return success(
      succeeded(checkRank("input", op.getInput(), 4, error)) &&
      succeeded(checkRank("filter", op.getFilter(), filterRank, error)) &&
      succeeded(checkSameElementType(op.getInput(), op.getFilter(), error)));
}

template <typename Adaptor>
static InferredType inferConvolutionType(Adaptor op, ArrayRef<int64_t> size,
                                         int64_t channels, ErrorEmitter error) {
  Type element = getTensorType(op.getInput()).getElementType();
  if (op.getBias() && failed(checkChannelParameter("bias", op.getBias(),
                                                   channels, element, error)))
    return failure();
  return inferWindowType(op, size, channels, error);
}

InferredType Conv2DOp::inferType(Adaptor op, ErrorEmitter error) {
  if (failed(checkConvolutionOperands(op, 4, error)))
    return failure();
  ArrayRef<int64_t> filter = getTensorType(op.getFilter()).getShape();
  int64_t channels = getTensorType(op.getInput()).getDimSize(3);
  int64_t groups = op.getGroups();
  if (groups < 1 || channels % groups != 0 || filter[0] % groups != 0)
    return error() << "expects groups to divide the input channels ("
                   << channels << ") and output channels (" << filter[0]
                   << "), got " << groups;
  if (filter[3] != channels / groups)
    return error()
           << "expects one filter channel per input channel of a group ("
           << channels / groups << "), got " << filter[3];
  return inferConvolutionType(op, filter.slice(1, 2), filter[0], error);
}

Window Conv2DOp::getWindow() {
  return makeWindow(*this, getFilter().getType().getShape().slice(1, 2));
}

InferredType DepthwiseConv2DOp::inferType(Adaptor op, ErrorEmitter error) {
  if (failed(checkConvolutionOperands(op, 3, error)))
    return failure();
  ArrayRef<int64_t> filter = getTensorType(op.getFilter()).getShape();
  int64_t channels = getTensorType(op.getInput()).getDimSize(3);
  if (filter[2] % channels != 0 ||
      filter[2] / channels != op.getDepthMultiplier())
    return error() << "expects depth_multiplier (" << op.getDepthMultiplier()
                   << ") filter planes per input channel (" << channels
                   << "), got " << filter[2] << " planes";
  return inferConvolutionType(op, filter.take_front(2), filter[2], error);
}

Window DepthwiseConv2DOp::getWindow() {
  return makeWindow(*this, getFilter().getType().getShape().take_front(2));
}

/// A window along `axis` whose taps all miss the input.
static std::optional<int64_t> findEmptyWindow(const Window &window, int axis,
                                              int64_t extent, int64_t count) {
  int64_t dilation = window.dilation[axis];
  auto isEmpty = [&](int64_t index) {
    int64_t start = index * window.stride[axis] - window.padBefore(axis);
    int64_t tap = start < 0 ? llvm::divideCeilSigned(-start, dilation) : 0;
    return tap >= window.size[axis] || start + tap * dilation >= extent;
  };
  // Between the first window and the last, only taps further apart than the
  // input is long can straddle it. They then do so within `extent` windows.
  int64_t leading = dilation > extent ? std::min(count, extent + 1) : 1;
  for (int64_t index = 0; index < leading; ++index)
    if (isEmpty(index))
      return index;
  if (isEmpty(count - 1))
    return count - 1;
  return std::nullopt;
}

InferredType Pool2DOp::inferType(Adaptor op, ErrorEmitter error) {
  if (failed(checkRank("input", op.getInput(), 4, error)))
    return failure();
  RankedTensorType input = getTensorType(op.getInput());
  if (op.getPooling() != PoolingKind::Max && input.getElementType().isInteger())
    return error() << "expects floats for " << stringifyEnum(op.getPooling())
                   << " pooling, got " << input.getElementType();
  InferredType type =
      inferWindowType(op, op.getSize(), input.getDimSize(3), error);
  if (failed(type))
    return failure();
  for (int axis : {0, 1})
    if (auto index = findEmptyWindow(makeWindow(op, op.getSize()), axis,
                                     input.getDimSize(1 + axis),
                                     type->getDimSize(1 + axis)))
      return error() << "expects a real pixel in every window, got none for "
                     << (axis ? "output column " : "output row ") << *index;
  return type;
}

Window Pool2DOp::getWindow() { return makeWindow(*this, getSize()); }
