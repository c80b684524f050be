#include "Rules.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace weft;

using List = SmallVector<int64_t>;

/// `count` gives an axis's extent in the result.
template <typename Adaptor>
static InferredType
inferSpatialType(Adaptor op, int64_t axes, int64_t leastPad, ErrorEmitter error,
                 function_ref<int64_t(int64_t extent, int64_t span,
                                      int64_t stride, int64_t pad)>
                     count) {
  if (failed(checkBatch("input", op.getInput(), axes + 2, error)) ||
      failed(checkRank("filter", op.getFilter(), axes + 2, error)) ||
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

  List shape = {input.getDimSize(0)};
  for (int64_t axis : llvm::seq(axes)) {
    shape.push_back(count(input.getDimSize(axis + 1),
                          (filter[axis + 1] - 1) * op.getDilation()[axis] + 1,
                          op.getStride()[axis],
                          op.getPad()[2 * axis] + op.getPad()[2 * axis + 1]));
    if (shape.back() < 1)
      return error() << "expects a result with pixels, got extent "
                     << shape.back() << " on axis " << axis + 1;
  }
  shape.push_back(filter[0]);
  return makeTensorType(shape, input.getElementType(), error);
}

InferredType Conv3DOp::inferType(Adaptor op, ErrorEmitter error) {
  return inferSpatialType(
      op, 3, 0, error,
      [](int64_t extent, int64_t span, int64_t stride, int64_t pad) {
        return llvm::divideFloorSigned(extent + pad - span, stride) + 1;
      });
}

InferredType ConvTransposeOp::inferType(Adaptor op, ErrorEmitter error) {
  int64_t axes = getTensorType(op.getInput()).getRank() - 2;
  return inferSpatialType(
      op, std::clamp<int64_t>(axes, 1, 3), -kMaxExtent, error,
      [](int64_t extent, int64_t span, int64_t stride, int64_t pad) {
        return (extent - 1) * stride + span - pad;
      });
}

namespace {

/// Before cropping, output `q * stride + p` of an axis sums pixel `q - j` times
/// tap `j * stride + p`. So each phase `p` is an ordinary convolution, and all
/// of them read the same windows.
class PhaseConvolution {
public:
  PhaseConvolution(ConvTransposeOp op, OpBuilder &builder)
      : op(op), b(op.getLoc(), builder), strides(op.getStride()),
        axes(std::ssize(strides)), groups(op.getGroups()),
        filter(op.getFilter().getType().getShape()),
        phases(ShapedType::getNumElements(strides)) {
    for (auto [axis, stride] : llvm::enumerate(strides)) {
      taps.push_back(llvm::divideCeilSigned(filter[axis + 1], stride));
      int64_t reach = (taps.back() - 1) * op.getDilation()[axis];
      int64_t crop = op.getPad()[2 * axis];
      int64_t first = std::min(llvm::divideFloorSigned(crop, stride), reach);
      int64_t last = llvm::divideFloorSigned(
          crop + op.getType().getDimSize(axis + 1) - 1, stride);
      int64_t pixels = op.getInput().getType().getDimSize(axis + 1);
      pad.append({reach - first, std::max<int64_t>(last + 1 - pixels, 0)});
      start.push_back(crop - first * stride);
    }
  }

  Value build() {
    Value weights = splitFilter();
    return interleave(convolve(weights, repeatBias()));
  }

private:
  Value reshape(Value value, ArrayRef<int64_t> shape) {
    return ReshapeOp::create(b, value, shape);
  }

  /// `[groups * phases * K / groups, taps..., C / groups]`.
  Value splitFilter() {
    List after = {0}, split = {groups, filter[0] / groups};
    List first = {0, 0}, step = {1, 1}, order = {0};
    for (auto [axis, count, stride] : llvm::enumerate(taps, strides)) {
      after.push_back(count * stride - filter[axis + 1]);
      order.push_back(std::ssize(split) + 1);
      split.append({count, stride});
      first.append({count - 1, 0});
      step.append({-1, 1});
    }
    after.push_back(0);
    order.push_back(1);
    for (int64_t axis : llvm::seq(axes + 1))
      order.push_back(2 + 2 * axis);
    split.push_back(filter.back());
    first.push_back(0);
    step.push_back(1);

    Value padded = PadOp::create(b, op.getFilter(), List(after.size()), after);
    Value flipped =
        SliceOp::create(b, reshape(padded, split), first, split, step);
    List shape = {phases * filter[0]};
    shape.append(taps);
    shape.push_back(filter.back());
    return reshape(TransposeOp::create(b, flipped, order), shape);
  }

  Value repeatBias() {
    if (!op.getBias())
      return {};
    int64_t filters = filter[0] / groups;
    return reshape(
        BroadcastOp::create(b, reshape(op.getBias(), {groups, 1, filters}),
                            List{groups, phases, filters}),
        phases * filter[0]);
  }

  Value convolve(Value weights, Value bias) {
    Value input = op.getInput();
    List dilation(op.getDilation()), sides = pad;
    if (axes == 3)
      return Conv3DOp::create(b, input, weights, bias, List(3, 1), dilation,
                              sides, groups);
    if (axes == 1) {
      for (Value *rows : {&input, &weights}) {
        ArrayRef<int64_t> shape = getTensorType(*rows).getShape();
        *rows = reshape(*rows, {shape[0], 1, shape[1], shape[2]});
      }
      dilation.insert(dilation.begin(), 1);
      sides.insert(sides.begin(), 2, 0);
    }
    return Conv2DOp::create(b, input, weights, bias, List(2, 1), dilation,
                            sides, groups);
  }

  /// Moves the phases from the channels to between the pixels, and crops.
  Value interleave(Value convolved) {
    ArrayRef<int64_t> shape = getTensorType(convolved).getShape();
    ArrayRef<int64_t> pixels = shape.drop_back().take_back(axes);
    List split = {shape[0]}, order = {0}, merged = {shape[0]}, first = {0};
    llvm::append_range(split, pixels);
    split.push_back(groups);
    llvm::append_range(split, strides);
    split.push_back(filter[0] / groups);
    for (int64_t axis : llvm::seq(axes)) {
      order.append({1 + axis, 2 + axes + axis});
      merged.push_back(pixels[axis] * strides[axis]);
      first.push_back(start[axis]);
    }
    order.append({1 + axes, 2 + 2 * axes});
    merged.push_back(filter[0]);
    first.push_back(0);
    Value spread = TransposeOp::create(b, reshape(convolved, split), order);
    return SliceOp::create(b, reshape(spread, merged), first,
                           op.getType().getShape(), List(first.size(), 1));
  }

  ConvTransposeOp op;
  ImplicitLocOpBuilder b;
  ArrayRef<int64_t> strides;
  int64_t axes, groups;
  ArrayRef<int64_t> filter;
  int64_t phases;
  /// The ordinary convolution's window and padding, and where the result starts
  /// in its interleaved outputs.
  List taps, pad, start;
};

} // namespace

static LogicalResult convolvePhases(ConvTransposeOp op,
                                    PatternRewriter &rewriter) {
  if (op.getType().getNumElements() == 0)
    return failure();
  for (auto [stride, dilation] : llvm::zip(op.getStride(), op.getDilation()))
    if (stride > 1 && dilation > 1)
      return failure();
  rewriter.replaceOp(op, PhaseConvolution(op, rewriter).build());
  return success();
}

void ConvTransposeOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                  MLIRContext *) {
  patterns.add(convolvePhases);
}
