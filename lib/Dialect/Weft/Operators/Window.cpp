#include "Rules.h"
#include "weft/Dialect/Weft/Layouts.h"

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

static Extent countWindows(const Window &window, int axis, const Extent &extent,
                           SizeRounding rounding) {
  Extent end = window.padBefore(axis) + extent;
  Extent slack = end + window.padAfter(axis) - window.span(axis);
  int64_t stride = window.stride[axis];
  if (rounding == SizeRounding::Floor)
    return slack.floorDiv(stride) + 1;
  Extent last = slack.ceilDiv(stride);
  if (rounding == SizeRounding::Ceil)
    return last + 1;
  // The last window counts only if it starts before the input's end.
  return (last + 1).min(end.ceilDiv(stride)).max(last);
}

static bool isForWeights(Layout layout) {
  return stringifyEnum(layout).contains('K');
}

/// The input's extents as NHWC.
template <typename Adaptor>
static FailureOr<Shape> getImageShape(Adaptor op, ErrorEmitter error) {
  Layout layout = op.getInputLayout();
  if (isForWeights(layout))
    return error() << "expects an input_layout of images, got "
                   << stringifyEnum(layout);
  auto *check = getRank(layout) == 4 ? checkBatch : checkRank;
  if (failed(check("input", op.getInput(), getRank(layout), error)))
    return failure();
  return convertShape(shapeOf(op.getInput()), layout, Layout::NHWC);
}

/// The result of sliding a window of `size` over an NHWC `image`.
template <typename Adaptor>
static InferredType
inferWindowType(Adaptor op, ShapeRef image, ArrayRef<int64_t> size,
                const Extent &channels, Type element, ErrorEmitter error) {
  if (failed(checkList("size", size, 2, 1, error)) ||
      failed(checkList("stride", op.getStride(), 2, 1, error)) ||
      failed(checkList("dilation", op.getDilation(), 2, 1, error)) ||
      failed(checkList("pad", op.getPad(), 4, 0, error)))
    return failure();

  Window window = makeWindow(op, size);
  Shape shape = {image[0]};
  for (int axis : {0, 1}) {
    const Extent &extent = image[1 + axis];
    shape.push_back(countWindows(window, axis, extent, op.getSizeRounding()));
    StringRef rule = axis ? "expects a window within the padded width"
                          : "expects a window within the padded height";
    if (!error.requireAtLeast(shape.back(), 1, rule))
      return error() << rule << " ("
                     << window.padBefore(axis) + extent + window.padAfter(axis)
                     << "), got one that spans " << window.span(axis);
  }
  shape.push_back(channels);
  return makeTensorType(convertShape(shape, Layout::NHWC, op.getInputLayout()),
                        element, error);
}

/// The filter's extents, which are constants, as HWKC.
template <typename OpOrAdaptor>
static SmallVector<int64_t> getFilterShape(OpOrAdaptor op) {
  return llvm::map_to_vector(
      convertShape(shapeOf(op.getFilter()), op.getFilterLayout(), Layout::HWKC),
      std::mem_fn(&Extent::getConstant));
}

/// The number of output channels.
template <typename Adaptor>
static FailureOr<int64_t> countFilters(Adaptor op, int64_t channels,
                                       ErrorEmitter error) {
  SmallVector<int64_t> filter = getFilterShape(op);
  if constexpr (requires { op.getGroups(); }) {
    int64_t groups = op.getGroups();
    if (groups < 1 || channels % groups != 0 || filter[2] % groups != 0)
      return error() << "expects groups to divide the input channels ("
                     << channels << ") and output channels (" << filter[2]
                     << "), got " << groups;
    if (filter[3] != channels / groups)
      return error()
             << "expects one filter channel per input channel of a group ("
             << channels / groups << "), got " << filter[3];
    return filter[2];
  } else {
    int64_t planes = filter[2] * filter[3];
    if (planes % channels != 0 || planes / channels != op.getDepthMultiplier())
      return error() << "expects depth_multiplier (" << op.getDepthMultiplier()
                     << ") filter planes per input channel (" << channels
                     << "), got " << planes << " planes";
    return planes;
  }
}

/// The result's element type, if the operands beside the filter are in order.
template <typename Adaptor>
static FailureOr<Type> checkParameters(Adaptor op, int64_t filters,
                                       ErrorEmitter error) {
  if constexpr (requires { op.getInputZero(); }) {
    if (failed(checkZeroPoint("input_zero", op.getInputZero(), op.getInput(),
                              Extent(1), error)) ||
        failed(checkZeroPoint("filter_zero", op.getFilterZero(), op.getFilter(),
                              Extent(filters), error)))
      return failure();
    return inferSumType(op.getInput(), op.getFilter(), op.getBias(), filters,
                        error);
  } else {
    Type element = getTensorType(op.getInput()).getElementType();
    if (failed(checkSameElementType(op.getInput(), op.getFilter(), error)) ||
        (op.getBias() && failed(checkChannelParameter(
                             "bias", op.getBias(), filters, element, error))))
      return failure();
    return element;
  }
}

template <typename Adaptor>
static InferredType inferConvolutionType(Adaptor op, Layout usual,
                                         ErrorEmitter error) {
  FailureOr<Shape> image = getImageShape(op, error);
  if (failed(image))
    return failure();
  Layout layout = op.getFilterLayout();
  if (layout != usual && !isForWeights(layout))
    return error() << "expects a filter_layout of weights, got "
                   << stringifyEnum(layout);
  int64_t channelAxis = stringifyEnum(op.getInputLayout()).find('C');
  if (failed(checkRank("filter", op.getFilter(), getRank(layout), error)) ||
      failed(checkFixed("filter", op.getFilter(), error)) ||
      failed(checkFixed("input", op.getInput(), channelAxis, error)))
    return failure();
  FailureOr<int64_t> filters =
      countFilters(op, image->back().getConstant(), error);
  if (failed(filters))
    return failure();
  FailureOr<Type> element = checkParameters(op, *filters, error);
  if (failed(element))
    return failure();
  return inferWindowType(op, *image, ArrayRef(getFilterShape(op)).take_front(2),
                         *filters, *element, error);
}

template <typename Op>
static Window getFilterWindow(Op op) {
  return makeWindow(op, ArrayRef(getFilterShape(op)).take_front(2));
}

InferredType Conv2DOp::inferType(Adaptor op, ErrorEmitter error) {
  return inferConvolutionType(op, Layout::KHWC, error);
}
InferredType IntegerConv2DOp::inferType(Adaptor op, ErrorEmitter error) {
  return inferConvolutionType(op, Layout::KHWC, error);
}
InferredType DepthwiseConv2DOp::inferType(Adaptor op, ErrorEmitter error) {
  return inferConvolutionType(op, Layout::HWC, error);
}
InferredType IntegerDepthwiseConv2DOp::inferType(Adaptor op,
                                                 ErrorEmitter error) {
  return inferConvolutionType(op, Layout::HWC, error);
}

Window Conv2DOp::getWindow() { return getFilterWindow(*this); }
Window IntegerConv2DOp::getWindow() { return getFilterWindow(*this); }
Window DepthwiseConv2DOp::getWindow() { return getFilterWindow(*this); }
Window IntegerDepthwiseConv2DOp::getWindow() { return getFilterWindow(*this); }

/// Each of the `count` windows along `axis` has a tap within the input.
static LogicalResult checkWindowsFilled(const Window &window, int axis,
                                        const Extent &extent,
                                        const Extent &count,
                                        ErrorEmitter error) {
  constexpr StringLiteral kRule = "expects a real pixel in every window";
  auto refuse = [&](const Extent &index) -> LogicalResult {
    return error() << kRule << ", got none for "
                   << (axis ? "output column " : "output row ") << index;
  };
  int64_t before = window.padBefore(axis), stride = window.stride[axis];
  int64_t dilation = window.dilation[axis];
  if (before >= window.span(axis))
    return refuse(0);
  // A window that starts in the padding straddles an input that ends before its
  // next tap. Where that tap lies repeats after `dilation` windows.
  int64_t leading =
      std::min({llvm::divideCeilSigned(before, stride), dilation,
                count.getBounds().max, extent.getBounds().max + 1});
  for (int64_t index = 0, furthest = 0; index < leading; ++index) {
    int64_t tap = llvm::mod(index * stride - before, dilation);
    if (tap <= furthest)
      continue;
    furthest = tap;
    // Either the tap is within the input, or there is no such window.
    if (!error.requireAtLeast((extent - tap - 1).max(index - count), 0, kRule))
      return refuse(index);
  }
  if (!error.requireAtLeast(extent, (count - 1) * stride - before + 1, kRule))
    return refuse(count - 1);
  return success();
}

static LogicalResult checkPooled(PoolingKind pooling, Type element,
                                 ErrorEmitter error) {
  StringRef wanted;
  if (pooling == PoolingKind::L2 && element.isInteger())
    wanted = "floats";
  if (pooling == PoolingKind::Sum && !element.isInteger())
    wanted = "integers";
  if (pooling == PoolingKind::Avg && element.isInteger() &&
      element.getIntOrFloatBitWidth() > 16)
    wanted = "floats or integers of 8 or 16 bits";
  if (wanted.empty())
    return success();
  return error() << "expects " << wanted << " for " << stringifyEnum(pooling)
                 << " pooling, got " << element;
}

InferredType Pool2DOp::inferType(Adaptor op, ErrorEmitter error) {
  FailureOr<Shape> image = getImageShape(op, error);
  Type element = getTensorType(op.getInput()).getElementType();
  if (failed(image) || failed(checkPooled(op.getPooling(), element, error)))
    return failure();
  InferredType type =
      inferWindowType(op, *image, op.getSize(), image->back(), element, error);
  if (failed(type))
    return failure();
  Shape result =
      convertShape(shapeOf(*type), op.getInputLayout(), Layout::NHWC);
  for (int axis : {0, 1})
    if (failed(checkWindowsFilled(makeWindow(op, op.getSize()), axis,
                                  (*image)[1 + axis], result[1 + axis], error)))
      return failure();
  return type;
}

Window Pool2DOp::getWindow() { return makeWindow(*this, getSize()); }

InferredType ConvertLayoutOp::inferType(Adaptor op, ErrorEmitter error) {
  Layout from = op.getInputLayout(), to = op.getResultLayout();
  if (getRank(from) != getRank(to) || isForWeights(from) != isForWeights(to))
    return error() << "expects layouts with the same axes, got "
                   << stringifyEnum(from) << " and " << stringifyEnum(to);
  RankedTensorType type = getTensorType(op.getInput());
  if (type.getRank() != getRank(from))
    return error() << "expects an input of rank " << getRank(from) << " for "
                   << stringifyEnum(from) << ", got " << type;
  return getTensorType(convertShape(shapeOf(type), from, to),
                       type.getElementType());
}
