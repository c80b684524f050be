// Moving between scales, with the same bits on every device.

#include "IntegerProduct.h"
#include "weft/Dialect/Operators.h"
#include "weft/Support/Constants.h"

#include <bit>
#include <cmath>

using namespace mlir;

namespace weft {

/// `x / 2^count` to nearest, for a count of 1 or more. It cannot overflow.
static Scalar shiftRounding(Scalar x, Scalar count, bool tiesAway) {
  if (tiesAway)
    x = (x < 0).select(x - 1, x);
  Scalar halves = x >> (count - 1);
  return halves - (halves >> halves.like(1));
}

/// The rest of a shift after its first 31 bits, which may be nothing.
static Scalar finishShift(Scalar x, Scalar shift, Scaling scaling) {
  Scalar rest =
      shiftRounding(x, (shift - 31).max(1), scaling == Scaling::Double);
  return (shift < 32).select(x, rest);
}

static bool roundsTwice(Scaling scaling) {
  return scaling == Scaling::Double || scaling == Scaling::DoubleUp;
}

static Scalar scaleWide(Scalar product, Scalar shift, Scaling scaling) {
  if (!roundsTwice(scaling))
    return shiftRounding(product, shift, scaling == Scaling::SingleAway);
  return finishShift(shiftRounding(product, shift.min(31), false), shift,
                     scaling);
}

/// As `scaleWide`, where a word holds `product / 2^31`.
static Scalar scaleInWords(ElementBuilder &b, Scalar product, Scalar shift,
                           Scaling scaling) {
  Scalar high = (product >> product.like(32)).wrap(b.getI32Type());
  Scalar low = product.wrap(b.getIntegerType(32, /*isSigned=*/false));
  Scalar carry = roundsTwice(scaling) ? ((low >> 30) + 1) >> 1 : low >> 31;
  return finishShift((high << 1) + carry, shift, scaling);
}

static bool isWithin(Value tensor, int64_t least, int64_t most) {
  std::optional<std::vector<int64_t>> integers = matchIntegers(tensor);
  return integers && llvm::all_of(*integers, [&](int64_t integer) {
           return integer >= least && integer <= most;
         });
}

Value RescaleOp::buildElements(ElementBuilder &b) {
  Scaling scaling = getScaling();
  // Nearly every layer of a network scales its sums down by a constant.
  bool fitsWords = getInput().getType().getElementTypeBitWidth() <= 32 &&
                   scaling != Scaling::SingleAway &&
                   isWithin(getMultiplier(), 0, INT32_MAX) &&
                   isWithin(getShift(), roundsTwice(scaling) ? 31 : 32, 62);
  auto [low, high] = getRange(getTo());
  auto zero = static_cast<double>(getZeroPoint());
  return b.compute([&](Coords at) {
    Type wide = b.getI64Type();
    Scalar x = b.readBroadcast(getInput(), at).wrap(wide);
    Scalar product = x * b.readBroadcast(getMultiplier(), at).wrap(wide);
    Scalar shift = b.readBroadcast(getShift(), at);
    Scalar scaled =
        fitsWords ? scaleInWords(b, product, shift, scaling)
                  : scaleWide(product, shift.clamp(1, 63).wrap(wide), scaling);
    scaled = scaled.clamp(low - zero, high - zero).wrap(b.getI32Type());
    return zero == 0 ? scaled : scaled + zero;
  });
}

namespace {
/// A real number's place between two whole numbers, by size and sign.
struct Bracket {
  /// The lesser whole number's size, as an i32.
  Scalar whole;
  Scalar isNegative, isPastHalf, isTie;
};
} // namespace

/// Beyond this, every zero point and type saturates.
constexpr double kLargestSize = 0x1p17;

static Scalar replaceNan(Scalar x) { return (x != x).select(x.like(0), x); }

static Scalar chooseLevel(const Bracket &x, Scalar zero, Ties ties, Type type) {
  Scalar grows = x.isTie;
  if (ties == Ties::Even) {
    grows = grows & ((x.whole & zero.like(1)) != 0);
  } else if (ties == Ties::OffsetAway) {
    Scalar offset = x.isNegative.select(-zero, zero);
    grows = grows & (zero.like(-1) < x.whole + offset);
  }
  Scalar size =
      x.isTie.select(grows, x.isPastHalf).select(x.whole + 1, x.whole);
  return (x.isNegative.select(-size, size) + zero).saturate(type);
}

/// GPUs round and convert far more slowly than they add. From 2^23 on, a
/// float's low bits count whole numbers, so a sum does both.
static Scalar chooseEvenLevel(Scalar x, Scalar zero, Type type) {
  constexpr float kPusher = 0x1.8p23F;
  auto [low, high] = getRange(type);
  Scalar offset = -zero.toFloat();
  x = x.maxNum(offset + low).minNum(offset + high);
  return (x + kPusher).bitcast() + (zero - std::bit_cast<int32_t>(kPusher));
}

Value RequantizeOp::buildElements(ElementBuilder &b) {
  b.requireExactRounding();
  Type type = getType().getElementType();
  bool isFinite = isFiniteConstant(getScale());
  return b.compute([&](Coords at) {
    Scalar x = b.readBroadcast(getInput(), at).toFloat();
    x = x * b.readBroadcast(getScale(), at);
    if (!isFinite)
      x = replaceNan(x);
    Scalar zero = b.readBroadcast(getZeroPoint(), at);
    if (getTies() == Ties::Even)
      return chooseEvenLevel(x, zero, type);
    Scalar size = x.abs().minNum(x.like(kLargestSize)), whole = size.truncate();
    Scalar fraction = size - whole.toFloat();
    return chooseLevel({whole, x < 0, x.like(0.5) < fraction, fraction == 0.5},
                       zero, getTies(), type);
  });
}

static Scalar getExponent(Scalar bits) { return (bits >> 23) & bits.like(255); }

static Scalar getSignificand(Scalar bits) {
  return (bits & bits.like(0x7FFFFF)) | bits.like(0x800000);
}

/// Brackets the f32 nearest to `x / y`. A device's quotient is a few units in
/// the last place off, so it only finds the half `t` to compare with.
static Bracket bracketQuotient(Scalar x, Scalar y) {
  // By its bits, since a driver may make `0 < |x|` true for NaN.
  Scalar top = x.bitcast(), bottom = y.bitcast();
  Scalar size = top & top.like(INT32_MAX);
  Scalar byZero = ((size != 0) & (size < 0x7F800001))
                      .select(x.like(kLargestSize), x.like(0));
  Scalar estimate = (y == 0)
                        .select(byZero, replaceNan((x / y).abs()))
                        .minNum(x.like(kLargestSize));
  Scalar whole = estimate.truncate();

  // 4 * divisor * (|x / y| - t) is small, so its low 32 bits are all of it.
  Scalar divisor = getSignificand(bottom);
  Scalar gap = (getExponent(top) - getExponent(bottom) + 2).clamp(0, 31);
  Scalar excess = (getSignificand(top) << gap) - (whole * 4 + 2) * divisor;

  // The quotient rounds to t within half a unit in the last place, which is
  // narrower below a power of two.
  Scalar half = (whole.toFloat() + 0.5).bitcast();
  Scalar exponent = getExponent((excess < 0).select(half - 1, half));
  Scalar reach = divisor >> (half.like(127 + 22) - exponent);
  Scalar isNearHalf = x.like(0.375) < estimate;
  return {whole, (top ^ bottom) < 0, isNearHalf & (reach < excess),
          isNearHalf & (excess < reach + 1) & (-excess < reach + 1)};
}

Value QuantizeOp::buildElements(ElementBuilder &b) {
  b.requireExactRounding();
  return b.compute([&](Coords at) {
    Scalar x = b.readBroadcast(getInput(), at);
    Bracket quotient = bracketQuotient(x, b.readBroadcast(getScale(), at));
    return chooseLevel(quotient, b.readBroadcast(getZeroPoint(), at), getTies(),
                       getType().getElementType());
  });
}

Value DequantizeOp::buildElements(ElementBuilder &b) {
  b.requireExactRounding();
  return b.compute([&](Coords at) {
    Scalar level = b.readBroadcast(getInput(), at);
    Scalar steps = (level - b.readBroadcast(getZeroPoint(), at)).toFloat();
    return steps * b.readBroadcast(getScale(), at);
  });
}

Value CountLeadingZerosOp::buildElements(ElementBuilder &b) {
  return b.map(getInput(), [](Scalar x) {
    // With the second bit clear, the float cannot round up to a power of two.
    Scalar sparse = x & ((x >> 1) ^ x.like(-1));
    Scalar count = x.like(127 + 31) - getExponent(sparse.toFloat().bitcast());
    return (x < 0).select(x.like(0), count.min(32));
  });
}

} // namespace weft
