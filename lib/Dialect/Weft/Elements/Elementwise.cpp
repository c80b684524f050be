#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"
#include "weft/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace weft {

static Scalar exp(Scalar x) { return x.apply<math::ExpOp>(); }
static Scalar floor(Scalar x) { return x.apply<math::FloorOp>(); }
static Scalar reciprocal(Scalar x) { return x.like(1) / x; }
static Scalar sigmoid(Scalar x) { return reciprocal(exp(-x) + 1); }

static Scalar abs(Scalar x) { return x.abs(); }

/// `1 - erf(|x|)` within 1.5e-7: Abramowitz and Stegun, formula 7.1.26.
static Scalar erfTail(Scalar x) {
  Scalar t = reciprocal(abs(x) * 0.3275911 + 1);
  Scalar series = t * 1.061405429;
  for (double factor : {-1.453152027, 1.421413741, -0.284496736, 0.254829592})
    series = (series + factor) * t;
  return series * exp(-(x * x));
}

/// The same for a result of f16, in half the instructions. The exponent is a
/// minimax fit, which keeps erf within a millionth of its value, plus 2e-7.
static Scalar erfTailForHalves(Scalar x) {
  Scalar size = abs(x), exponent = size * -0.0029961479;
  for (double factor : {0.029797408, -0.14893708, -0.91837645, -1.6279082})
    exponent = (exponent + factor) * size;
  return exponent.apply<math::Exp2Op>();
}

static Scalar divideIntegers(Scalar a, Scalar b) {
  // The device may fault on either of these divisors.
  Scalar byZero = b == 0, byMinusOne = b == -1;
  Scalar quotient = a / byZero.max(byMinusOne).select(b.like(1), b);
  return byZero.select(a.like(0), byMinusOne.select(-a, quotient));
}

static Scalar raiseToWhole(Scalar x, int exponent) {
  if (exponent <= 1)
    return exponent == 1   ? x
           : exponent == 0 ? x.like(1)
                           : reciprocal(raiseToWhole(x, -exponent));
  Scalar square = raiseToWhole(x * x, exponent / 2);
  return exponent % 2 ? square * x : square;
}

/// As C's `pow`, which NumPy follows.
static Scalar raise(Scalar x, Scalar y) {
  Scalar base = abs(x);
  Scalar size = exp(y * base.apply<math::LogOp>());
  Scalar isWhole = floor(y) == y;
  Scalar isOdd = isWhole & (floor(y * 0.5) * 2 != y);
  size = ((base == 1) & isWhole).select(base, size);
  Scalar result = (isOdd & (x.bitcast() < 0)).select(-size, size);
  Scalar isComplex = (x < 0) & (base < INFINITY) & (floor(y) != y);
  return ((y == 0) | (x == 1))
      .select(x.like(1), isComplex.select(x.like(NAN), result));
}

/// `raise(x, 0.5)` differs from a square root at -0 and -infinity.
static Scalar raiseToHalf(Scalar x) {
  return (x == -INFINITY).select(-x, abs(x.apply<math::SqrtOp>()));
}

Value AddOp::buildElements(ElementBuilder &b) {
  return b.map(getLhs(), getRhs(), std::plus<>());
}

Value SubOp::buildElements(ElementBuilder &b) {
  return b.map(getLhs(), getRhs(), std::minus<>());
}

Value MulOp::buildElements(ElementBuilder &b) {
  return b.map(getLhs(), getRhs(), std::multiplies<>());
}

Value DivOp::buildElements(ElementBuilder &b) {
  return b.map(getLhs(), getRhs(), [](Scalar x, Scalar y) {
    return x.isFloat() ? x / y : divideIntegers(x, y);
  });
}

Value PowOp::buildElements(ElementBuilder &b) {
  constexpr double kMaxMultiplied = 16;
  ElementsAttr constant;
  double exponent = NAN;
  if (matchPattern(getRhs(), m_Constant(&constant)))
    exponent = getSplatNumber(constant).value_or(NAN);
  return b.map(getLhs(), getRhs(), [&](Scalar x, Scalar y) {
    if (exponent == std::floor(exponent) &&
        std::abs(exponent) <= kMaxMultiplied)
      return raiseToWhole(x, static_cast<int>(exponent));
    return exponent == 0.5 ? raiseToHalf(x) : raise(x, y);
  });
}

Value MaximumOp::buildElements(ElementBuilder &b) {
  return b.map(getLhs(), getRhs(), [](Scalar x, Scalar y) { return x.max(y); });
}

Value MinimumOp::buildElements(ElementBuilder &b) {
  return b.map(getLhs(), getRhs(), [](Scalar x, Scalar y) { return x.min(y); });
}

Value NegOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), std::negate<>());
}

Value AbsOp::buildElements(ElementBuilder &b) { return b.map(getInput(), abs); }

Value ReluOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), [](Scalar x) { return x.max(0); });
}

Value ExpOp::buildElements(ElementBuilder &b) { return b.map(getInput(), exp); }

Value LogOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), [](Scalar x) { return x.apply<math::LogOp>(); });
}

Value SqrtOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), [](Scalar x) { return x.apply<math::SqrtOp>(); });
}

Value ReciprocalOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), reciprocal);
}

Value ErfOp::buildElements(ElementBuilder &b) {
  if (getType().getElementType().isF16())
    return b.map(getInput(), [](Scalar x) {
      Scalar size = x.like(1) - erfTailForHalves(x), bits = x.bitcast();
      return (size.bitcast() | (bits & bits.like(INT32_MIN))).bitcast();
    });
  return b.map(getInput(), [](Scalar x) {
    // Near zero the subtraction would cancel, and two terms of the series do.
    Scalar series =
        x * (x * x * (-1.0 / 3) + 1) * (2 * std::numbers::inv_sqrtpi);
    Scalar negated = erfTail(x) - 1;
    return (abs(x) < 0.06).select(series, (x < 0).select(negated, -negated));
  });
}

Value FloorOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), floor);
}

Value CeilOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), [](Scalar x) { return x.apply<math::CeilOp>(); });
}

Value RoundOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(),
               [](Scalar x) { return x.apply<math::RoundEvenOp>(); });
}

Value SigmoidOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), sigmoid);
}

Value TanhOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), [](Scalar x) {
    // As for erf.
    Scalar series = x * (x * x * (-1.0 / 3) + 1);
    return (abs(x) < 0.05).select(series, sigmoid(x * 2) * 2 - 1);
  });
}

Value GeluOp::buildElements(ElementBuilder &b) {
  auto getTail =
      getType().getElementType().isF16() ? erfTailForHalves : erfTail;
  return b.map(getInput(), [&](Scalar x) {
    Scalar tail = getTail(x * (1 / std::numbers::sqrt2)) * 0.5;
    return x * (x < 0).select(tail, x.like(1) - tail);
  });
}

Value SiluOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), [](Scalar x) { return x * sigmoid(x); });
}

Value HardSwishOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), [](Scalar x) {
    return x * (x * (1.0 / 6) + 0.5).clampNum(0, 1);
  });
}

Value LeakyReluOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(),
               [&](Scalar x) { return (x < 0).select(x * getAlpha(), x); });
}

Value HardSigmoidOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), [&](Scalar x) {
    return (x * getAlpha() + getBeta()).clamp(0, 1);
  });
}

Value ClampOp::buildElements(ElementBuilder &b) {
  Type element = getType().getElementType();
  return b.map(getInput(), [&](Scalar x) {
    if (getMin() > -INFINITY)
      x = x.max(b.constant(getMin(), element));
    return getMax() < INFINITY ? x.min(b.constant(getMax(), element)) : x;
  });
}

Value CastOp::buildElements(ElementBuilder &b) {
  auto holdsNumbers = [](Type type) {
    return type.isInteger() && !type.isInteger(1);
  };
  bool wraps = getOverflow() == Overflow::Wrap && holdsNumbers(getTo()) &&
               holdsNumbers(getInput().getType().getElementType());
  ComputeOp result = b.compute([&](Coords at) {
    Scalar x = b.read(getInput(), at);
    // Fused f16 arithmetic keeps more bits, but a model's cast ends them.
    if (Type from = getInput().getType().getElementType(); from.isF16())
      x = x.saturate(from);
    return wraps ? x.wrap(getTo()) : x.saturate(getTo());
  });
  // The generator leaves out a rounding that may be contracted.
  if ((*this)->hasAttr(kForStorageAttribute))
    for (auto rounding : result.getOps<arith::TruncFOp>())
      rounding.setFastmath(arith::FastMathFlags::contract);
  return result;
}

Value BatchNormOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    auto parameter = [&](Value of) { return b.read(of, at[getAxis()]); };
    Scalar deviation =
        (parameter(getVariance()) + getEpsilon()).apply<math::SqrtOp>();
    Scalar factor = parameter(getScale()) / deviation;
    Scalar input = b.read(getInput(), at);
    Scalar scaled = (input - parameter(getMean())) * factor;
    return scaled + parameter(getBias());
  });
}

} // namespace weft
