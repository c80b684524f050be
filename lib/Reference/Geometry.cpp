#include "Compute.h"

#include <bit>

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

/// Along one axis: the pixels that make up a result, each with its weight.
using Taps = llvm::SmallVector<std::pair<int64_t, int64_t>, 2>;

Taps getNeighbours(Position at) {
  return {{at.whole, at.denominator - at.remainder},
          {at.whole + 1, at.remainder}};
}

/// Output `pixel` of `to` covers `from` units, of which input pixels have `to`.
Taps getCovered(int64_t pixel, int64_t from, int64_t to) {
  if (from < to)
    return {{(2 * pixel + 1) * from / (2 * to), 1}};
  Taps taps;
  int64_t start = pixel * from, end = start + from;
  for (int64_t i = start / to; i * to < end; ++i)
    taps.emplace_back(i, std::min(end, (i + 1) * to) - std::max(start, i * to));
  return taps;
}

/// Stores the weighted average of what `read(y, x)` gives.
template <typename Read>
void average(const Taps &rows, const Taps &columns, Rounding rounding,
             Tensor &out, int64_t at, Read read) {
  double real = -0.0; // So that a lone pixel keeps its sign.
  int64_t whole = 0, total = 0;
  for (auto [y, down] : rows) {
    for (auto [x, across] : columns) {
      total += down * across;
      if (out.isFloat())
        real += read(y, x) * static_cast<double>(down * across);
      else
        whole += static_cast<int64_t>(read(y, x)) * down * across;
    }
  }
  if (out.isFloat())
    out.setReal(at, real / static_cast<double>(total));
  else
    out.setInteger(at, divide(whole, total, rounding));
}

/// Fills `out` from the source positions `(x, y)` that `locate(n, y, x)` gives.
template <typename Op, typename Locate>
void sample(Op op, const Tensor &input, Tensor &out, Locate locate) {
  Images source(input.getShape()), result(out.getShape());
  Border border = op.getBorder();
  double constant = op.getBorderValue();
  bool takesNearest = op.getMethod() == ResizeMethod::Nearest;
  Rounding rounding = op.getRounding();
  // Floats are interpolated at a precision that no f32 result can tell.
  int64_t parts = takesNearest ? 1 : out.isFloat() ? 1 << 30 : 2048;
  auto getTaps = [&](double position) -> Taps {
    position = position > -65536 ? std::min(position, 65536.0) : -65536;
    Position at(std::llrint(position * static_cast<double>(parts)), parts);
    return takesNearest ? Taps{{at.whole, 1}} : getNeighbours(at);
  };
  result.forEach([&](int64_t n, int64_t outY, int64_t outX, int64_t c) {
    auto [u, v] = locate(n, outY, outX);
    average(getTaps(v), getTaps(u), rounding, out, result.at(n, outY, outX, c),
            [&](int64_t row, int64_t column) {
              auto y = applyBorder(border, row, source.height);
              auto x = applyBorder(border, column, source.width);
              return y && x ? input.getReal(source.at(n, *y, *x, c)) : constant;
            });
  });
}

float findReciprocal(float w) {
  float size = std::abs(w);
  if (!(size > 0x1p-60F && size < 0x1p60F))
    return NAN;
  auto estimate =
      std::bit_cast<float>(0x7EF311C7 - std::bit_cast<int32_t>(size));
  for (int step = 0; step < 4; ++step)
    estimate += estimate * (1 - size * estimate);
  return std::copysign(estimate, w);
}

} // namespace

void compute(ResizeOp op, Operands in, Tensor &out) {
  const Tensor &input = in[0];
  Images source(input.getShape()), result(out.getShape());
  Sampling rows(op, input.getShape(), 0), columns(op, input.getShape(), 1);
  // An image that keeps its size is copied, so no NaN reaches its neighbours.
  bool copies = input.getType() == out.getType() && !op.getStep();
  ResizeMethod method = op.getMethod();
  NearestRounding rule = op.getNearest();
  Rounding rounding = op.getRounding();
  result.forEach([&](int64_t n, int64_t outY, int64_t outX, int64_t c) {
    auto pixel = [&](int64_t y, int64_t x) {
      return source.at(n, std::clamp<int64_t>(y, 0, source.height - 1),
                       std::clamp<int64_t>(x, 0, source.width - 1), c);
    };
    Position y = rows.locate(outY), x = columns.locate(outX);
    int64_t at = result.at(n, outY, outX, c);
    auto read = [&](int64_t row, int64_t column) {
      return input.getReal(pixel(row, column));
    };
    if (copies)
      return out.copyElement(at, input, at);
    if (method == ResizeMethod::Nearest)
      return out.copyElement(at, input, pixel(y.round(rule), x.round(rule)));
    if (method == ResizeMethod::Area)
      return average(getCovered(outY, source.height, result.height),
                     getCovered(outX, source.width, result.width), rounding,
                     out, at, read);
    if (!out.isFloat())
      return average(getNeighbours(y), getNeighbours(x), rounding, out, at,
                     read);
    auto mix = [](double low, double high, double fraction) {
      return low * (1 - fraction) + high * fraction;
    };
    auto alongRow = [&](int64_t row) {
      return mix(read(row, x.whole), read(row, x.whole + 1), x.getFraction());
    };
    out.setReal(at,
                mix(alongRow(y.whole), alongRow(y.whole + 1), y.getFraction()));
  });
}

void compute(RemapOp op, Operands in, Tensor &out) {
  Images positions(in[1].getShape());
  sample(op, in[0], out, [&](int64_t n, int64_t y, int64_t x) {
    int64_t at = positions.at(n % positions.count, y, x, 0);
    return std::pair(in[1].getReal(at), in[1].getReal(at + 1));
  });
}

// The library is built without contraction, so each step rounds to f32.
void compute(WarpOp op, Operands in, Tensor &out) {
  const Tensor &matrices = in[1];
  int64_t rows = matrices.getShape().take_back(2).front();
  sample(op, in[0], out, [&](int64_t n, int64_t y, int64_t x) {
    auto project = [&](int64_t row) {
      auto entry = [&](int64_t column) {
        int64_t at = ((n * rows + row) * 3 + column) % matrices.size();
        return static_cast<float>(matrices.getReal(at));
      };
      return entry(0) * static_cast<float>(x) +
             (entry(1) * static_cast<float>(y) + entry(2));
    };
    float factor = rows == 3 ? findReciprocal(project(2)) : 1;
    return std::pair(project(0) * factor, project(1) * factor);
  });
}

} // namespace weft::reference
