#include "Compute.h"

namespace weft::reference {

void compute(CumsumOp op, Operands in, Tensor &out) {
  AroundAxis around(out.getShape(), op.getAxis());
  for (int64_t before = 0; before < around.outer; ++before) {
    for (int64_t after = 0; after < around.inner; ++after) {
      double real = -0.0;
      uint64_t whole = 0;
      for (int64_t along = 0; along < around.extent; ++along) {
        int64_t at = around.at(before, along, after);
        if (out.isFloat())
          out.setReal(at, real += in[0].getReal(at));
        else
          out.setInteger(at,
                         static_cast<int64_t>(whole += in[0].getInteger(at)));
      }
    }
  }
}

/// Calls `visit(plane, pixel)`, where planes count the channels of all images.
template <typename Visit>
static void forEachPixel(const Tensor &input, Visit visit) {
  Images images(input.getShape());
  images.forEach([&](int64_t n, int64_t y, int64_t x, int64_t c) {
    visit(n * images.channels + c, input.getInteger(images.at(n, y, x, c)));
  });
}

void compute(HistogramOp op, Operands in, Tensor &out) {
  int64_t bins = op.getBins(), offset = op.getOffset(), range = op.getRange();
  forEachPixel(in[0], [&](int64_t plane, int64_t pixel) {
    if (pixel < offset || pixel >= offset + range)
      return;
    int64_t at = plane * bins + (pixel - offset) * bins / range;
    out.setInteger(at, out.getInteger(at) + 1);
  });
}

void compute(MeanStdDevOp, Operands in, Tensor &out) {
  Images images(in[0].getShape());
  auto pixels = static_cast<double>(images.height * images.width);
  std::vector<double> sums(out.size() / 2), squares(sums);
  forEachPixel(in[0], [&](int64_t plane, int64_t pixel) {
    sums[plane] += static_cast<double>(pixel);
  });
  forEachPixel(in[0], [&](int64_t plane, int64_t pixel) {
    double deviation = static_cast<double>(pixel) - sums[plane] / pixels;
    squares[plane] += deviation * deviation;
  });
  for (int64_t plane = 0; plane < std::ssize(sums); ++plane) {
    out.setReal(2 * plane, sums[plane] / pixels);
    out.setReal(2 * plane + 1, std::sqrt(squares[plane] / pixels));
  }
}

} // namespace weft::reference
