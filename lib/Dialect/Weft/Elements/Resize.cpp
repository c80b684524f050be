#include "FixedPoint.h"
#include "Stencil.h"
#include "weft/Dialect/Operators.h"

#include <numeric>

using namespace mlir;

namespace weft {
namespace {

/// Along one axis, an output pixel is a weighted sum of `count` consecutive
/// input pixels, whose weights add up to `total`.
struct Taps {
  int64_t count, total;
  std::function<Coord(Coord pixel)> first;
  /// Not called when all weights are 1.
  std::function<Scalar(Coord pixel, Coord tap)> weight;
};

/// In units of which an input pixel has `to`, an output pixel covers `from`.
Taps getAreaTaps(ElementBuilder &b, int64_t from, int64_t to) {
  int64_t common = std::gcd(from, to);
  from /= common;
  to /= common;
  if (from < to)
    return {
        1, 1,
        [=](Coord pixel) { return ((pixel * 2 + 1) * from).floorDiv(2 * to); },
        nullptr};
  auto first = [=](Coord pixel) { return (pixel * from).floorDiv(to); };
  if (to == 1)
    return {from, from, first, nullptr};
  return {llvm::divideCeilSigned(from + to - 1, to), from, first,
          [=, &b](Coord pixel, Coord tap) {
            Scalar start = b.position(tap * to - pixel * from % to);
            Scalar end = (start + b.word(to)).min(b.word(from));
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
  if (taps.count * taps.count > kMaxUnrolledTaps)
    return b.fold(Combiner::Add, type, taps.count,
                  [&](Coords tap) { return term(tap[0]); });
  Scalar sum = term(b.coord(0));
  for (int64_t tap = 1; tap < taps.count; ++tap)
    sum = sum + term(b.coord(tap));
  return sum;
}

/// Divides once, at the end, so that an integer result is exact.
Value resample(ElementBuilder &b, ResizeOp op, const Taps &rows,
               const Taps &columns) {
  Type element = op.getType().getElementType();
  int64_t total = rows.total * columns.total;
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
  if (std::max(rows.count * rows.count, columns.count * columns.count) >
      kMaxUnrolledTaps) {
    SmallVector<int64_t> shape(op.getInput().getType().getShape());
    shape[2] = op.getSize()[1];
    narrowed = b.compute(RankedTensorType::get(shape, rowType),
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
      return sum * (1 / static_cast<double>(total));
    Bounds pixels = getBounds(element);
    return divideExactly(b, sum, {pixels.min * total, pixels.max * total},
                         total, op.getRounding(), element);
  });
}

/// Output pixel `o` lies at `(o * scale + offset) / unit` in the input. The
/// unit is even, so that a half is a whole number of its parts.
class Sampling {
public:
  Sampling(ElementBuilder &b, ResizeOp op, int axis) : b(b) {
    int64_t from = op.getInput().getType().getDimSize(axis + 1);
    int64_t to = op.getSize()[axis], pixels = to;
    if (std::optional<ArrayRef<int64_t>> step = op.getStep()) {
      from = (*step)[2 * axis];
      to = (*step)[2 * axis + 1];
    } else if (op.getCoordinates() == ResizeCoordinates::AlignCorners &&
               to > 1) {
      --from;
      --to;
    }
    int64_t common = std::gcd(from, to);
    scale = 2 * from / common;
    unit = 2 * to / common;
    if (op.getCoordinates() == ResizeCoordinates::HalfPixel)
      offset = (scale - unit) / 2;
    if (op.getMethod() == ResizeMethod::Nearest)
      offset += getBias(op.getNearest());
    if ((pixels + 1) * scale + 2 * unit > INT32_MAX)
      tabulate(pixels);
  }

  /// Bilinear interpolation with whole weights.
  Taps getTaps() const {
    int64_t common = std::gcd(std::gcd(scale, offset), unit);
    int64_t parts = unit / common;
    auto position = [step = scale / common, start = offset / common](
                        Coord pixel) { return pixel * step + start; };
    return {parts == 1 ? 1 : 2, parts,
            [=](Coord pixel) { return position(pixel).floorDiv(parts); },
            [=, &b = b](Coord pixel, Coord tap) {
              Coord rest = position(pixel) % parts;
              return b.position(tap == 0 ? parts - rest : rest);
            }};
  }

  /// The input pixel at or before the position, or the nearest one.
  Coord locate(Coord pixel) const {
    if (wholes)
      return b.coord(b.read(wholes, pixel));
    return (pixel * scale + offset).floorDiv(unit);
  }

  Scalar interpolate(Coord pixel, function_ref<Scalar(Coord)> read) const {
    Scalar fraction =
        fractions ? b.read(fractions, pixel)
                  : b.position((pixel * scale + offset) % unit).toFloat() *
                        (1 / static_cast<double>(unit));
    Coord first = locate(pixel);
    Scalar low = read(first);
    return low.interpolate(read(first + 1), fraction);
  }

private:
  int64_t getBias(NearestRounding rule) const {
    if (rule == NearestRounding::Floor || rule == NearestRounding::Ceil)
      return rule == NearestRounding::Ceil ? unit - 1 : 0;
    return rule == NearestRounding::HalfUp ? unit / 2 : unit / 2 - 1;
  }

  /// Where the arithmetic would overflow a kernel's 32 bits, it is done here.
  void tabulate(int64_t pixels) {
    std::vector<int32_t> whole;
    std::vector<float> fraction;
    for (int64_t pixel : llvm::seq(pixels)) {
      int64_t position = pixel * scale + offset;
      whole.push_back(static_cast<int32_t>(std::min<int64_t>(
          llvm::divideFloorSigned(position, unit), INT32_MAX - 1)));
      fraction.push_back(static_cast<float>(llvm::mod(position, unit)) /
                         static_cast<float>(unit));
    }
    wholes = b.table(ArrayRef(whole), b.getI32Type());
    fractions = b.table(ArrayRef(fraction), b.getF32Type());
  }

  ElementBuilder &b;
  int64_t scale, offset = 0, unit;
  Value wholes, fractions;
};

} // namespace

Value ResizeOp::buildElements(ElementBuilder &b) {
  if (getMethod() == ResizeMethod::Area) {
    ArrayRef<int64_t> shape = getInput().getType().getShape();
    return resample(b, *this, getAreaTaps(b, shape[1], getSize()[0]),
                    getAreaTaps(b, shape[2], getSize()[1]));
  }
  Sampling rows(b, *this, 0), columns(b, *this, 1);
  if (getMethod() == ResizeMethod::Bilinear &&
      getType().getElementType().isInteger())
    return resample(b, *this, rows.getTaps(), columns.getTaps());
  return b.compute([&](Coords at) {
    auto pixel = [&](Coord y, Coord x) {
      return b.read(getInput(), {at[0], y, x, at[3]}, Outside::Clamp);
    };
    if (getMethod() == ResizeMethod::Nearest) {
      Coord y = rows.locate(at[1]);
      return pixel(y, columns.locate(at[2]));
    }
    return rows.interpolate(at[1], [&](Coord y) {
      return columns.interpolate(at[2], [&](Coord x) { return pixel(y, x); });
    });
  });
}

} // namespace weft
