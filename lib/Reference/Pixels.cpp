#include "Compute.h"

#include <numbers>

namespace weft::reference {

void compute(AccumulateOp, Operands in, Tensor &out) {
  for (int64_t i = 0; i < out.size(); ++i)
    out.setSaturated(i, in[0].getInteger(i) + in[1].getInteger(i));
}

// The library is built without contraction, so each step rounds to f32.
void compute(AccumulateWeightedOp op, Operands in, Tensor &out) {
  double given = op.getVariableAlpha() ? in[2].getReal(0)
                                       : op.getAlphaAttr().getValueAsDouble();
  auto alpha = static_cast<float>(given > 0 ? std::min(given, 1.0) : 0);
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

/// An element of a tensor that has the result's shape, or rank 0.
static double getScalarOrReal(const Tensor &tensor, int64_t at) {
  return tensor.getReal(tensor.getShape().empty() ? 0 : at);
}

void compute(AbsDiffOp, Operands in, Tensor &out) {
  for (int64_t i = 0; i < out.size(); ++i)
    out.setReal(i, std::abs(in[0].getReal(i) - getScalarOrReal(in[1], i)));
}

void compute(ThresholdOp op, Operands in, Tensor &out) {
  int64_t set = op.getTrueValue(), clear = op.getFalseValue();
  for (int64_t i = 0; i < out.size(); ++i) {
    auto bound = [&](size_t operand) -> double {
      double exact = getScalarOrReal(in[operand], i);
      return in[0].isFloat() ? static_cast<float>(exact) : exact;
    };
    double pixel = in[0].getReal(i);
    bool chosen = in.size() == 2 ? pixel > bound(1)
                                 : pixel >= bound(1) && pixel <= bound(2);
    out.setInteger(i, chosen ? set : clear);
  }
}

void compute(MagnitudeOp op, Operands in, Tensor &out) {
  bool adds = op.getNorm() == Norm::L1;
  for (int64_t i = 0; i < out.size(); ++i) {
    double x = in[0].getReal(i), y = in[1].getReal(i);
    double length = adds ? std::abs(x) + std::abs(y) : std::sqrt(x * x + y * y);
    out.setReal(i, out.isFloat() ? length : std::round(length));
  }
}

void compute(PhaseOp op, Operands in, Tensor &out) {
  // Only a multiple of 45 degrees comes this close to a whole number.
  constexpr double kRoundingError = 1e-12;
  bool isSigned = op.getAngles() == Angles::Signed;
  for (int64_t i = 0; i < out.size(); ++i) {
    double halfTurns =
        std::atan2(in[1].getReal(i), in[0].getReal(i)) / std::numbers::pi;
    if (isSigned)
      out.setInteger(i, std::lround(halfTurns * 128));
    else
      out.setReal(i, (halfTurns + (halfTurns < 0)) * 180 + kRoundingError);
  }
}

static int64_t transform(const ColorTransform &color, int64_t channel,
                         std::array<int64_t, 3> input) {
  input[0] = std::max<int64_t>(input[0], color.black);
  return std::inner_product(input.begin(), input.end(),
                            color.weights[channel].begin(),
                            int64_t{color.offsets[channel]}) >>
         color.shift;
}

void compute(YuvToRgbOp op, Operands in, Tensor &out) {
  ColorTransform color = op.getTransform();
  Images result(out.getShape());
  result.forEach([&](int64_t n, int64_t y, int64_t x, int64_t c) {
    auto read = [&](const Tensor &tensor) {
      Images plane(tensor.getShape());
      return tensor.getInteger(
          plane.at(n, plane.height == result.height ? y : y / 2,
                   plane.width == result.width ? x : x / 2, 0));
    };
    out.setSaturated(
        result.at(n, y, x, c),
        transform(color, c, {read(in[0]), read(in[1]), read(in[2])}));
  });
}

void compute(RgbToYuvOp op, Operands in, Tensor &out) {
  ColorTransform color = op.getTransform();
  for (int64_t i = 0; i < out.size(); ++i) {
    auto read = [&](int64_t c) { return in[0].getInteger(i - i % 3 + c); };
    out.setSaturated(i, transform(color, i % 3, {read(0), read(1), read(2)}));
  }
}

} // namespace weft::reference
