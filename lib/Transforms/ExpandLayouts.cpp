#include "Graph.h"
#include "weft/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_EXPANDLAYOUTS
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

/// Adds or drops axes of extent 1 where the layouts' letters differ.
Value convert(ImplicitLocOpBuilder &b, Value tensor, Layout from, Layout to) {
  SmallVector<int64_t> shape =
      convertShape(getTensorType(tensor).getShape(), from, to);
  tensor = b.createOrFold<TransposeOp>(tensor, getPermutation(from, to));
  return b.createOrFold<ReshapeOp>(tensor, shape);
}

template <typename Op>
void expandFilter(ImplicitLocOpBuilder &b, Op op) {
  Layout usual = getDefaultFilterLayout(op), own = op.getFilterLayout();
  if (own == usual)
    return;
  bool isDepthwise = usual == Layout::HWC;
  Value filter =
      convert(b, op.getFilter(), own, isDepthwise ? Layout::HWKC : usual);
  if (ArrayRef<int64_t> shape = getTensorType(filter).getShape(); isDepthwise)
    filter = ReshapeOp::create(
        b, filter, ArrayRef<int64_t>{shape[0], shape[1], shape[2] * shape[3]});
  op.getFilterMutable().set(filter);
  op.setFilterLayout(usual);
}

template <typename Op>
void expandImages(ImplicitLocOpBuilder &b, Op op) {
  Layout own = op.getInputLayout();
  if (own == Layout::NHWC)
    return;
  op.getInputMutable().set(convert(b, op.getInput(), own, Layout::NHWC));
  op.setInputLayout(Layout::NHWC);
  Value result = b.clone(*op)->getResult(0);
  result.setType(op.getType().clone(
      convertShape(op.getType().getShape(), own, Layout::NHWC)));
  op.replaceAllUsesWith(convert(b, result, Layout::NHWC, own));
  op.erase();
}

struct ExpandLayouts : impl::ExpandLayoutsBase<ExpandLayouts> {
  void runOnOperation() override {
    for (Operation *op : getOperators(getOperation())) {
      ImplicitLocOpBuilder b(op->getLoc(), op);
      TypeSwitch<Operation *>(op)
          .Case<Conv2DOp, DepthwiseConv2DOp, IntegerConv2DOp,
                IntegerDepthwiseConv2DOp>([&](auto convolution) {
            expandFilter(b, convolution);
            expandImages(b, convolution);
          })
          .Case([&](Pool2DOp pool) { expandImages(b, pool); })
          .Case([&](ConvertLayoutOp view) {
            view.replaceAllUsesWith(convert(b, view.getInput(),
                                            view.getInputLayout(),
                                            view.getResultLayout()));
            view.erase();
          });
    }
  }
};

} // namespace
} // namespace weft::transforms
