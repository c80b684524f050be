#include "Border.h"
#include "weft/Analysis/Access.h"

using namespace mlir;

namespace weft {
namespace {

/// Further outside than this, moving the coordinate is cheaper than choosing.
constexpr int64_t kMaxChosenDistance = 4;

/// The coordinate inside that stands in for `index`.
Index moveInside(const Index &index, const Extent &extent, Outside outside) {
  Extent last = extent - 1;
  if (outside == Outside::Clamp || extent == 1)
    return index.atLeast(0).atMost(last);
  Span span = index.getSpan();
  Index folded = span.min.isAtLeast(-last) && span.max.isAtMost(2 * last)
                     ? index
                     : index.mod((2 * last).max(1));
  return folded.atLeast(0).atMost(last) * 2 - folded;
}

bool canEqual(const Index &index, const Extent &value) {
  Index difference = index - value;
  Span span = difference.getSpan();
  return !span.min.isAtLeast(1) && !span.max.isAtMost(-1) &&
         (difference.isConstant() ||
          difference.getConstant() % difference.getAlignment() == 0);
}

class BorderedRead {
public:
  BorderedRead(KernelBuilder &builder, Indexer &indexer, Memory &memory,
               ReadOp read, ElementReader elements)
      : builder(builder), indexer(indexer), memory(memory), elements(elements),
        outside(read.getOutside()), shape(shapeOf(read.getTensor())),
        strays(shape.size()) {
    std::optional<SmallVector<int64_t>> shift = getShift(read);
    if (!shift)
      return;
    Shape readers = read->getParentOfType<ComputeOp>().getExtents();
    for (auto [axis, first] : llvm::enumerate(*shift)) {
      int64_t excess = (first + readers[axis] - shape[axis]).getBounds().max;
      if (first < -kMaxChosenDistance || excess > kMaxChosenDistance)
        continue;
      Shape &places = strays[axis].emplace();
      for (int64_t place = first; place < 0; ++place)
        places.push_back(place);
      for (int64_t past = 0; past < excess; ++past)
        places.push_back(shape[axis] + past);
    }
  }

  Values readOr(ArrayRef<Point> points, Values values) {
    SmallVector<size_t> lanes;
    Points reachable;
    for (auto [lane, point] : llvm::enumerate(points))
      if (!isAlwaysOutside(point)) {
        lanes.push_back(lane);
        reachable.push_back(point);
      }
    for (auto [lane, point, value] :
         llvm::zip_equal(lanes, reachable, elements(reachable)))
      values[lane] = memory.select(isInside(point), value, values[lane]);
    return values;
  }

  /// A stencil's coordinates stay as they are, so that neighbours still share
  /// words and inlined elements. A lane that strays chooses its stand-in's
  /// value.
  Values readMirrored(ArrayRef<Point> points) {
    Points wanted;
    SmallVector<std::pair<size_t, Value>> choices;
    for (auto [lane, point] : llvm::enumerate(points))
      for (auto &[source, condition] : listSources(point)) {
        wanted.push_back(source);
        choices.emplace_back(lane, condition);
      }
    Values values(points.size());
    for (auto [choice, value] : llvm::zip_equal(choices, elements(wanted)))
      values[choice.first] =
          builder.select(choice.second, value, values[choice.first]);
    return values;
  }

private:
  bool isAlwaysOutside(const Point &point) const {
    return llvm::any_of(llvm::zip(point, shape), [](auto axis) {
      Span span = std::get<0>(axis).getSpan();
      return span.max.isAtMost(-1) || span.min.isAtLeast(std::get<1>(axis));
    });
  }

  Value isInside(const Point &point) {
    Value all;
    for (auto [coordinate, extent, places] :
         llvm::zip_equal(point, shape, strays))
      if (!places ||
          llvm::any_of(*places, std::bind_front(canEqual, coordinate)))
        all = indexer.both(all, indexer.isWithin(coordinate, extent));
    return all;
  }

  /// How far from `place` its stand-in may lie, each with its condition. A
  /// mirror image comes nearer if the axis is very short. Constant shifts keep
  /// to elements that neighbours need too.
  SmallVector<std::pair<int64_t, Value>, 1> listShifts(const Extent &place,
                                                       const Extent &extent) {
    Index shift = moveInside(place, extent, outside) - place;
    if (shift.isConstant())
      return {{shift.getConstant(), Value()}};
    Extent edge = place.isAtMost(-1) ? 0 : extent - 1;
    int64_t toEdge = (edge - place).getConstant();
    SmallVector<std::pair<int64_t, Value>, 1> shifts = {{2 * toEdge, Value()}};
    for (int64_t near = toEdge; near != 2 * toEdge; near += toEdge < 0 ? -1 : 1)
      shifts.emplace_back(near, indexer.isEqual(shift, near));
    return shifts;
  }

  /// The elements that may stand for `point`, each with its condition. Of those
  /// whose conditions hold, the last is right.
  SmallVector<std::pair<Point, Value>, 1> listSources(const Point &point) {
    SmallVector<std::pair<Point, Value>, 1> sources = {{point, Value()}};
    for (auto [axis, coordinate, extent] : llvm::enumerate(point, shape)) {
      if (!strays[axis] || coordinate.isConstant()) {
        for (auto &source : sources)
          source.first[axis] = moveInside(coordinate, extent, outside);
        continue;
      }
      size_t earlier = sources.size();
      for (const Extent &place : *strays[axis]) {
        if (!canEqual(coordinate, place))
          continue;
        Value isThere = indexer.isEqual(coordinate, place);
        for (auto [shift, isDue] : listShifts(place, extent))
          for (size_t other = 0; other < earlier; ++other) {
            auto [moved, condition] = sources[other];
            moved[axis] = coordinate + shift;
            sources.emplace_back(
                moved, indexer.both(condition, indexer.both(isThere, isDue)));
          }
      }
    }
    return sources;
  }

  KernelBuilder &builder;
  Indexer &indexer;
  Memory &memory;
  ElementReader elements;
  Outside outside;
  Shape shape;
  /// For each axis, the few places outside where a reader that is itself inside
  /// its tensor can land, if they are known. Other readers' values are unused.
  SmallVector<std::optional<Shape>, 4> strays;
};

} // namespace

Values readWithBorder(KernelBuilder &builder, Indexer &indexer, Memory &memory,
                      ReadOp read, ArrayRef<Point> points,
                      ArrayRef<Value> fallbacks, ElementReader elements) {
  if (read.getOutside() == Outside::Never)
    return elements(points);
  BorderedRead bordered(builder, indexer, memory, read, elements);
  return read.getFallback() ? bordered.readOr(points, Values(fallbacks))
                            : bordered.readMirrored(points);
}

} // namespace weft
