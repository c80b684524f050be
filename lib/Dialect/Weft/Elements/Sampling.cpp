#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace weft {
namespace {

/// Positions up to here keep a fraction, and fit an i32 with room to spare.
constexpr double kFurthest = 0x1p22;

Scalar floor(Scalar x) { return x.apply<math::FloorOp>(); }

Scalar limit(Scalar x, double low, double high) {
  return (x != x).select(x.like(low), x.clampNum(low, high));
}

Scalar limit(ElementBuilder &b, Scalar x, double low, const Extent &high) {
  return (x != x).select(x.like(low),
                         x.maxNum(x.like(low)).minNum(b.toReal(high)));
}

/// A pixel along one axis, and its share of a sample.
struct Tap {
  Scalar pixel, weight;
};

/// Keys's kernel, at a distance below 1 or else from 1 to 2.
Scalar weighCubic(Scalar distance, bool isNear) {
  constexpr double kA = -0.75;
  if (isNear)
    return (distance * (kA + 2) - (kA + 3)) * distance * distance + 1;
  return (((distance - 5) * distance + 8) * distance - 4) * kA;
}

SmallVector<Tap> listTaps(Scalar position, Interpolation interpolation) {
  Scalar one = position.like(1);
  if (interpolation == Interpolation::Nearest)
    return {{position.apply<math::RoundEvenOp>().truncate(), one}};
  Scalar whole = floor(position), first = whole.truncate();
  Scalar part = position - whole, rest = one - part;
  if (interpolation == Interpolation::Linear)
    return {{first, rest}, {first + 1, part}};
  return {{first - 1, weighCubic(part + 1, false)},
          {first, weighCubic(part, true)},
          {first + 1, weighCubic(rest, true)},
          {first + 2, weighCubic(rest + 1, false)}};
}

Scalar reflect(ElementBuilder &b, Scalar pixel, const Extent &extent,
               bool aboutCentres) {
  if (extent == 1)
    return b.word(0);
  int64_t repeated = aboutCentres ? 0 : 1;
  Scalar period = b.word(((extent - 1 + repeated) * 2).max(1));
  Scalar distance = (pixel < 0).select(-pixel - b.word(repeated), pixel);
  Scalar phase = distance - distance / period * period;
  return phase.min(period - b.word(repeated) - phase);
}

Scalar locateOnGrid(ElementBuilder &b, GridSampleOp op, Scalar coordinate,
                    const Extent &extent) {
  Scalar position = op.getAlignCorners()
                        ? (coordinate + 1) * 0.5 * b.toReal(extent - 1)
                        : ((coordinate + 1) * b.toReal(extent) - 1) * 0.5;
  return limit(position, -kFurthest, kFurthest);
}

/// Interpolates along the spatial axes that `source` does not have yet.
Scalar interpolate(ElementBuilder &b, GridSampleOp op,
                   ArrayRef<SmallVector<Tap>> axes, SmallVector<Coord> source,
                   Coord channel) {
  if (axes.empty()) {
    source.push_back(channel);
    return b.read(op.getInput(), source, Outside::Clamp);
  }
  Extent last = extentOf(op.getInput(), std::ssize(source)) - 1;
  std::optional<Scalar> sum;
  for (const Tap &tap : axes.front()) {
    SmallVector<Coord> inner = source;
    inner.push_back(b.coord(tap.pixel));
    Scalar x = interpolate(b, op, axes.drop_front(), inner, channel);
    if (op.getPadding() == GridPadding::Zeros)
      x = (tap.pixel.max(0).min(b.word(last)) == tap.pixel)
              .select(x, b.real(0));
    if (axes.front().size() > 1)
      x = x * tap.weight;
    sum = sum ? *sum + x : x;
  }
  return *sum;
}

/// The samples of one bin of a region, along one axis.
class BinSamples {
public:
  /// `axis` is 0 for rows.
  BinSamples(ElementBuilder &b, RoiAlignOp op, int axis, Coord region,
             Coord bin)
      : b(b), extent(extentOf(op.getInput(), axis + 1)),
        count(b.real(static_cast<double>(op.getSamplingRatio()))), start(count),
        spacing(count), first(b.real(0)), visited(count) {
    auto edge = [&](int64_t side) {
      Scalar scaled =
          b.read(op.getBoxes(), {region, b.coord(2 * side + 1 - axis)}) *
          op.getSpatialScale();
      return op.getHalfPixel() ? scaled - 0.5 : scaled;
    };
    Scalar low = edge(0), length = edge(1) - low;
    if (!op.getHalfPixel())
      length = length.max(1);
    auto bins = static_cast<double>(op.getSize()[axis]);
    Scalar width = length / b.real(bins);
    start = low + b.position(bin).toFloat() * width;
    if (op.getSamplingRatio() == 0) {
      // The quotient may be a little off, just where it is whole.
      count = width.apply<math::RoundEvenOp>();
      count =
          limit((count * bins < length).select(count + 1, count), 0, kFurthest);
    }
    spacing = width / count.max(1);
    if (op.getSamplingRatio() == 0)
      skipThoseOutside();
  }

  /// A bin's own number of samples are more than half a pixel apart.
  static Extent getMostVisited(RoiAlignOp op, int axis) {
    return op.getSamplingRatio() > 0
               ? op.getSamplingRatio()
               : extentOf(op.getInput(), axis + 1) * 2 + 8;
  }

  Scalar locate(Scalar sample) const {
    return start + (first + sample.toFloat() + 0.5) * spacing;
  }
  Scalar isInside(Scalar position) const {
    return limit(b, position, -1, extent) == position;
  }
  SmallVector<Tap> getTaps(Scalar position) const {
    return listTaps(limit(b, position, 0, extent - 1), Interpolation::Linear);
  }

  ElementBuilder &b;
  Extent extent;
  /// `visited` samples from `first` on include all of `count` that are inside.
  Scalar count, start, spacing, first, visited;

private:
  void skipThoseOutside() {
    auto countBefore = [&](const Extent &place, double slack) {
      Scalar samples =
          floor((-start + b.toReal(place)) / spacing.max(0.5)) + slack;
      return limit(samples, 0, kFurthest).min(count);
    };
    Scalar few = count < 2;
    first = few.select(first, countBefore(-1, -1));
    visited = few.select(count, countBefore(extent, 2) - first);
  }
};

} // namespace

Value GridSampleOp::buildElements(ElementBuilder &b) {
  Shape shape = shapeOf(getInput());
  ShapeRef extents = ShapeRef(shape).drop_front().drop_back();
  // Which pixel is nearest must not depend on the device.
  b.requireExactRounding();
  return b.compute([&](Coords at) {
    SmallVector<SmallVector<Tap>> axes;
    for (auto [axis, extent] : llvm::enumerate(extents)) {
      SmallVector<Coord> source(at);
      source.back() = b.coord(static_cast<int64_t>(extents.size() - 1 - axis));
      axes.push_back(
          listTaps(locateOnGrid(b, *this, b.read(getGrid(), source), extent),
                   getInterpolation()));
      if (getPadding() == GridPadding::Reflection)
        for (Tap &tap : axes.back())
          tap.pixel = reflect(b, tap.pixel, extent, getAlignCorners());
    }
    return interpolate(b, *this, axes, {at[0]}, at.back());
  });
}

Value RoiAlignOp::buildElements(ElementBuilder &b) {
  bool averages = getPooling() == PoolingKind::Avg;
  Combiner combiner = averages ? Combiner::Add : Combiner::Max;
  Type real = b.getF32Type();
  int64_t ratio = getSamplingRatio();
  b.requireExactRounding();
  return b.compute([&](Coords at) {
    Coord image = b.coord(b.read(getImages(), at[0]).saturate(b.getI32Type()));
    BinSamples rows(b, *this, 0, at[0], at[1]);
    BinSamples columns(b, *this, 1, at[0], at[2]);
    auto sample = [&](Scalar row, Scalar column) {
      Scalar y = rows.locate(row), x = columns.locate(column);
      Scalar value = b.identity(combiner, real);
      SmallVector<Tap> across = columns.getTaps(x);
      for (const Tap &i : rows.getTaps(y))
        for (const Tap &j : across) {
          Scalar pixel = b.read(
              getInput(), {image, b.coord(i.pixel), b.coord(j.pixel), at[3]},
              Outside::Clamp);
          value = combine(combiner, value, i.weight * j.weight * pixel);
        }
      Scalar inside = rows.isInside(y);
      return (inside & columns.isInside(x)).select(value, b.real(0));
    };

    Scalar count = rows.count * columns.count;
    auto finish = [&](Scalar total) {
      return averages ? total / count.max(1) : total;
    };
    if (ratio > 0)
      return finish(b.fold(combiner, real, {ratio, ratio}, [&](Coords k) {
        Scalar row = b.position(k[0]);
        return sample(row, b.position(k[1]));
      }));

    // The generator ends this reduction's loop at `visited`.
    Scalar width = columns.visited.truncate();
    Scalar visited = rows.visited.truncate() * width;
    Extent most = BinSamples::getMostVisited(*this, 0) *
                  BinSamples::getMostVisited(*this, 1);
    Scalar total = b.fold(combiner, real, {most}, [&](Coords k) {
      Scalar number = b.position(k[0]), row = number / width.max(1);
      Scalar value = sample(row, number - row * width);
      return (number < visited).select(value, b.identity(combiner, real));
    });
    if (averages)
      return finish(total);
    return (visited.toFloat() < count.max(1)).select(total.max(0), total);
  });
}

} // namespace weft
