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

/// A tensor seen with its named axes in the order of `letters`. An axis that
/// it lacks has extent 1.
struct NamedAxes {
  NamedAxes(const Tensor &tensor, Layout layout, llvm::StringRef letters) {
    Index own = getStrides(tensor.getShape());
    for (char letter : letters) {
      size_t axis = stringifyEnum(layout).find(letter);
      bool exists = axis != llvm::StringRef::npos;
      shape.push_back(exists ? tensor.getShape()[axis] : 1);
      strides.push_back(exists ? own[axis] : 0);
    }
  }
  Walk walk() const { return {shape, strides}; }

  Index shape, strides;
};

/// A convolution's operands: NHWC pixels and HWKC weights, less their zero
/// points. `Number` is double, or uint64_t for integers that wrap.
template <typename Number>
struct Convolution {
  static constexpr bool kIsInteger = std::is_integral_v<Number>;

  template <typename Op>
  Convolution(Op op, Operands in, const Tensor &out)
      : source(in[0], op.getInputLayout(), "NHWC"),
        taps(in[1], op.getFilterLayout(), "HWKC"),
        result(out, op.getInputLayout(), "NHWC"), pixels(read(in[0], source)),
        weights(read(in[1], taps)), biases(result.shape[3]),
        window(op, Images(source.shape), taps.shape[0], taps.shape[1]) {
    int64_t filters = result.shape[3];
    for (int64_t k = 0; op.getBias() && k < filters; ++k)
      biases[k] = read(in.back(), k);
    if constexpr (kIsInteger) {
      for (Number &pixel : pixels)
        pixel -= read(in[2], 0);
      for (auto [i, weight] : llvm::enumerate(weights))
        weight -= read(in[3], i / depth % in[3].size());
    }
  }

  /// Each filter reads `depth` channels, and `sharing` filters the same ones.
  void run(Tensor &out) const {
    Images image(source.shape), outputs(result.shape);
    int64_t sharing = outputs.channels / (image.channels / depth);
    Walk destination = result.walk();
    std::vector<Number> padding(depth);
    outputs.forEach([&](int64_t n, int64_t outY, int64_t outX, int64_t k) {
      Number sum = biases[k];
      window.forEachTap(
          outY, outX, [&](int64_t i, int64_t j, int64_t y, int64_t x) {
            const Number *pixel =
                image.contains(y, x)
                    ? &pixels[image.at(n, y, x, k / sharing * depth)]
                    : padding.data();
            const Number *tap =
                &weights[((i * window.width + j) * outputs.channels + k) *
                         depth];
            sum = std::inner_product(pixel, pixel + depth, tap, sum);
          });
      if constexpr (kIsInteger)
        out.setInteger(destination.next(), sum);
      else
        out.setReal(destination.next(), sum);
    });
  }

  static Number read(const Tensor &tensor, int64_t at) {
    if constexpr (kIsInteger)
      return tensor.getInteger(at);
    else
      return tensor.getReal(at);
  }
  static std::vector<Number> read(const Tensor &tensor, const NamedAxes &axes) {
    std::vector<Number> numbers(tensor.size());
    Walk positions = axes.walk();
    for (Number &number : numbers)
      number = read(tensor, positions.next());
    return numbers;
  }

  NamedAxes source, taps, result;
  std::vector<Number> pixels, weights, biases;
  SlidingWindow window;
  int64_t depth = taps.shape[2] * taps.shape[3] / result.shape[3];
};

} // namespace

void compute(Conv2DOp op, Operands in, Tensor &out) {
  Convolution<double>(op, in, out).run(out);
}

void compute(DepthwiseConv2DOp op, Operands in, Tensor &out) {
  Convolution<double>(op, in, out).run(out);
}

void compute(IntegerConv2DOp op, Operands in, Tensor &out) {
  Convolution<uint64_t>(op, in, out).run(out);
}

void compute(IntegerDepthwiseConv2DOp op, Operands in, Tensor &out) {
  Convolution<uint64_t>(op, in, out).run(out);
}

/// The position of the largest of some elements, or of a NaN among them.
static int64_t findLargest(const Tensor &tensor,
                           llvm::ArrayRef<int64_t> positions) {
  return *llvm::max_element(positions, [&](int64_t a, int64_t b) {
    if (!tensor.isFloat())
      return tensor.getInteger(a) < tensor.getInteger(b);
    return tensor.getReal(a) < tensor.getReal(b) ||
           std::isnan(tensor.getReal(b));
  });
}

void compute(Pool2DOp op, Operands in, Tensor &out) {
  const Tensor &input = in[0];
  NamedAxes from(input, op.getInputLayout(), "NHWC"),
      to(out, op.getInputLayout(), "NHWC");
  Images source(from.shape), result(to.shape);
  Walk destination = to.walk();
  SlidingWindow window(op, source, op.getSize()[0], op.getSize()[1]);
  PoolingKind pooling = op.getPooling();
  bool countsPadding = !op.getExcludePadding();
  Index pixels;
  result.forEach([&](int64_t n, int64_t outY, int64_t outX, int64_t c) {
    pixels.clear();
    double count = 0;
    window.forEachTap(outY, outX, [&](int64_t, int64_t, int64_t y, int64_t x) {
      if (source.contains(y, x))
        pixels.push_back(n * from.strides[0] + y * from.strides[1] +
                         x * from.strides[2] + c * from.strides[3]);
      if (source.contains(y, x) || (countsPadding && !window.overhangs(y, x)))
        ++count;
    });
    assert(!pixels.empty() && "the verifier refuses windows with no pixel");

    int64_t at = destination.next();
    if (pooling == PoolingKind::Max)
      return out.copyElement(at, input, findLargest(input, pixels));
    if (pooling == PoolingKind::Sum) {
      uint64_t total = 0;
      for (int64_t pixel : pixels)
        total += input.getInteger(pixel);
      return out.setInteger(at, static_cast<int64_t>(total));
    }
    double sum = 0;
    for (int64_t pixel : pixels) {
      double value = input.getReal(pixel);
      sum += pooling == PoolingKind::L2 ? value * value : value;
    }
    double mean = out.isFloat() ? sum / count : std::round(sum / count);
    out.setReal(at, pooling == PoolingKind::L2 ? std::sqrt(mean) : mean);
  });
}

void compute(ConvertLayoutOp op, Operands in, Tensor &out) {
  Walk source =
      NamedAxes(in[0], op.getInputLayout(), stringifyEnum(op.getResultLayout()))
          .walk();
  for (int64_t i = 0; i < out.size(); ++i)
    out.copyElement(i, in[0], source.next());
}

} // namespace weft::reference
