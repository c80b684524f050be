#include "Compute.h"

namespace weft::reference {
namespace {

/// A window that slides over the rows and columns of padded images.
struct SlidingWindow {
  template <typename Op>
  SlidingWindow(Op op, const Images &input, int64_t height, int64_t width)
      : input(input), height(height), width(width), stride(op.getStride()),
        dilation(op.getDilation()), pad(op.getPad()) {}

  /// Calls `visit(i, j, y, x)` for each tap (i, j) of the window of one output
  /// pixel. The input pixel (y, x) may lie outside the image.
  template <typename Visit>
  void forEachTap(int64_t outY, int64_t outX, Visit visit) const {
    for (int64_t i = 0; i < height; ++i)
      for (int64_t j = 0; j < width; ++j)
        visit(i, j, outY * stride[0] - pad[0] + i * dilation[0],
              outX * stride[1] - pad[2] + j * dilation[1]);
  }

  /// Rounding the output's size up lets the last window overhang the padding.
  bool overhangs(int64_t y, int64_t x) const {
    return y >= input.height + pad[1] || x >= input.width + pad[3];
  }

  Images input;
  int64_t height, width;
  Shape stride, dilation, pad;
};

} // namespace

static double getBias(Operands in, int64_t channel) {
  return in.size() > 2 ? in[2].getReal(channel) : 0;
}

void compute(Conv2DOp op, Operands in, Tensor &out) {
  std::vector<double> input = getReals(in[0]), filter = getReals(in[1]);
  Images source(in[0].getShape()), taps(in[1].getShape()),
      result(out.getShape());
  SlidingWindow window(op, source, taps.height, taps.width);
  int64_t filtersPerGroup = result.channels / op.getGroups();
  result.forEach([&](int64_t n, int64_t outY, int64_t outX, int64_t k) {
    int64_t firstChannel = k / filtersPerGroup * taps.channels;
    double sum = getBias(in, k);
    window.forEachTap(
        outY, outX, [&](int64_t i, int64_t j, int64_t y, int64_t x) {
          if (!source.contains(y, x))
            return;
          const double *pixel = &input[source.at(n, y, x, firstChannel)];
          const double *tap = &filter[taps.at(k, i, j, 0)];
          sum = std::inner_product(pixel, pixel + taps.channels, tap, sum);
        });
    out.setReal(result.at(n, outY, outX, k), sum);
  });
}

void compute(DepthwiseConv2DOp op, Operands in, Tensor &out) {
  const Tensor &input = in[0], &filter = in[1];
  Images source(input.getShape()), result(out.getShape());
  SlidingWindow window(op, source, filter.getShape()[0], filter.getShape()[1]);
  int64_t multiplier = op.getDepthMultiplier();
  result.forEach([&](int64_t n, int64_t outY, int64_t outX, int64_t k) {
    double sum = getBias(in, k);
    window.forEachTap(
        outY, outX, [&](int64_t i, int64_t j, int64_t y, int64_t x) {
          if (source.contains(y, x))
            sum += input.getReal(source.at(n, y, x, k / multiplier)) *
                   filter.getReal((i * window.width + j) * result.channels + k);
        });
    out.setReal(result.at(n, outY, outX, k), sum);
  });
}

int64_t findLargest(const Tensor &tensor, llvm::ArrayRef<int64_t> positions) {
  return *llvm::max_element(positions, [&](int64_t a, int64_t b) {
    if (!tensor.isFloat())
      return tensor.getInteger(a) < tensor.getInteger(b);
    return tensor.getReal(a) < tensor.getReal(b) ||
           std::isnan(tensor.getReal(b));
  });
}

void compute(Pool2DOp op, Operands in, Tensor &out) {
  const Tensor &input = in[0];
  Images source(input.getShape()), result(out.getShape());
  SlidingWindow window(op, source, op.getSize()[0], op.getSize()[1]);
  PoolingKind pooling = op.getPooling();
  bool countsPadding = !op.getExcludePadding();
  Index pixels;
  result.forEach([&](int64_t n, int64_t outY, int64_t outX, int64_t c) {
    pixels.clear();
    double count = 0;
    window.forEachTap(outY, outX, [&](int64_t, int64_t, int64_t y, int64_t x) {
      if (source.contains(y, x))
        pixels.push_back(source.at(n, y, x, c));
      if (source.contains(y, x) || (countsPadding && !window.overhangs(y, x)))
        ++count;
    });
    assert(!pixels.empty() && "the verifier refuses windows with no pixel");

    int64_t at = result.at(n, outY, outX, c);
    if (pooling == PoolingKind::Max)
      return out.copyElement(at, input, findLargest(input, pixels));
    double sum = 0;
    for (int64_t pixel : pixels) {
      double value = input.getReal(pixel);
      sum += pooling == PoolingKind::L2 ? value * value : value;
    }
    out.setReal(at, pooling == PoolingKind::L2 ? std::sqrt(sum / count)
                                               : sum / count);
  });
}

} // namespace weft::reference
