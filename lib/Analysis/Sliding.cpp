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
        point(indices.makePoint(contraction.root.getExtents())),
        term(indices.makePoint(contraction.reduction.getBox())) {}

  Slide find(size_t tapAxis) {
    int64_t taps = contraction.reduction.getBox()[tapAxis].getConstant();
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
    Extent extent = contraction.root.getExtents()[slide.axis],
           size = shapeOf(read.getTensor())[result];
    auto findSpan = [&](const Extent &row, int64_t tap) {
      Point at = point, under = term;
      at[slide.axis] = row;
      under[tapAxis] = tap;
      return locate(at, under)[result].getSpan();
    };
    auto suffices = [&](int64_t gap) {
      return llvm::all_of(llvm::seq(slide.countPlanes()), [&](int64_t tap) {
        int64_t halo = (slide.taps - 1 - tap) / slide.period * slide.shift;
        return halo <= gap ||
               (findSpan(extent + gap, tap).min.isAtLeast(size) &&
                findSpan(halo - 1 - gap, tap).max.isAtMost(-1));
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

/// A tap's distance in the grid must be a constant. Of the axes inside one that
/// slides, only the innermost may vary, since it is cut into strips.
static bool hasFixedStrides(const Contraction &contraction,
                            ArrayRef<Slide> slides) {
  const AxisGroup &rows = contraction.m;
  size_t outermost = SIZE_MAX,
         innermost = rows.axes.empty() ? 0 : rows.axes.back();
  for (const Slide &slide : slides)
    if (slide.shift) {
      outermost = std::min(outermost, slide.axis);
      innermost = std::max(innermost, slide.axis);
    }
  return llvm::all_of_zip(
      rows.axes, rows.extents, [&](size_t axis, const Extent &extent) {
        return axis <= outermost || axis == innermost || extent.isConstant();
      });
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
  int64_t channels = depth.size.getConstant();
  for (auto [axis, extent] :
       llvm::zip_equal(depth.axes, getTypical(depth.extents))) {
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
  return hasFixedStrides(contraction, slides) ? slides : decltype(slides)();
}

RowGrid::RowGrid(const Contraction &contraction, int64_t strip)
    : slides(contraction.slides), sizes{1}, pitches{1} {
  const AxisGroup &group = contraction.m;
  Shape shape = contraction.root.getExtents();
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
  sizes.back() = std::min(strip, width.getBounds().max);
  pitches[0] = sizes[0] = width.ceilDiv(sizes.back());
  for (auto [number, axis] : llvm::enumerate(axes)) {
    const Extent &size = sizes[number + 1];
    pitches.push_back(size + (size == shape[axis] ? gaps : halos)[number]);
  }

  for (auto [size, pitch] : llvm::zip_equal(sizes, pitches))
    rows = rows * pitch + size - 1;
  rows += 1;
  for (const Slide &slide : slides) {
    planes *= slide.countPlanes();
    halo += slide.shift ? slide.getHalo() * getStride(slide.axis) : 0;
  }
}

int64_t RowGrid::getStride(size_t axis) const {
  return product(ShapeRef(pitches).take_back(axes.end() -
                                             llvm::find(axes, axis) - 1))
      .getConstant();
}

void RowGrid::scatter(const Index &row, Point &point) const {
  Point digits = delinearize(row, pitches);
  for (auto [axis, digit] : llvm::zip_equal(axes, llvm::drop_begin(digits)))
    point[axis] = digit;
  point[axes.back()] = point[axes.back()] + digits[0] * sizes.back();
}

SmallVector<std::pair<Index, Extent>, 4>
RowGrid::listLimits(const Index &row) const {
  Point digits = delinearize(row, pitches);
  SmallVector<std::pair<Index, Extent>, 4> limits;
  for (auto [digit, size] : llvm::zip_equal(digits, sizes))
    limits.emplace_back(digit, size);
  if (!width.divideExactly(sizes.back()))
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
