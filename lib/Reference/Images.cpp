#include "Compute.h"

namespace weft::reference {
namespace {

/// An exact position on an axis: `whole + remainder / denominator`, with a
/// fraction in [0, 1).
struct Position {
  Position(int64_t numerator, int64_t denominator)
      : whole(llvm::divideFloorSigned(numerator, denominator)),
        remainder(numerator - whole * denominator), denominator(denominator) {}

  double getFraction() const {
    return static_cast<double>(remainder) / static_cast<double>(denominator);
  }

  int64_t round(NearestRounding rule) const {
    switch (rule) {
    case NearestRounding::Floor:
      return whole;
    case NearestRounding::Ceil:
      return whole + (remainder > 0);
    case NearestRounding::HalfUp:
      return whole + (2 * remainder >= denominator);
    case NearestRounding::HalfDown:
      return whole + (2 * remainder > denominator);
    }
    llvm_unreachable("unknown rounding rule");
  }

  int64_t whole, remainder, denominator;
};

/// Where the output pixels of a resize lie in its input, along the rows (axis
/// 0) or the columns (axis 1).
class Sampling {
public:
  Sampling(ResizeOp op, Shape input, size_t axis)
      : coordinates(op.getCoordinates()), numerator(input[axis + 1]),
        denominator(op.getSize()[axis]) {
    if (std::optional<Shape> step = op.getStep()) {
      numerator = (*step)[2 * axis];
      denominator = (*step)[2 * axis + 1];
    } else if (coordinates == ResizeCoordinates::AlignCorners &&
               denominator > 1) {
      --numerator;
      --denominator;
    }
  }

  Position locate(int64_t pixel) const {
    if (coordinates == ResizeCoordinates::HalfPixel)
      return {(2 * pixel + 1) * numerator - denominator, 2 * denominator};
    return {pixel * numerator, denominator};
  }

private:
  ResizeCoordinates coordinates;
  /// Input pixels for each output pixel.
  int64_t numerator, denominator;
};

} // namespace

void compute(ResizeOp op, Operands in, Tensor &out) {
  const Tensor &input = in[0];
  Images source(input.getShape()), result(out.getShape());
  Sampling rows(op, input.getShape(), 0), columns(op, input.getShape(), 1);
  bool takesNearest = op.getMethod() == ResizeMethod::Nearest;
  NearestRounding rule = op.getNearest();
  result.forEach([&](int64_t n, int64_t outY, int64_t outX, int64_t c) {
    auto pixel = [&](int64_t y, int64_t x) {
      return source.at(n, std::clamp<int64_t>(y, 0, source.height - 1),
                       std::clamp<int64_t>(x, 0, source.width - 1), c);
    };
    Position y = rows.locate(outY), x = columns.locate(outX);
    int64_t at = result.at(n, outY, outX, c);
    if (takesNearest)
      return out.copyElement(at, input, pixel(y.round(rule), x.round(rule)));
    auto alongRow = [&](int64_t row) {
      return std::lerp(input.getReal(pixel(row, x.whole)),
                       input.getReal(pixel(row, x.whole + 1)), x.getFraction());
    };
    out.setReal(at, std::lerp(alongRow(y.whole), alongRow(y.whole + 1),
                              y.getFraction()));
  });
}

void compute(AccumulateOp, Operands in, Tensor &out) {
  for (int64_t i = 0; i < out.size(); ++i)
    out.setSaturated(i, in[0].getInteger(i) + in[1].getInteger(i));
}

// The library is built without contraction, so each step rounds to f32.
void compute(AccumulateWeightedOp op, Operands in, Tensor &out) {
  auto alpha = static_cast<float>(op.getAlpha());
  bool rounds = !out.isFloat() && op.getRounding() == Rounding::Nearest;
  for (int64_t i = 0; i < out.size(); ++i) {
    float kept = (1 - alpha) * static_cast<float>(in[0].getReal(i));
    float added = alpha * static_cast<float>(in[1].getReal(i));
    out.setReal(i, rounds ? std::nearbyint(kept + added) : kept + added);
  }
}

void compute(AccumulateSquaredOp op, Operands in, Tensor &out) {
  int64_t shift = op.getShift();
  for (int64_t i = 0; i < out.size(); ++i) {
    int64_t value = in[1].getInteger(i);
    out.setSaturated(i, in[0].getInteger(i) + ((value * value) >> shift));
  }
}

/// Sees [H, W] and [H, W, C] as [N, H, W, C].
static Images asImages(Shape shape) {
  Index full(shape);
  if (full.size() == 2)
    full.push_back(1);
  if (full.size() == 3)
    full.insert(full.begin(), 1);
  return Images(full);
}

void compute(DilateOp op, Operands in, Tensor &out) {
  Images images = asImages(out.getShape());
  Border border = op.getBorder();
  double constant = op.getBorderValue();
  images.forEach([&](int64_t n, int64_t outY, int64_t outX, int64_t c) {
    llvm::SmallVector<int64_t, 9> pixels;
    for (int64_t i = -1; i <= 1; ++i) {
      for (int64_t j = -1; j <= 1; ++j) {
        std::optional<int64_t> y = applyBorder(border, outY + i, images.height);
        std::optional<int64_t> x = applyBorder(border, outX + j, images.width);
        if (y && x)
          pixels.push_back(images.at(n, *y, *x, c));
      }
    }
    int64_t at = images.at(n, outY, outX, c);
    out.copyElement(at, in[0], findLargest(in[0], pixels));
    if (pixels.size() < 9 && constant > out.getReal(at))
      out.setReal(at, constant);
  });
}

} // namespace weft::reference
