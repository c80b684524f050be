// How each named operator moves and widens the margins of undefined pixels. An
// operator has the interface if `infer` has an overload for it. Pointwise
// operators need none.

#include "Models.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft {
namespace {

using Regions = ArrayRef<ValidRegion>;
using MaybeRegion = std::optional<ValidRegion>;

/// The least number that is known never to be below `extent`. Its bounds alone
/// miss that terms cancel, as in `h - h floordiv 2 * 2`.
int64_t boundAbove(const Extent &extent) {
  constexpr int64_t kWidest = INT32_MAX;
  int64_t low = std::min(extent.getTypical(), kWidest);
  int64_t high = std::min(extent.getBounds().max, kWidest);
  return *llvm::partition_point(
      llvm::seq_inclusive(low, high),
      [&](int64_t bound) { return bound < high && !extent.isAtMost(bound); });
}

/// A margin that varies counts as its widest.
Margins makeMargins(const Extent &before, const Extent &after) {
  return {boundAbove(before), boundAbove(after)};
}

Margins widen(Margins margins, const Extent &before, const Extent &after) {
  return makeMargins(margins.before + before, margins.after + after);
}

/// Whether they may cover the axis, so that no valid pixel is left to repeat.
bool mayMeet(Margins margins, const Extent &extent) {
  return !margins.isZero() &&
         !extent.isAtLeast(margins.before + margins.after + 1);
}

/// Takes `next` only on the sides that already have a margin. On the others, a
/// border repeats valid pixels.
Margins moveInnerSides(Margins margins, Margins next) {
  return {margins.before ? next.before : 0, margins.after ? next.after : 0};
}

MaybeRegion infer(OneOf<DilateOp, ErodeOp, FilterOp, MedianOp> auto op,
                  Regions in) {
  ValidRegion region = in[0];
  for (auto [i, size] : llvm::enumerate(op.getSize())) {
    Margins &margins = region[getRowAxis(std::ssize(region)) + i];
    int64_t before = size / 2, after = (size - 1) / 2;
    // What a box of even size sees in the mirror lies a pixel beyond its end.
    if (op.getBorder() == Border::Reflect101)
      after = before;
    Margins wider = widen(margins, before, after);
    margins = op.getBorder() == Border::Undefined
                  ? wider
                  : moveInnerSides(margins, wider);
  }
  return region;
}

/// A pixel is made of those that it covers, and at most one more on each side.
MaybeRegion infer(ResizeOp op, Regions in) {
  ValidRegion region = in[0];
  for (int64_t axis : {1, 2}) {
    Margins &margins = region[axis];
    if (margins.isZero())
      continue;
    Extent from = extentOf(op.getInput(), axis), to = extentOf(op, axis);
    bool mayBeEmpty = mayMeet(margins, from);
    Extent last = from - margins.after - 1;
    if (std::optional<ArrayRef<int64_t>> step = op.getStep()) {
      from = (*step)[2 * axis - 2];
      to = (*step)[2 * axis - 1];
    } else if (op.getCoordinates() == ResizeCoordinates::AlignCorners) {
      from = (from - 1).max(1);
      to = (to - 1).max(1);
    }
    Margins next = makeMargins(((margins.before + 1) * to).ceilDiv(from),
                               extentOf(op, axis) - (last * to).floorDiv(from));
    margins = mayBeEmpty ? next : moveInnerSides(margins, next);
  }
  return region;
}

MaybeRegion infer(OneOf<RemapOp, WarpOp> auto op, Regions in) {
  if (op.getBorder() == Border::Undefined)
    return std::nullopt;
  return inferDefaultRegion(op, in);
}

/// A sample of chroma may serve two pixels.
MaybeRegion infer(YuvToRgbOp op, Regions in) {
  SmallVector<ValidRegion> planes(in);
  for (auto [region, plane] : llvm::zip_equal(planes, op->getOperands()))
    for (auto [axis, margins] : llvm::enumerate(region)) {
      Extent own = extentOf(plane, axis), full = extentOf(op, axis);
      if (own != full && !margins.isZero())
        margins =
            makeMargins(2 * margins.before, full - 2 * (own - margins.after));
    }
  return intersectRegions(planes, op);
}

MaybeRegion infer(RgbToYuvOp, Regions in) {
  return in[0].back().isZero() ? MaybeRegion(in[0]) : std::nullopt;
}

MaybeRegion infer(BroadcastOp op, Regions in) {
  return intersectRegions(in, op);
}

MaybeRegion infer(TransposeOp op, Regions in) {
  return ValidRegion(applyPermutation(ArrayRef(in[0]), op.getPermutation()));
}

MaybeRegion infer(SliceOp op, Regions in) {
  ValidRegion region = in[0];
  for (auto [axis, margins, first, step] :
       llvm::enumerate(region, op.getStartAttr().getExtents(), op.getStep())) {
    if (margins.isZero())
      continue;
    int64_t start = margins.before;
    Extent end = extentOf(op.getInput(), axis) - margins.after;
    // How far the valid elements lie from the first one taken.
    Extent near = step > 0 ? start - first : first - end + 1;
    Extent far = step > 0 ? end - first : first - start + 1;
    // A step that is never taken may be large enough to overflow.
    int64_t stride = std::abs(std::clamp<int64_t>(step, -INT32_MAX, INT32_MAX));
    margins = makeMargins(near.ceilDiv(stride),
                          extentOf(op, axis) - far.ceilDiv(stride));
  }
  return region;
}

MaybeRegion infer(PadOp op, Regions in) {
  ValidRegion region = in[0];
  for (auto [margins, extent, before, after] : llvm::zip_equal(
           region, shapeOf(op.getInput()), op.getBeforeAttr().getExtents(),
           op.getAfterAttr().getExtents())) {
    Margins wider = widen(margins, before, after);
    // A mirror may show the margin of the other side.
    bool mirrors = op.getBorder() == Border::Reflect101 && !margins.isZero();
    bool repeats =
        op.getBorder() != Border::Constant && mayMeet(margins, extent);
    margins = mirrors || repeats ? wider : moveInnerSides(margins, wider);
  }
  return region;
}

/// Each axis that has a margin must survive as it is.
MaybeRegion infer(ReshapeOp op, Regions in) {
  ValidRegion region = getWholeRegion(op);
  if (isWhole(in[0]))
    return region;
  auto describe = [](ShapeRef shape) {
    SmallVector<std::pair<Extent, Extent>> axes;
    for (auto [axis, extent] : llvm::enumerate(shape))
      axes.emplace_back(extent, product(shape.drop_front(axis + 1)));
    return axes;
  };
  auto targets = describe(shapeOf(op.getType()));
  for (auto [margins, axis] :
       llvm::zip_equal(in[0], describe(shapeOf(op.getInput())))) {
    if (margins.isZero())
      continue;
    auto *found = llvm::find(targets, axis);
    if (found == targets.end())
      return std::nullopt;
    region[found - targets.begin()] = margins;
  }
  return region;
}

/// Along the axis, takes the first run of valid elements.
MaybeRegion infer(ConcatOp op, Regions in) {
  int64_t axis = op.getAxis();
  Margins run;
  bool isFirst = true;
  for (auto [part, input] : llvm::zip_equal(in, op.getInputs())) {
    Extent extent = extentOf(input, axis);
    if (isFirst)
      run = part[axis];
    else if (run.after == 0 && part[axis].before == 0)
      run.after = part[axis].after;
    else
      run = widen(run, 0, extent);
    isFirst &= extent == 0;
  }
  ValidRegion region = intersectRegions(in, op);
  region[axis] = run;
  return region;
}

/// An index may name any element of the axis.
MaybeRegion infer(GatherOp op, Regions in) {
  ValidRegion region = in[0];
  if (!region[op.getAxis()].isZero())
    return std::nullopt;
  region.insert(region.erase(region.begin() + op.getAxis()), in[1].begin(),
                in[1].end());
  return region;
}

template <typename Op>
struct RegionModel
    : ValidRegionOpInterface::ExternalModel<RegionModel<Op>, Op> {
  MaybeRegion inferValidRegion(Operation *op, Regions regions) const {
    return infer(cast<Op>(op), regions);
  }
};

} // namespace

void attachValidRegionModels(MLIRContext &context) {
  forEachOperator([&]<typename Op>() {
    if constexpr (requires(Op op) { infer(op, {}); })
      attach<RegionModel, Op>(context);
  });
}

} // namespace weft
