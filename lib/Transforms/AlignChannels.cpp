#include "Graph.h"
#include "weft/Transforms/Passes.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_ALIGNCHANNELS
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

constexpr int64_t kHalvesPerWord = 8;
/// Beyond this, the products with zeros cost more than whole words save.
constexpr int64_t kMostGrowth = 3;

/// `[N, H, W, C]` as `[N, H, width / pixels, channels]`, where `width` columns
/// start `before` columns to the left, and `pixels` of them make one.
Value regroup(ImplicitLocOpBuilder &b, Value tensor, int64_t before,
              int64_t width, int64_t pixels, int64_t channels) {
  auto list = [&](ArrayRef<int64_t> values) {
    return b.getDenseI64ArrayAttr(values);
  };
  auto pad = [&](int64_t left, int64_t right, int64_t extra) {
    tensor = PadOp::create(b, tensor, list({0, 0, left, 0}),
                           list({0, 0, right, extra}));
  };
  ArrayRef<int64_t> shape = getTensorType(tensor).getShape();
  pad(before, std::max<int64_t>(width - before - shape[2], 0), 0);
  tensor = SliceOp::create(b, tensor, list({0, 0, 0, 0}),
                           list({shape[0], shape[1], width, shape[3]}),
                           list({1, 1, 1, 1}));
  tensor = ReshapeOp::create(
      b, tensor, list({shape[0], shape[1], width / pixels, pixels * shape[3]}));
  pad(0, 0, channels - pixels * shape[3]);
  return tensor;
}

void align(Conv2DOp conv) {
  Window window = conv.getWindow();
  RankedTensorType input = conv.getInput().getType();
  int64_t pixels = window.dilation[1] == 1 ? window.stride[1] : 1;
  int64_t taps = llvm::divideCeilSigned(window.size[1], pixels);
  int64_t channels =
      llvm::alignTo(pixels * input.getDimSize(3), kHalvesPerWord);
  if (!input.getElementType().isF16() || conv.getGroups() != 1 ||
      input.getDimSize(3) >= kHalvesPerWord ||
      taps * channels > kMostGrowth * window.size[1] * input.getDimSize(3))
    return;

  ImplicitLocOpBuilder b(conv.getLoc(), conv);
  int64_t stride = window.stride[1] / pixels;
  int64_t columns = (conv.getType().getDimSize(2) - 1) * stride +
                    (taps - 1) * window.dilation[1] + 1;
  conv.getInputMutable().set(regroup(b, conv.getInput(), window.padBefore(1),
                                     columns * pixels, pixels, channels));
  conv.getFilterMutable().set(
      regroup(b, conv.getFilter(), 0, taps * pixels, pixels, channels));
  conv.setStride({window.stride[0], stride});
  conv.setPad({window.padBefore(0), window.padAfter(0), 0, 0});
}

struct AlignChannels : impl::AlignChannelsBase<AlignChannels> {
  void runOnOperation() override {
    for (Conv2DOp conv : getOperation().getOps<Conv2DOp>())
      if (hasDefaultLayouts(conv))
        align(conv);
  }
};

} // namespace
} // namespace weft::transforms
