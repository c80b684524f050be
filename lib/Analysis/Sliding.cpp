#include "weft/Analysis/Sliding.h"
#include "weft/Analysis/Access.h"
#include "weft/Analysis/Contraction.h"

#include <numeric>

using namespace mlir;

namespace weft {
namespace {

/// With fewer, most of a fragment's depth would be padding.
constexpr int64_t kLeastChannels = 16;

class SlideFinder {
public:
  SlideFinder(const Contraction &contraction, ReadOp read)
      : contraction(contraction), read(read),
        point(indices.makePoint(contraction.root.getShape())),
        term(indices.makePoint(contraction.reduction.getExtents())) {}

  Slide find(size_t tapAxis) {
    int64_t taps = contraction.reduction.getExtents()[tapAxis];
    Point here = locate(point, term),
          nextTap = locate(point, move(term, tapAxis, 1));
    for (size_t axis = 0; axis < point.size(); ++axis) {
      if (point[axis].isConstant() || usesWeights(axis))
        continue;
      Point nextRow = locate(move(point, axis, 1), term);
      for (auto [result, start] : llvm::enumerate(here)) {
        Index stride = nextRow[result] - start,
              dilation = nextTap[result] - start;
        if (!isPositive(stride) || !isPositive(dilation))
          continue;
        int64_t common = std::gcd(stride.getConstant(), dilation.getConstant());
        Slide slide{axis, taps, stride.getConstant() / common,
                    dilation.getConstant() / common};
        if (slide.getHalo() == 0 ||
            locate(move(point, axis, slide.shift), term) !=
                locate(point, move(term, tapAxis, slide.period)))
          continue;
        slide.leastGap = findLeastGap(slide, tapAxis, result);
        return slide;
      }
    }
    return {0, taps, taps};
  }

private:
  static bool isPositive(const Index &index) {
    return index.isConstant() && index.getConstant() > 0;
  }

  static Point move(Point from, size_t axis, const Index &distance) {
    from[axis] = from[axis] + distance;
    return from;
  }

  bool usesWeights(size_t axis) const {
    return getAxesUsed(contraction.rhs, contraction.root.getBody())[axis];
  }

  Point locate(ArrayRef<Index> at, ArrayRef<Index> tap) {
    return locateRead(read, at, tap);
  }

  /// The halo may overlap the next row's start as far as both are outside.
  int64_t findLeastGap(const Slide &slide, size_t tapAxis, size_t result) {
    int64_t extent = contraction.root.getShape()[slide.axis],
            size = read.getTensor().getType().getDimSize(
                static_cast<unsigned>(result));
    auto findBounds = [&](int64_t row, int64_t tap) {
      Point at = point, under = term;
      at[slide.axis] = row;
      under[tapAxis] = tap;
      return locate(at, under)[result].getBounds();
    };
    auto suffices = [&](int64_t gap) {
      return llvm::all_of(llvm::seq(slide.countPlanes()), [&](int64_t tap) {
        int64_t halo = (slide.taps - 1 - tap) / slide.period * slide.shift;
        return halo <= gap || (findBounds(extent + gap, tap).min >= size &&
                               findBounds(halo - 1 - gap, tap).max < 0);
      });
    };
    int64_t gap = read.getFallback() ? 0 : slide.getHalo();
    while (!suffices(gap))
      ++gap;
    return gap;
  }

  const Contraction &contraction;
  ReadOp read;
  IndexContext indices;
  Point point, term;
};

} // namespace

static bool hasOneFallback(const Contraction &contraction, ReadOp read) {
  Value fallback = read.getFallback();
  return !fallback ||
         (getAxesUsed(fallback, contraction.root.getBody()).none() &&
          getAxesUsed(fallback, &contraction.reduction.getTerms().front())
              .none());
}

SmallVector<Slide, 2> findSlides(const Contraction &contraction) {
  const AxisGroup &depth = contraction.k;
  auto read = contraction.lhs.getDefiningOp<ReadOp>();
  if (depth.axes.size() < 2 || !contraction.element ||
      !contraction.lhsAlongDepth || !contraction.getWeights() ||
      !isAffine(read) || !hasOneFallback(contraction, read))
    return {};
  SlideFinder finder(contraction, read);
  SmallVector<Slide, 2> slides;
  int64_t channels = depth.size;
  for (auto [axis, extent] : llvm::zip_equal(depth.axes, depth.extents)) {
    if ((channels /= extent) < kLeastChannels)
      break;
    Slide slide = finder.find(axis);
    bool isTaken = llvm::any_of(slides, [&](const Slide &earlier) {
      return earlier.shift && earlier.axis == slide.axis;
    });
    slides.push_back(isTaken ? Slide{0, extent, extent} : slide);
  }
  while (!slides.empty() && !slides.back().shift)
    slides.pop_back();
  return slides;
}

RowGrid::RowGrid(const Contraction &contraction, int64_t strip)
    : slides(contraction.slides), sizes{1}, pitches{1} {
  const AxisGroup &group = contraction.m;
  ArrayRef<int64_t> shape = contraction.root.getShape();
  // The gap after each axis, by itself and where its border is shared.
  SmallVector<int64_t> halos, gaps;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto *place = llvm::find(group.axes, axis);
    const Slide *slide = llvm::find_if(slides, [&](const Slide &one) {
      return one.shift && one.axis == axis;
    });
    if (place == group.axes.end() && slide == slides.end())
      continue;
    axes.push_back(axis);
    width = place == group.axes.end()
                ? 1
                : group.extents[place - group.axes.begin()];
    sizes.push_back(width);
    halos.push_back(slide == slides.end() ? 0 : slide->getHalo());
    gaps.push_back(slide == slides.end() ? 0 : slide->leastGap);
  }
  sizes.back() = std::min(strip, width);
  pitches[0] = sizes[0] = ceilDiv(width, sizes.back());
  for (auto [number, axis] : llvm::enumerate(axes)) {
    int64_t size = sizes[number + 1];
    pitches.push_back(size + (size == shape[axis] ? gaps : halos)[number]);
  }

  for (auto [size, pitch] : llvm::zip_equal(sizes, pitches))
    rows = rows * pitch + size - 1;
  ++rows;
  for (const Slide &slide : slides) {
    planes *= slide.countPlanes();
    halo += slide.shift ? slide.getHalo() * getStride(slide.axis) : 0;
  }
}

int64_t RowGrid::getStride(size_t axis) const {
  return product(
      ArrayRef(pitches).take_back(axes.end() - llvm::find(axes, axis) - 1));
}

void RowGrid::scatter(const Index &row, Point &point) const {
  Point digits = delinearize(row, pitches);
  for (auto [axis, digit] : llvm::zip_equal(axes, llvm::drop_begin(digits)))
    point[axis] = digit;
  point[axes.back()] = point[axes.back()] + digits[0] * sizes.back();
}

SmallVector<std::pair<Index, int64_t>, 4>
RowGrid::listLimits(const Index &row) const {
  Point digits = delinearize(row, pitches);
  SmallVector<std::pair<Index, int64_t>, 4> limits;
  for (auto [digit, size] : llvm::zip_equal(digits, sizes))
    limits.emplace_back(digit, size);
  if (width % sizes.back() != 0)
    limits.emplace_back(digits[0] * sizes.back() + digits.back(), width);
  return limits;
}

std::pair<int64_t, int64_t> RowGrid::locateTap(int64_t tap) const {
  int64_t plane = 0, planesAfter = 1, distance = 0;
  for (const Slide &slide : llvm::reverse(slides)) {
    int64_t own = tap % slide.taps;
    tap /= slide.taps;
    plane += own % slide.period * planesAfter;
    planesAfter *= slide.countPlanes();
    if (slide.shift)
      distance += own / slide.period * slide.shift * getStride(slide.axis);
  }
  return {plane, distance};
}

Point RowGrid::getFirstTap(const Index &plane) const {
  return delinearize(
      plane, llvm::map_to_vector(slides, std::mem_fn(&Slide::countPlanes)));
}

} // namespace weft
