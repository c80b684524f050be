// The order of axes that each named operator needs, or how it works in another.

#include "Models.h"
#include "weft/Dialect/Weft/Layouts.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft {
namespace {

int64_t renumber(int64_t axis, ArrayRef<int64_t> order) {
  return llvm::find(order, axis) - order.begin();
}

/// The order of a result in which each axis has become `count(axis)` axes.
AxisOrder expandOrder(ArrayRef<int64_t> order,
                      function_ref<int64_t(int64_t)> count) {
  SmallVector<int64_t> first = {0};
  for (int64_t axis : llvm::seq<int64_t>(std::ssize(order)))
    first.push_back(first.back() + count(axis));
  AxisOrder expanded;
  for (int64_t axis : order)
    llvm::append_range(expanded, llvm::seq(first[axis], first[axis + 1]));
  return expanded;
}

AxisOrder permute(OneOf<BatchNormOp, ConcatOp, SoftmaxOp> auto op,
                  ArrayRef<int64_t> order) {
  op.setAxis(renumber(op.getAxis(), order));
  return AxisOrder(order);
}

ExtentsAttr permuteExtents(ExtentsAttr list, ArrayRef<int64_t> order) {
  return ExtentsAttr::get(list.getContext(),
                          applyPermutation(list.getExtents(), order));
}

AxisOrder permute(BroadcastOp op, ArrayRef<int64_t> order) {
  op.setShapeAttr(permuteExtents(op.getShapeAttr(), order));
  return AxisOrder(order);
}

AxisOrder permute(PadOp op, ArrayRef<int64_t> order) {
  op.setBeforeAttr(permuteExtents(op.getBeforeAttr(), order));
  op.setAfterAttr(permuteExtents(op.getAfterAttr(), order));
  return AxisOrder(order);
}

AxisOrder permute(SliceOp op, ArrayRef<int64_t> order) {
  op.setStartAttr(permuteExtents(op.getStartAttr(), order));
  op.setSizeAttr(permuteExtents(op.getSizeAttr(), order));
  op.setStep(applyPermutation(op.getStep(), order));
  return AxisOrder(order);
}

AxisOrder permute(GatherOp op, ArrayRef<int64_t> order) {
  AxisOrder result = expandOrder(order, [&](int64_t axis) {
    return axis == op.getAxis() ? op.getIndices().getType().getRank() : 1;
  });
  op.setAxis(renumber(op.getAxis(), order));
  return result;
}

AxisOrder permute(ArgReduceOp op, ArrayRef<int64_t> order) {
  AxisOrder result = expandOrder(order, [&](int64_t axis) {
    return op.getKeepDims() || axis != op.getAxis();
  });
  op.setAxis(renumber(op.getAxis(), order));
  return result;
}

AxisOrder permute(ReduceOp op, ArrayRef<int64_t> order) {
  AxisOrder result = expandOrder(order, [&](int64_t axis) {
    return op.getKeepDims() || !llvm::is_contained(op.getAxes(), axis);
  });
  auto axes = llvm::map_to_vector(
      op.getAxes(), [&](int64_t axis) { return renumber(axis, order); });
  llvm::sort(axes);
  op.setAxes(axes);
  return result;
}

/// Adds or drops axes of extent 1 where the layouts' letters differ.
Value convert(ImplicitLocOpBuilder &b, Value tensor, Layout from, Layout to) {
  Shape shape = convertShape(shapeOf(tensor), from, to);
  tensor = b.createOrFold<TransposeOp>(tensor, getPermutation(from, to));
  return b.createOrFold<ReshapeOp>(tensor,
                                   ExtentsAttr::get(b.getContext(), shape));
}

Value convertFilter(ImplicitLocOpBuilder &b, Value filter, Layout from,
                    Layout to) {
  if (from == to)
    return filter;
  if (to != Layout::HWC)
    return convert(b, filter, from, to);
  filter = convert(b, filter, from, Layout::HWKC);
  Shape shape = shapeOf(filter);
  return ReshapeOp::create(
      b, filter,
      ExtentsAttr::get(b.getContext(),
                       {shape[0], shape[1], shape[2] * shape[3]}));
}

template <typename Op>
struct DefaultModel : LayoutOpInterface::ExternalModel<DefaultModel<Op>, Op> {};

/// For operators whose attributes name axes.
template <typename Op>
struct AxesModel : LayoutOpInterface::ExternalModel<AxesModel<Op>, Op> {
  OperandRange getPermutableOperands(Operation *op) const {
    return OneOf<Op, ConcatOp> ? op->getOperands()
                               : op->getOperands().take_front();
  }
  int64_t getPermutableRank(Operation *op) const {
    return getTensorType(OneOf<Op, BroadcastOp> ? op->getResult(0)
                                                : op->getOperand(0))
        .getRank();
  }
  AxisOrder permuteAxes(Operation *op, ArrayRef<int64_t> order) const {
    return permute(cast<Op>(op), order);
  }
};

template <typename Op>
struct WindowModel : LayoutOpInterface::ExternalModel<WindowModel<Op>, Op> {
  bool needsChannelsLast(Operation *) const { return true; }
};

/// For window operators with an `input_layout`, and perhaps a `filter_layout`.
template <typename Op>
struct NamedLayoutModel
    : LayoutOpInterface::ExternalModel<NamedLayoutModel<Op>, Op> {
  bool needsChannelsLast(Operation *) const { return true; }

  Value expandLayouts(Operation *original, ImplicitLocOpBuilder &b) const {
    if (hasDefaultLayouts(original))
      return {};
    auto op = cast<Op>(original->clone());
    if constexpr (requires { op.getFilter(); }) {
      Layout usual = getDefaultFilterLayout(op);
      op.getFilterMutable().set(
          convertFilter(b, op.getFilter(), op.getFilterLayout(), usual));
      op.setFilterLayout(usual);
    }
    Layout own = op.getInputLayout();
    if (own == Layout::NHWC)
      return b.insert(op)->getResult(0);
    op.getInputMutable().set(convert(b, op.getInput(), own, Layout::NHWC));
    op.setInputLayout(Layout::NHWC);
    op.getResult().setType(
        getTensorType(convertShape(shapeOf(op.getType()), own, Layout::NHWC),
                      op.getType().getElementType()));
    b.insert(op);
    return convert(b, op, Layout::NHWC, own);
  }
};

struct ConvertLayoutModel
    : LayoutOpInterface::ExternalModel<ConvertLayoutModel, ConvertLayoutOp> {
  Value expandLayouts(Operation *op, ImplicitLocOpBuilder &b) const {
    auto view = cast<ConvertLayoutOp>(op);
    return convert(b, view.getInput(), view.getInputLayout(),
                   view.getResultLayout());
  }
};

} // namespace

void attachLayoutModels(MLIRContext &context) {
  forEachOperator([&]<typename Op>() {
    if constexpr (Op::template hasTrait<trait::Pointwise>() &&
                  !Op::template hasTrait<trait::Image>())
      attach<DefaultModel, Op>(context);
    else if constexpr (requires(Op op) { permute(op, {}); })
      attach<AxesModel, Op>(context);
  });
  attach<WindowModel, Conv3DOp, ConvTransposeOp, DilateOp, ErodeOp, FilterOp,
         GridSampleOp, MedianOp, ResizeOp, RoiAlignOp>(context);
  attach<NamedLayoutModel, Conv2DOp, DepthwiseConv2DOp, IntegerConv2DOp,
         IntegerDepthwiseConv2DOp, Pool2DOp>(context);
  ConvertLayoutOp::attachInterface<ConvertLayoutModel>(context);
}

} // namespace weft
