#include "../Ratios.h"
#include "FixedPoint.h"
#include "Stencil.h"

#include <numeric>

using namespace mlir;

namespace weft {
namespace {

/// Along one axis, an output pixel is a weighted sum of `count` consecutive
/// input pixels, whose weights add up to `total`.
struct Taps {
  /// Taps past `count` have no weight, so the most that there may be will do.
  bool areUnrolled() const {
    int64_t most = count.getBounds().max;
    return most <= kMaxUnrolledTaps / most && (weight || count.isConstant());
  }

  Extent count, total;
  std::function<Coord(Coord pixel)> first;
  /// Not called when all weights are 1.
  std::function<Scalar(Coord pixel, Coord tap)> weight;
};

/// In units of which an input pixel has `to`, an output pixel covers `from`.
/// Along an axis that grows, it covers only the unit at its centre.
Taps getAreaTaps(ElementBuilder &b, const Ratio &ratio) {
  Coord from = b.coord(ratio.from), to = b.coord(ratio.to);
  if (ratio.from.isAtMost(ratio.to - 1))
    return {1, 1,
            [=, twice = b.coord(ratio.to * 2)](Coord pixel) {
              return ((pixel * 2 + 1) * from).floorDiv(twice);
            },
            nullptr};
  if (ratio.to == 1)
    return {ratio.from, ratio.from, [=](Coord pixel) { return pixel * from; },
            nullptr};
  // Each is 0 or 1, and they may depend on the size.
  Extent shrinks = (ratio.from - ratio.to).max(0).min(1);
  Extent grows = (ratio.to - ratio.from + 1).max(0).min(1);
  Extent covered = (ratio.from * shrinks).max(1);
  auto locate = [=, centre = b.coord(ratio.from.floorDiv(2) * grows)](
                    Coord pixel) { return pixel * from + centre; };
  return {(covered + ratio.to - 1).ceilDiv(ratio.to).max(1), covered,
          [=](Coord pixel) { return locate(pixel).floorDiv(to); },
          [=, &b](Coord pixel, Coord tap) {
            Scalar start = b.position(tap * to - locate(pixel) % to);
            Scalar end = (start + b.word(ratio.to)).min(b.word(covered));
            return (end - start.max(0)).max(0);
          }};
}

/// The weighted sum for `pixel`, of values that `read` gives in type `type`.
Scalar sumTaps(ElementBuilder &b, const Taps &taps, Coord pixel, Type type,
               function_ref<Scalar(Coord)> read) {
  auto term = [&](Coord tap) {
    Scalar value = read(taps.first(pixel) + tap);
    if (taps.count == 1 || !taps.weight)
      return value;
    return weigh(value, taps.weight(pixel, tap).saturate(type));
  };
  if (!taps.areUnrolled())
    return b.fold(Combiner::Add, type, {taps.count},
                  [&](Coords tap) { return term(tap[0]); });
  Scalar sum = term(b.coord(0));
  for (int64_t tap = 1; tap < taps.count.getBounds().max; ++tap)
    sum = sum + term(b.coord(tap));
  return sum;
}

/// Divides once, at the end, so that an integer result is exact.
Value resample(ElementBuilder &b, ResizeOp op, const Taps &rows,
               const Taps &columns) {
  Type element = op.getType().getElementType();
  Extent total = rows.total * columns.total;
  Type rowType = b.getF32Type(), sumType = rowType;
  if (element.isInteger()) {
    rowType = getSumType(b, getBounds(element), columns.total);
    sumType = getSumType(b, getBounds(element), total);
  }
  auto sumRow = [&](Coords at, Coord y) {
    return sumTaps(b, columns, at[2], rowType, [&](Coord x) {
      return b.read(op.getInput(), {at[0], y, x, at[3]}, Outside::Clamp)
          .saturate(rowType);
    });
  };
  // Large windows make few results, which a first pass spreads over the device.
  Value narrowed;
  if (!rows.areUnrolled() || !columns.areUnrolled()) {
    Shape shape = shapeOf(op.getInput());
    shape[2] = extentOf(op, 2);
    narrowed = b.compute(getTensorType(shape, rowType),
                         [&](Coords at) { return sumRow(at, at[1]); });
  }
  return b.compute([&](Coords at) {
    Scalar sum = sumTaps(b, rows, at[1], sumType, [&](Coord y) {
      Scalar row =
          narrowed ? b.read(narrowed, {at[0], y, at[2], at[3]}, Outside::Clamp)
                   : sumRow(at, y);
      return row.saturate(sumType);
    });
    if (sum.isFloat())
      return sum * toReciprocal(b, total);
    return divideByWeights(b, sum, rows.total, columns.total, op.getRounding(),
                           element);
  });
}

/// Output pixel `o` lies at `(o * scale + offset) / unit` in the input. The
/// unit is even, so that a half is a whole number of its parts.
class Sampling {
public:
  Sampling(ElementBuilder &b, ResizeOp op, int axis) : b(b) {
    Ratio ratio = getRatio(op, axis);
    scale = ratio.from * 2;
    unit = ratio.to * 2;
    if (op.getCoordinates() == ResizeCoordinates::HalfPixel)
      offset = ratio.from - ratio.to;
    if (op.getMethod() == ResizeMethod::Nearest)
      offset += getBias(op.getNearest());
    Extent pixels = extentOf(op, axis + 1);
    Extent limit = getPositionLimit(ratio, pixels);
    if (limit.isAtMost(INT32_MAX))
      return;
    // Without a step, the shape rule checks each size against the limit.
    if (limit.isConstant())
      tabulate(pixels.getConstant());
    else
      isWide = op.getStep().has_value();
  }

  /// Bilinear interpolation with whole weights.
  Taps getTaps() const {
    Sampling reduced = *this;
    int64_t common =
        std::gcd(std::gcd(scale.getAlignment(), offset.getAlignment()),
                 unit.getAlignment());
    for (Extent *part : {&reduced.scale, &reduced.offset, &reduced.unit})
      *part = part->floorDiv(common);
    return {reduced.unit == 1 ? 1 : 2, reduced.unit,
            [=](Coord pixel) { return reduced.split(pixel).first; },
            [=, &b = b](Coord pixel, Coord tap) {
              Coord rest = reduced.split(pixel).second;
              return b.position(tap == 0 ? b.coord(reduced.unit) - rest : rest);
            }};
  }

  /// The input pixel at or before the position, or the nearest one.
  Coord locate(Coord pixel) const {
    if (wholes)
      return b.coord(b.read(wholes, pixel));
    return isWide ? b.coord(splitWide(pixel).first) : split(pixel).first;
  }

  Scalar interpolate(Coord pixel, function_ref<Scalar(Coord)> read) const {
    Scalar fraction = getFraction(pixel);
    Coord first = locate(pixel);
    Scalar low = read(first);
    return low.interpolate(read(first + 1), fraction);
  }

private:
  /// A position's whole pixels, and the parts of a unit that remain.
  std::pair<Coord, Coord> split(Coord pixel) const {
    // No position is a whole pixel before the image. Bounds do not show that,
    // and a quotient is cheaper for a number that is never negative.
    int64_t lift = offset.isConstant() ? 0 : 1;
    Coord position = pixel * b.coord(scale) + b.coord(offset + unit * lift);
    return {position.floorDiv(b.coord(unit)) - lift, position % b.coord(unit)};
  }

  /// The same in 64 bits, for a step of many digits and a size that varies.
  std::pair<Scalar, Scalar> splitWide(Coord pixel) const {
    Type wide = b.getI64Type();
    Scalar parts = toInteger(b, unit, wide);
    Scalar position = b.position(pixel).wrap(wide);
    position = position * toInteger(b, scale, wide);
    position = position + toInteger(b, offset + unit, wide);
    Scalar next = position / parts, rest = position - next * parts;
    return {next.min(INT32_MAX) - 1, rest};
  }

  Scalar getFraction(Coord pixel) const {
    if (fractions)
      return b.read(fractions, pixel);
    Scalar rest =
        isWide ? splitWide(pixel).second : b.position(split(pixel).second);
    return rest.toFloat() * toReciprocal(b, unit);
  }

  Extent getBias(NearestRounding rule) const {
    if (rule == NearestRounding::Floor || rule == NearestRounding::Ceil)
      return rule == NearestRounding::Ceil ? unit - 1 : 0;
    return unit.floorDiv(2) - (rule == NearestRounding::HalfUp ? 0 : 1);
  }

  /// Where the arithmetic would overflow a kernel's 32 bits, it is done here.
  void tabulate(int64_t pixels) {
    std::vector<int32_t> whole;
    std::vector<float> fraction;
    int64_t parts = unit.getConstant();
    for (int64_t pixel : llvm::seq(pixels)) {
      int64_t position = (scale * pixel + offset).getConstant();
      whole.push_back(static_cast<int32_t>(std::min<int64_t>(
          llvm::divideFloorSigned(position, parts), INT32_MAX - 1)));
      fraction.push_back(static_cast<float>(llvm::mod(position, parts)) /
                         static_cast<float>(parts));
    }
    wholes = b.table(ArrayRef(whole), b.getI32Type());
    fractions = b.table(ArrayRef(fraction), b.getF32Type());
  }

  ElementBuilder &b;
  Extent scale, offset, unit;
  Value wholes, fractions;
  bool isWide = false;
};

/// Zero at the sizes at which `op` leaves its input as it is, if there are any.
std::optional<Extent> getChange(ResizeOp op) {
  Extent change;
  for (int64_t axis : {1, 2}) {
    Extent from = extentOf(op.getInput(), axis), to = extentOf(op, axis);
    if (op.getStep() || from.differsFrom(to))
      return std::nullopt;
    change += (from - to).max(to - from);
  }
  return change.isConstant() ? std::nullopt : std::optional(change);
}

} // namespace

Value ResizeOp::buildElements(ElementBuilder &b) {
  if (getMethod() == ResizeMethod::Area)
    return resample(b, *this, getAreaTaps(b, getRatio(*this, 0)),
                    getAreaTaps(b, getRatio(*this, 1)));
  Sampling rows(b, *this, 0), columns(b, *this, 1);
  if (getMethod() == ResizeMethod::Bilinear &&
      getType().getElementType().isInteger())
    return resample(b, *this, rows.getTaps(), columns.getTaps());
  return b.compute([&](Coords at) {
    auto pixel = [&](Coord y, Coord x) {
      return b.read(getInput(), {at[0], y, x, at[3]}, Outside::Clamp);
    };
    auto locate = [&] {
      Coord y = rows.locate(at[1]);
      return pixel(y, columns.locate(at[2]));
    };
    if (getMethod() == ResizeMethod::Nearest)
      return locate();
    Scalar mixed = rows.interpolate(at[1], [&](Coord y) {
      return columns.interpolate(at[2], [&](Coord x) { return pixel(y, x); });
    });
    // An image that keeps its size is copied, so no NaN reaches its neighbours.
    std::optional<Extent> change = getChange(*this);
    return change ? (b.word(*change) == 0).select(locate(), mixed) : mixed;
  });
}

} // namespace weft
