#include "Compute.h"

namespace weft::reference {

/// Calls `visit(at, pixels)` with the box around each pixel, row by row.
template <typename Pixel, typename Op, typename Visit>
static void forEachBox(Op op, const Tensor &input, Visit visit) {
  Images images(input.getShape());
  int64_t height = op.getSize()[0], width = op.getSize()[1];
  Border border = op.getBorder();
  Literal given = op.getBorderValue();
  std::optional<int64_t> exact = given.getInteger();
  auto constant =
      exact ? static_cast<Pixel>(*exact) : static_cast<Pixel>(given);
  auto read = [&](int64_t at) -> Pixel {
    if constexpr (std::is_integral_v<Pixel>)
      return input.getInteger(at);
    else
      return input.getReal(at);
  };
  std::vector<Pixel> pixels;
  images.forEach([&](int64_t n, int64_t outY, int64_t outX, int64_t c) {
    pixels.clear();
    for (int64_t i = 0; i < height; ++i) {
      for (int64_t j = 0; j < width; ++j) {
        auto y = applyBorder(border, outY + i - height / 2, images.height);
        auto x = applyBorder(border, outX + j - width / 2, images.width);
        pixels.push_back(y && x ? read(images.at(n, *y, *x, c)) : constant);
      }
    }
    visit(images.at(n, outY, outX, c), pixels);
  });
}

/// Of the `n` pixels under the mask in rising order, takes number `rank(n)`.
/// NaN wins.
template <typename Op, typename Rank>
static void chooseByRank(Op op, const Tensor &input, Tensor &out, Rank rank) {
  Shape mask = op.getMask().value_or(Shape());
  auto choose = [&](auto &pixels) {
    size_t count = 0;
    for (auto [tap, pixel] : llvm::enumerate(pixels)) {
      if (!mask.empty() && !mask[tap])
        continue;
      if (std::isnan(pixel))
        return pixel;
      pixels[count++] = pixel;
    }
    auto chosen = pixels.begin() + rank(count);
    std::nth_element(pixels.begin(), chosen, pixels.begin() + count);
    return *chosen;
  };
  if (out.isFloat())
    return forEachBox<double>(op, input, [&](int64_t at, auto &pixels) {
      out.setReal(at, choose(pixels));
    });
  forEachBox<int64_t>(op, input, [&](int64_t at, auto &pixels) {
    out.setInteger(at, choose(pixels));
  });
}

void compute(DilateOp op, Operands in, Tensor &out) {
  chooseByRank(op, in[0], out, [](size_t count) { return count - 1; });
}

void compute(ErodeOp op, Operands in, Tensor &out) {
  chooseByRank(op, in[0], out, [](size_t) { return 0; });
}

void compute(MedianOp op, Operands in, Tensor &out) {
  chooseByRank(op, in[0], out, [](size_t count) { return count / 2; });
}

void compute(FilterOp op, Operands in, Tensor &out) {
  Shape weights = op.getWeights();
  int64_t divisor = op.getDivisor();
  Rounding rounding = op.getRounding();
  // A double holds an integer sum exactly.
  forEachBox<double>(op, in[0], [&](int64_t at, llvm::ArrayRef<double> pixels) {
    double sum = 0;
    for (auto [pixel, weight] : llvm::zip_equal(pixels, weights))
      if (weight != 0)
        sum += pixel * static_cast<double>(weight);
    if (out.isFloat())
      out.setReal(at, sum / static_cast<double>(divisor));
    else
      out.setSaturated(at,
                       divide(static_cast<int64_t>(sum), divisor, rounding));
  });
}

} // namespace weft::reference
