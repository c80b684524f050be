#include "Rules.h"

#include "weft/Support/Constants.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace weft;

using List = SmallVector<int64_t>;

/// `count` gives an axis's extent in the result.
template <typename Adaptor>
static InferredType
inferSpatialType(Adaptor op, int64_t axes, int64_t leastPad, ErrorEmitter error,
                 function_ref<Extent(const Extent &extent, int64_t span,
                                     int64_t stride, int64_t pad)>
                     count) {
  if (failed(checkBatch("input", op.getInput(), axes + 2, error)) ||
      failed(checkRank("filter", op.getFilter(), axes + 2, error)) ||
      failed(checkFixed("filter", op.getFilter(), error)) ||
      failed(checkFixed("input", op.getInput(), axes + 1, error)) ||
      failed(checkSameElementType(op.getInput(), op.getFilter(), error)) ||
      failed(checkList("stride", op.getStride(), axes, 1, error)) ||
      failed(checkList("dilation", op.getDilation(), axes, 1, error)) ||
      failed(checkList("pad", op.getPad(), 2 * axes, leastPad, error)))
    return failure();
  RankedTensorType input = getTensorType(op.getInput());
  ArrayRef<int64_t> filter = getTensorType(op.getFilter()).getShape();
  int64_t channels = input.getShape().back(), groups = op.getGroups();
  if (groups < 1 || channels % groups != 0 || filter[0] % groups != 0)
    return error() << "expects groups to divide the input channels ("
                   << channels << ") and output channels (" << filter[0]
                   << "), got " << groups;
  if (filter.back() != channels / groups)
    return error()
           << "expects one filter channel per input channel of a group ("
           << channels / groups << "), got " << filter.back();
  if (op.getBias() &&
      failed(checkChannelParameter("bias", op.getBias(), filter[0],
                                   input.getElementType(), error)))
    return failure();

  Shape image = shapeOf(input), shape = {image[0]};
  for (int64_t axis : llvm::seq(axes)) {
    shape.push_back(count(image[axis + 1],
                          (filter[axis + 1] - 1) * op.getDilation()[axis] + 1,
                          op.getStride()[axis],
                          op.getPad()[2 * axis] + op.getPad()[2 * axis + 1]));
    if (!error.requireAtLeast(shape.back(), 1,
                              "expects a result with pixels on axis " +
                                  Twine(axis + 1)))
      return error() << "expects a result with pixels, got extent "
                     << shape.back() << " on axis " << axis + 1;
  }
  shape.push_back(filter[0]);
  return makeTensorType(shape, input.getElementType(), error);
}

InferredType Conv3DOp::inferType(Adaptor op, ErrorEmitter error) {
  return inferSpatialType(
      op, 3, 0, error,
      [](const Extent &extent, int64_t span, int64_t stride, int64_t pad) {
        return (extent + pad - span).floorDiv(stride) + 1;
      });
}

InferredType ConvTransposeOp::inferType(Adaptor op, ErrorEmitter error) {
  int64_t axes = getTensorType(op.getInput()).getRank() - 2;
  return inferSpatialType(
      op, std::clamp<int64_t>(axes, 1, 3), -kMaxExtent, error,
      [](const Extent &extent, int64_t span, int64_t stride, int64_t pad) {
        return (extent - 1) * stride + span - pad;
      });
}

namespace {

/// Before cropping, output `q * stride + p` of an axis sums pixel `q - j` times
/// tap `j * stride + p`. So each phase `p` is an ordinary convolution, and all
/// of them read the same windows. Where the stride does not divide the filter,
/// the later phases lack a tap, and make a convolution of their own: a weight
/// of zero would turn an infinite pixel into NaN.
class PhaseConvolution {
public:
  PhaseConvolution(ConvTransposeOp op, OpBuilder &builder)
      : op(op), b(op.getLoc(), builder), strides(op.getStride()),
        axes(std::ssize(strides)), groups(op.getGroups()),
        filter(op.getFilter().getType().getShape()),
        result(shapeOf(op.getType())) {
    for (auto [axis, stride] : llvm::enumerate(strides)) {
      taps.push_back(llvm::divideCeilSigned(filter[axis + 1], stride));
      int64_t reach = (taps.back() - 1) * op.getDilation()[axis];
      int64_t crop = op.getPad()[2 * axis];
      int64_t first = std::min(llvm::divideFloorSigned(crop, stride), reach);
      Extent last = (crop + result[axis + 1] - 1).floorDiv(stride);
      Extent extent = extentOf(op.getInput(), axis + 1);
      // The result grows by a stride for each pixel.
      int64_t beyond = (last + 1 - extent).getConstant();
      pad.append({reach - first, std::max<int64_t>(beyond, 0)});
      pixels.push_back(extent + pad.back() - first);
      start.push_back(crop - first * stride);
    }
  }

  Value build() {
    split = splitFilter();
    return interleave(convolvePhases({}));
  }

private:
  /// Some neighbouring phases of an axis, and how many taps each has.
  struct Phases {
    int64_t first, count, taps;
  };

  ExtentsAttr extents(ShapeRef shape) {
    return ExtentsAttr::get(b.getContext(), shape);
  }

  Value reshape(Value value, ShapeRef shape) {
    return ReshapeOp::create(b, value, extents(shape));
  }

  Value crop(Value value, ShapeRef first, ShapeRef size) {
    return SliceOp::create(b, value, extents(first), extents(size),
                           b.getDenseI64ArrayAttr(List(size.size(), 1)));
  }

  /// `[groups, K / groups, taps, phases, ..., C / groups]`.
  Value splitFilter() {
    List after = {0};
    Shape shape = {groups, filter[0] / groups};
    for (auto [axis, count, stride] : llvm::enumerate(taps, strides)) {
      after.push_back(count * stride - filter[axis + 1]);
      shape.append({count, stride});
    }
    after.push_back(0);
    shape.push_back(filter.back());
    return reshape(PadOp::create(b, op.getFilter(), List(after.size()), after),
                   shape);
  }

  /// `[N, pixels..., groups, phases..., K / groups]`, for the `chosen` phases
  /// of the first axes and all of the others.
  Value convolvePhases(const SmallVector<Phases> &chosen) {
    int64_t axis = std::ssize(chosen);
    if (axis == axes)
      return convolveAlike(chosen);
    int64_t full = filter[axis + 1] - (taps[axis] - 1) * strides[axis];
    SmallVector<Value> parts;
    for (Phases phases : {Phases{0, full, taps[axis]},
                          Phases{full, strides[axis] - full, taps[axis] - 1}}) {
      SmallVector<Phases> more = chosen;
      more.push_back(phases);
      if (phases.count > 0)
        parts.push_back(convolvePhases(more));
    }
    return b.createOrFold<ConcatOp>(parts, 2 + axes + axis);
  }

  Value convolveAlike(ArrayRef<Phases> chosen) {
    Shape shape = {result[0]};
    llvm::append_range(shape, pixels);
    shape.push_back(groups);
    int64_t phases = 1;
    for (const Phases &along : chosen) {
      shape.push_back(along.count);
      phases *= along.count;
    }
    shape.push_back(filter[0] / groups);
    if (llvm::any_of(chosen, [](Phases along) { return along.taps == 0; }))
      return spreadBias(shape);

    Value bias;
    if (op.getBias())
      bias = reshape(spreadBias(ShapeRef(shape).drop_front(1 + axes)),
                     Extent(phases * filter[0]));
    Value convolved = convolve(selectFilter(chosen, phases), bias);
    // With a tap less, the first window is one too many.
    Shape first = {0}, size(ShapeRef(shape).take_front(1 + axes));
    for (auto [along, most] : llvm::zip_equal(chosen, taps))
      first.push_back(most - along.taps);
    first.push_back(0);
    size.push_back(phases * filter[0]);
    return reshape(crop(convolved, first, size), shape);
  }

  /// `[groups * phases * K / groups, taps..., C / groups]`.
  Value selectFilter(ArrayRef<Phases> chosen, int64_t phases) {
    List first = {0, 0}, size = {groups, filter[0] / groups}, step = {1, 1};
    List order = {0};
    Shape shape = {phases * filter[0]};
    for (const Phases &along : chosen) {
      order.push_back(std::ssize(size) + 1);
      first.append({along.taps - 1, along.first});
      size.append({along.taps, along.count});
      step.append({-1, 1});
      shape.push_back(along.taps);
    }
    order.push_back(1);
    for (int64_t axis : llvm::seq(axes + 1))
      order.push_back(2 + 2 * axis);
    first.push_back(0);
    size.push_back(filter.back());
    step.push_back(1);
    shape.push_back(filter.back());
    Value flipped = SliceOp::create(b, split, first, size, step);
    return reshape(TransposeOp::create(b, flipped, order), shape);
  }

  /// The bias, or zero, in a shape that ends in `groups, phases..., K /
  /// groups`.
  Value spreadBias(ShapeRef shape) {
    Type element = op.getType().getElementType();
    if (!op.getBias()) {
      Shape fixed(shape);
      std::ranges::replace_if(fixed, std::not_fn(&Extent::isConstant),
                              Extent(1));
      Value zeros = ConstantOp::create(
          b, cast<ElementsAttr>(b.getZeroAttr(getTensorType(fixed, element))));
      return b.createOrFold<BroadcastOp>(zeros, extents(shape));
    }
    Shape own(axes + 2, 1);
    own.front() = groups;
    own.back() = filter[0] / groups;
    Value bias =
        BroadcastOp::create(b, reshape(op.getBias(), own), extents(shape));
    bool isResult = shape.size() > own.size();
    return isResult ? b.createOrFold<CastOp>(bias, element) : bias;
  }

  /// `[N, pixels..., filters]`.
  Value convolve(Value weights, Value bias) {
    Value input = op.getInput();
    List dilation(op.getDilation()), sides = pad;
    if (axes == 3)
      return Conv3DOp::create(b, input, weights, bias, List(3, 1), dilation,
                              sides, groups);
    if (axes == 2)
      return Conv2DOp::create(b, input, weights, bias, List(2, 1), dilation,
                              sides, groups);
    for (Value *rows : {&input, &weights}) {
      Shape shape = shapeOf(*rows);
      *rows = reshape(*rows, {shape[0], 1, shape[1], shape[2]});
    }
    dilation.insert(dilation.begin(), 1);
    sides.insert(sides.begin(), 2, 0);
    auto row = Conv2DOp::create(b, input, weights, bias, List(2, 1), dilation,
                                sides, groups);
    Shape shape = shapeOf(row.getType());
    return reshape(row, {shape[0], shape[2], shape[3]});
  }

  /// Moves the phases from the channels to between the pixels, and crops.
  Value interleave(Value convolved) {
    List order = {0};
    Shape merged = {result[0]}, first = {0};
    for (int64_t axis : llvm::seq(axes)) {
      order.append({1 + axis, 2 + axes + axis});
      merged.push_back(pixels[axis] * strides[axis]);
      first.push_back(start[axis]);
    }
    order.append({1 + axes, 2 + 2 * axes});
    merged.push_back(filter[0]);
    first.push_back(0);
    Value spread = TransposeOp::create(b, convolved, order);
    return crop(reshape(spread, merged), first, result);
  }

  ConvTransposeOp op;
  ImplicitLocOpBuilder b;
  ArrayRef<int64_t> strides;
  int64_t axes, groups;
  ArrayRef<int64_t> filter;
  Shape result;
  /// The ordinary convolution's window, padding and extents, and where the
  /// result starts in its interleaved outputs.
  List taps, pad;
  Shape pixels, start;
  Value split;
};

} // namespace

/// Whether `weights` only rearranges constants that are all finite.
static bool areKnownFinite(Value weights) {
  Operation *op = weights.getDefiningOp();
  if (isa_and_nonnull<CastOp, ReshapeOp, SliceOp, TransposeOp>(op))
    return areKnownFinite(op->getOperand(0));
  if (auto levels = dyn_cast_or_null<DequantizeOp>(op))
    return areKnownFinite(levels.getScale());
  return isFiniteConstant(weights);
}

static LogicalResult usePhases(ConvTransposeOp op, PatternRewriter &rewriter) {
  // The convolution's padding would turn an infinite weight into NaN.
  if (!hasKnownShapes(op) || isEmpty(shapeOf(op.getType())) ||
      !areKnownFinite(op.getFilter()))
    return failure();
  for (auto [stride, dilation] : llvm::zip(op.getStride(), op.getDilation()))
    if (stride > 1 && dilation > 1)
      return failure();
  rewriter.replaceOp(op, PhaseConvolution(op, rewriter).build());
  return success();
}

void ConvTransposeOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                  MLIRContext *) {
  patterns.add(usePhases);
}
