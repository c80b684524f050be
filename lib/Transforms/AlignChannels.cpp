#include "Levels.h"
#include "weft/Transforms/Passes.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_ALIGNCHANNELS
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

struct Packing {
  int64_t perVector;
  /// Beyond this, the products with zeros cost more than whole vectors save.
  int64_t maxGrowth;
  /// What stands for zero in the input and in the filter.
  double inputZero = 0, filterZero = 0;
};

/// The channels that each of `pixels` pixels takes, of `all`.
int64_t getPixelChannels(Value tensor, int64_t pixels, int64_t all) {
  RankedTensorType type = getTensorType(tensor);
  // Halves that share a word then belong to one pixel.
  bool spreads = type.getElementType().isF16() && all % pixels == 0;
  return spreads ? all / pixels : type.getDimSize(3);
}

/// `[N, H, W, C]` as `[N, H, width / pixels, channels]`, where `width` columns
/// start `before` columns to the left, and `pixels` of them make one.
Value regroup(ImplicitLocOpBuilder &b, Value tensor, int64_t before,
              const Extent &width, int64_t pixels, int64_t channels,
              double zero) {
  auto list = [&](ShapeRef extents) { return getExtentsAttr(b, extents); };
  auto pad = [&](int64_t left, const Extent &right, const Extent &extra) {
    tensor = PadOp::create(b, tensor, list({0, 0, left, 0}),
                           list({0, 0, right, extra}), nullptr,
                           b.getF64FloatAttr(zero));
  };
  Shape shape = shapeOf(tensor);
  int64_t each = getPixelChannels(tensor, pixels, channels);
  pad(before, (width - before - shape[2]).max(0), each - shape[3]);
  tensor = SliceOp::create(b, tensor, list({0, 0, 0, 0}),
                           list({shape[0], shape[1], width, each}),
                           b.getDenseI64ArrayAttr({1, 1, 1, 1}));
  tensor = ReshapeOp::create(
      b, tensor,
      list({shape[0], shape[1], width.floorDiv(pixels), pixels * each}));
  pad(0, 0, channels - pixels * each);
  return tensor;
}

template <typename Convolution>
void align(Convolution conv, const Packing &packing) {
  RankedTensorType input = conv.getInput().getType();
  if (input.isDynamicDim(3) || !conv.getFilter().getType().hasStaticShape())
    return;
  Window window = conv.getWindow();
  int64_t pixels = window.dilation[1] == 1 ? window.stride[1] : 1;
  int64_t taps = llvm::divideCeilSigned(window.size[1], pixels);
  int64_t channels =
      llvm::alignTo(pixels * input.getDimSize(3), packing.perVector);
  if (!hasDefaultLayouts(conv) || conv.getGroups() != 1 ||
      input.getDimSize(3) >= packing.perVector ||
      taps * channels >
          packing.maxGrowth * window.size[1] * input.getDimSize(3))
    return;

  ImplicitLocOpBuilder b(conv.getLoc(), conv);
  if (int64_t rest = window.size[1] % pixels;
      rest && isa<FloatType>(input.getElementType())) {
    int64_t each = getPixelChannels(conv.getInput(), pixels, channels);
    conv->setDiscardableAttr(
        kRowTermsAttribute,
        b.getI64IntegerAttr((taps - 1) * channels + rest * each));
  }
  int64_t stride = window.stride[1] / pixels;
  Extent columns =
      (extentOf(conv, 2) - 1) * stride + (taps - 1) * window.dilation[1] + 1;
  conv.getInputMutable().set(regroup(b, conv.getInput(), window.padBefore(1),
                                     columns * pixels, pixels, channels,
                                     packing.inputZero));
  conv.getFilterMutable().set(regroup(b, conv.getFilter(), 0, taps * pixels,
                                      pixels, channels, packing.filterZero));
  conv.setStride({window.stride[0], stride});
  conv.setPad({window.padBefore(0), window.padAfter(0), 0, 0});
}

struct AlignChannels : impl::AlignChannelsBase<AlignChannels> {
  using Base::Base;

  void runOnOperation() override {
    for (Conv2DOp conv : getOperation().getOps<Conv2DOp>())
      if (float16 && conv.getType().getElementType().isF16())
        align(conv, {.perVector = 8, .maxGrowth = 3});

    FoldableValues foldable(getOperation());
    for (IntegerConv2DOp conv : getOperation().getOps<IntegerConv2DOp>()) {
      std::vector<double> input = readNumbers(foldable, conv.getInputZero());
      std::vector<double> filter = readNumbers(foldable, conv.getFilterZero());
      if (conv.getType().getElementType().isInteger(32) && !input.empty() &&
          !filter.empty() && llvm::all_equal(filter))
        align(conv, {.perVector = 16,
                     .maxGrowth = 4,
                     .inputZero = input[0],
                     .filterZero = filter[0]});
    }
  }
};

} // namespace
} // namespace weft::transforms
