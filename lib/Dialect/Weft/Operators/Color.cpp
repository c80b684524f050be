#include "../Ratios.h"
#include "Rules.h"

#include <cmath>

using namespace mlir;
using namespace weft;

static LogicalResult checkChannels(StringRef name, Value image, int64_t count,
                                   ErrorEmitter error) {
  if (failed(checkImage(name, image, error)))
    return failure();
  Shape shape = shapeOf(image);
  if (shape.size() >= 3 &&
      failed(checkFixed(name, image, std::ssize(shape) - 1, error)))
    return failure();
  if (shape.size() < 3 || shape.back() != count)
    return error() << "expects " << name << " to be [H, W, " << count
                   << "] or [N, H, W, " << count << "], got "
                   << formatList(shape);
  return success();
}

Extent weft::getChromaStep(const Extent &luma, const Extent &chroma) {
  Extent half = luma.ceilDiv(2);
  if (chroma == luma || chroma.differsFrom(half))
    return 1;
  if (chroma == half || chroma.differsFrom(luma))
    return 2;
  return luma.ceilDiv(chroma).max(1).min(2);
}

InferredType YuvToRgbOp::inferType(Adaptor op, ErrorEmitter error) {
  if (failed(checkChannels("y", op.getY(), 1, error)))
    return failure();
  Shape shape = shapeOf(op.getY()), wanted = shape;
  Shape u = shapeOf(op.getU()), v = shapeOf(op.getV());
  int64_t rows = getRowAxis(std::ssize(shape));
  if (u.size() == shape.size())
    for (int64_t axis : {rows, rows + 1})
      wanted[axis] = shape[axis].ceilDiv(getChromaStep(shape[axis], u[axis]));
  constexpr StringLiteral kRule = "expects u and v of one shape, with the "
                                  "whole or half the height and width of y";
  if (!unifyShapes(u, wanted, kRule, error) || !unifyShapes(v, u, kRule, error))
    return error() << kRule << " (" << formatList(shape) << "), got "
                   << formatList(u) << " and " << formatList(v);
  shape.back() = 3;
  return makeTensorType(shape, getTensorType(op.getY()).getElementType(),
                        error);
}

InferredType RgbToYuvOp::inferType(Adaptor op, ErrorEmitter error) {
  if (failed(checkChannels("src", op.getSrc(), 3, error)))
    return failure();
  return getTensorType(op.getSrc());
}

namespace {

using Weights = std::array<std::array<double, 3>, 3>;

/// OpenCV's coefficients, which it holds with this many bits of fraction.
constexpr double fixed(int numerator, int bits) {
  return static_cast<double>(numerator) / (1 << bits);
}

constexpr Weights toRgb(double y, double vr, double ug, double vg, double ub) {
  return {{{y, 0, vr}, {y, -ug, -vg}, {y, ub, 0}}};
}

// By matrix, then by range.
constexpr Weights kToRgb[2][2] = {
    {toRgb(1, 1.402, 0.3441, 0.7141, 1.772),
     toRgb(fixed(1220542, 20), fixed(1673527, 20), fixed(409993, 20),
           fixed(852492, 20), fixed(2116026, 20))},
    {toRgb(1, 1.5748, 0.1873, 0.4681, 1.8556),
     toRgb(1.1644, 1.7927, 0.2132, 0.5329, 2.1124)}};

constexpr Weights kToYuv[2][2] = {
    {{{{fixed(9798, 15), fixed(19235, 15), fixed(3735, 15)},
       {-0.1687, -0.3313, 0.5},
       {0.5, -0.4187, -0.0813}}},
     {{{fixed(269484, 20), fixed(528482, 20), fixed(102760, 20)},
       {fixed(-155188, 20), fixed(-305135, 20), fixed(460324, 20)},
       {fixed(460324, 20), fixed(-385875, 20), fixed(-74448, 20)}}}},
    {{{{0.2126, 0.7152, 0.0722},
       {-0.1146, -0.3854, 0.5},
       {0.5, -0.4542, -0.0458}}},
     {{{0.1826, 0.6142, 0.0621},
       {-0.1006, -0.3386, 0.4392},
       {0.4392, -0.3989, -0.0403}}}}};

/// `weights * (input - from) + to`, with `shift` bits of fraction.
ColorTransform quantize(const Weights &weights, std::array<int32_t, 3> from,
                        std::array<int32_t, 3> to, int shift,
                        Rounding rounding) {
  ColorTransform transform = {{}, {}, shift, from[0]};
  for (size_t channel = 0; channel < 3; ++channel) {
    int32_t &offset = transform.offsets[channel];
    offset = (2 * to[channel] + (rounding == Rounding::Nearest)) << (shift - 1);
    bool inexact = false;
    for (size_t term = 0; term < 3; ++term) {
      double scaled = std::ldexp(weights[channel][term], shift);
      auto weight = static_cast<int32_t>(std::lround(scaled));
      transform.weights[channel][term] = weight;
      offset -= weight * from[term];
      inexact |= weight != scaled;
    }
    // Sums of decimal weights are multiples of 0.0001. Half of that keeps the
    // errors of their binary forms from dropping a whole number by a level.
    if (inexact)
      offset += (1 << shift) / 20000;
  }
  return transform;
}

template <typename Op>
const Weights &choose(const Weights (&tables)[2][2], Op op) {
  return tables[op.getMatrix() == ColorMatrix::BT709]
               [op.getRange() == ColorRange::Limited];
}

std::array<int32_t, 3> getBlack(ColorRange range) {
  return {range == ColorRange::Limited ? 16 : 0, 128, 128};
}

} // namespace

// Each shift is the greatest at which the sums fit 32 bits.
ColorTransform YuvToRgbOp::getTransform() {
  return quantize(choose(kToRgb, *this), getBlack(getRange()), {}, 21,
                  getRounding());
}

ColorTransform RgbToYuvOp::getTransform() {
  return quantize(choose(kToYuv, *this), {}, getBlack(getRange()), 22,
                  getRounding());
}
