#include "Border.h"
#include "weft/Analysis/Access.h"

using namespace mlir;

namespace weft {
namespace {

/// Further outside than this, moving the coordinate is cheaper than choosing.
constexpr int64_t kMaxChosenDistance = 4;

/// The coordinate inside that stands in for `index`.
Index moveInside(const Index &index, int64_t extent, Outside outside) {
  int64_t last = extent - 1;
  if (outside == Outside::Clamp || extent == 1)
    return index.atLeast(0).atMost(last);
  Bounds bounds = index.getBounds();
  Index folded = bounds.min >= -last && bounds.max <= 2 * last
                     ? index
                     : index.mod(2 * last);
  return folded.atLeast(0).atMost(last) * 2 - folded;
}

bool canEqual(const Index &index, int64_t value) {
  Bounds bounds = index.getBounds();
  return bounds.min <= value && value <= bounds.max &&
         (index.isConstant() ||
          (value - index.getConstant()) % index.getAlignment() == 0);
}

class BorderedRead {
public:
  BorderedRead(KernelBuilder &builder, Indexer &indexer, Memory &memory,
               ReadOp read, ElementReader elements)
      : builder(builder), indexer(indexer), memory(memory), elements(elements),
        outside(read.getOutside()),
        shape(read.getTensor().getType().getShape()), strays(shape.size()) {
    std::optional<SmallVector<int64_t>> shift = getShift(read);
    if (!shift)
      return;
    ArrayRef<int64_t> readers = read->getParentOfType<ComputeOp>().getShape();
    for (auto [axis, first] : llvm::enumerate(*shift)) {
      int64_t end = first + readers[axis];
      if (first < -kMaxChosenDistance || end > shape[axis] + kMaxChosenDistance)
        continue;
      SmallVector<int64_t> &places = strays[axis].emplace();
      for (int64_t place = first; place < 0; ++place)
        places.push_back(place);
      for (int64_t place = shape[axis]; place < end; ++place)
        places.push_back(place);
    }
  }

  Values readOr(ArrayRef<Point> points, Values values) {
    SmallVector<size_t> lanes;
    SmallVector<Point> reachable;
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
    SmallVector<Point> wanted;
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
      Bounds bounds = std::get<0>(axis).getBounds();
      return bounds.max < 0 || bounds.min >= std::get<1>(axis);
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
      for (int64_t place : *strays[axis]) {
        if (!canEqual(coordinate, place))
          continue;
        Value isThere = indexer.isEqual(coordinate, place);
        for (size_t other = 0; other < earlier; ++other) {
          auto [moved, condition] = sources[other];
          moved[axis] = coordinate + moveInside(place, extent, outside) - place;
          sources.emplace_back(moved, indexer.both(condition, isThere));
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
  ArrayRef<int64_t> shape;
  /// For each axis, the few places outside where a reader that is itself inside
  /// its tensor can land, if they are known. Other readers' values are unused.
  SmallVector<std::optional<SmallVector<int64_t>>, 4> strays;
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
