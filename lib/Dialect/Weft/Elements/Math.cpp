// Functions that Vulkan lacks, or specifies too loosely. Each reduces its
// argument to a short interval, on which a Taylor series reaches f32's digits.

#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using std::numbers::pi;

namespace weft {

static Scalar exp(Scalar x) { return x.apply<math::ExpOp>(); }
static Scalar log(Scalar x) { return x.apply<math::LogOp>(); }
static Scalar sqrt(Scalar x) { return x.apply<math::SqrtOp>(); }
static Scalar isAbove(Scalar x, double limit) { return x.like(limit) < x; }
static Scalar hasSign(Scalar x) { return x.bitcast() < 0; }
static Scalar withSignOf(Scalar sign, Scalar x) {
  return hasSign(sign).select(-x, x);
}
static Scalar nanIf(Scalar condition, Scalar x) {
  return condition.select(x.like(NAN), x);
}

/// The sum of `factor(k) * x^k` for `k` below `terms`.
static Scalar sumSeries(Scalar x, int terms, function_ref<double(int)> factor) {
  Scalar sum = x.like(factor(terms - 1));
  for (int k = terms - 2; k >= 0; --k)
    sum = sum * x + factor(k);
  return sum;
}

static double inverseFactorial(int n) { return 1 / std::tgamma(n + 1); }
static double inverseOdd(int k) { return 1.0 / (2 * k + 1); }

/// For each exponent of an f32, the part of a turn that its last digit is worth
/// beyond whole turns, in units of 2^-64.
static Value tabulateTurns(ElementBuilder &b) {
  // 2^192 / (2 pi).
  APInt inverse(192, "28be60db9391054a7f09d5f47d4d377036d8a5664f10e410", 16);
  std::vector<uint64_t> turns;
  for (unsigned exponent : llvm::seq(256U))
    turns.push_back(inverse.lshr(std::min(192U, 192 - 64 + 150 - exponent))
                        .trunc(64)
                        .getZExtValue());
  return b.table(ArrayRef(turns), b.getI64Type());
}

static Scalar circular(ElementBuilder &b, MathFunction function, Scalar x,
                       Value turns) {
  Type wide = b.getI64Type();
  // The absolute value of a NaN may have either sign.
  Scalar size = x.abs(), bits = x.bitcast() & b.word(INT32_MAX);
  Scalar exponent = bits >> 23;
  Scalar digits = (bits & b.word(0x7FFFFF)) | b.word(0x800000);
  Scalar phase =
      digits.saturate(wide) * b.read(turns, b.coord(exponent), Outside::Clamp);
  // The nearest quarter turn, and the angle from there.
  Scalar quarters = (phase + 0x1p61) >> 62;
  Scalar small = size < pi / 4;
  Scalar quadrant = small.select(b.word(0), quarters.wrap(b.getI32Type()));
  Scalar rest = small.select(size, (phase << 2).toFloat() * (pi * 0x1p-65));

  Scalar square = -(rest * rest);
  Scalar sine = rest * sumSeries(square, 5, [](int k) {
                  return inverseFactorial(2 * k + 1);
                });
  Scalar cosine =
      sumSeries(square, 6, [](int k) { return inverseFactorial(2 * k); });
  auto sineAt = [&](Scalar quarter) {
    Scalar value = ((quarter & b.word(1)) == 0).select(sine, cosine);
    return ((quarter & b.word(2)) == 0).select(value, -value);
  };
  Scalar result =
      sineAt(function == MathFunction::Cos ? quadrant + 1 : quadrant);
  if (function == MathFunction::Tan)
    result = result / sineAt(quadrant + 1);
  return nanIf(exponent == 255,
               function == MathFunction::Cos ? result : withSignOf(x, result));
}

static Scalar atan2(Scalar y, Scalar x) {
  Scalar steep = x.abs() < y.abs();
  Scalar low = steep.select(x.abs(), y.abs());
  Scalar high = steep.select(y.abs(), x.abs());
  // A device need not divide by more than 2^126.
  Scalar scale = isAbove(high, 1).select(x.like(0.25), x.like(1));
  Scalar ratio = (low * scale) / (high * scale);
  ratio = (high == INFINITY).select(x.like(0), ratio);
  ratio = (low == 0).select(low, (low == high).select(x.like(1), ratio));

  Scalar far = isAbove(ratio, std::numbers::sqrt2 - 1);
  Scalar rest = far.select((ratio - 1) / (ratio + 1), ratio);
  Scalar angle = rest * sumSeries(-(rest * rest), 9, inverseOdd);
  angle = far.select(angle + pi / 4, angle);
  angle = steep.select(-angle + pi / 2, angle);
  angle = hasSign(x).select(-angle + pi, angle);
  return nanIf((x != x) | (y != y), withSignOf(y, angle));
}

static Scalar expm1(Scalar x) {
  Scalar series =
      x * sumSeries(x, 8, [](int k) { return inverseFactorial(k + 1); });
  return (x.abs() < 0.5).select(series, exp(x) - 1);
}

/// For `x` that is not NaN or below -1.
static Scalar log1p(Scalar x) {
  Scalar ratio = x / (x + 2);
  Scalar series = ratio * sumSeries(ratio * ratio, 8, inverseOdd) * 2;
  Scalar result = ((x < 1) & isAbove(x, -0.5)).select(series, log(x + 1));
  return (x == -1).select(x.like(-INFINITY), (x == INFINITY).select(x, result));
}

/// `exp(x) / 2`, without overflowing earlier than that does.
static Scalar halveExp(Scalar x) { return exp(x - 1) * (std::numbers::e / 2); }

/// The inverse of sinh or cosh at `x`, which is `log1p(near)`. Far out, where
/// squares would overflow, that is `log(2 * x)`.
static Scalar invertHyperbolic(Scalar x, Scalar near) {
  Scalar far = (x == INFINITY).select(x, log(x) + std::numbers::ln2);
  return (x < 4096).select(log1p(near), far);
}

static Scalar evaluate(MathFunction function, Scalar x) {
  Scalar size = x.abs(), one = x.like(1);
  switch (function) {
  case MathFunction::Asin:
  case MathFunction::Acos: {
    Scalar other = sqrt((one - size) * (one + size));
    return nanIf(one < size, function == MathFunction::Asin ? atan2(x, other)
                                                            : atan2(other, x));
  }
  case MathFunction::Atan:
    return atan2(x, one);
  case MathFunction::Sinh: {
    Scalar grown = expm1(size);
    Scalar near = (grown + grown / (grown + 1)) * 0.5;
    return withSignOf(x, (size < 16).select(near, halveExp(size)));
  }
  case MathFunction::Cosh:
    return halveExp(size) + exp(-size) * 0.5;
  case MathFunction::Asinh: {
    Scalar square = size * size;
    return withSignOf(
        x, invertHyperbolic(size, size + square / (sqrt(square + 1) + 1)));
  }
  case MathFunction::Acosh: {
    Scalar excess = x - 1;
    return nanIf(x < 1, invertHyperbolic(x, excess + sqrt(excess * (x + 1))));
  }
  case MathFunction::Atanh: {
    Scalar result = (size == 1).select(x.like(INFINITY),
                                       log1p(size * 2 / (one - size)) * 0.5);
    return nanIf(one < size, withSignOf(x, result));
  }
  case MathFunction::Expm1:
    return expm1(x);
  case MathFunction::Log1p:
    return nanIf(x < -1, log1p(x));
  default:
    llvm_unreachable("a circular function needs its table");
  }
}

Value MathOp::buildElements(ElementBuilder &b) {
  MathFunction function = getFunction();
  if (function > MathFunction::Tan)
    return b.map(getInput(), [&](Scalar x) {
      return nanIf(x != x, evaluate(function, x));
    });
  Value turns = tabulateTurns(b);
  return b.map(getInput(),
               [&](Scalar x) { return circular(b, function, x, turns); });
}

Value Atan2Op::buildElements(ElementBuilder &b) {
  return b.map(getLhs(), getRhs(),
               [](Scalar y, Scalar x) { return atan2(y, x); });
}

} // namespace weft
