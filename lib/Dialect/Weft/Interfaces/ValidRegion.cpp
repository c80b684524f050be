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

int64_t getExtent(Value tensor, size_t axis) {
  return getTensorType(tensor).getDimSize(axis);
}

Margins widen(Margins margins, int64_t before, int64_t after) {
  return {margins.before + before, margins.after + after};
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
    int64_t from = getExtent(op.getInput(), axis), to = getExtent(op, axis);
    int64_t last = from - margins.after - 1;
    if (std::optional<ArrayRef<int64_t>> step = op.getStep()) {
      from = (*step)[2 * axis - 2];
      to = (*step)[2 * axis - 1];
    } else if (op.getCoordinates() == ResizeCoordinates::AlignCorners) {
      from = std::max<int64_t>(from - 1, 1);
      to = std::max<int64_t>(to - 1, 1);
    }
    margins = moveInnerSides(
        margins, {llvm::divideCeilSigned((margins.before + 1) * to, from),
                  getExtent(op, axis) - last * to / from});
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
      int64_t own = getExtent(plane, axis), full = getExtent(op, axis);
      if (own != full && !margins.isZero())
        margins = {2 * margins.before, full - 2 * (own - margins.after)};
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
       llvm::enumerate(region, op.getStart(), op.getStep())) {
    if (margins.isZero())
      continue;
    int64_t start = margins.before;
    int64_t end = getExtent(op.getInput(), axis) - margins.after;
    // How far the valid elements lie from the first one taken.
    int64_t near = step > 0 ? start - first : first - end + 1;
    int64_t far = step > 0 ? end - first : first - start + 1;
    margins = {llvm::divideCeilSigned(near, std::abs(step)),
               getExtent(op, axis) -
                   llvm::divideCeilSigned(far, std::abs(step))};
  }
  return region;
}

MaybeRegion infer(PadOp op, Regions in) {
  ValidRegion region = in[0];
  for (auto [margins, before, after] :
       llvm::zip_equal(region, op.getBefore(), op.getAfter())) {
    Margins wider = widen(margins, before, after);
    // A mirror may show the margin of the other side.
    margins = op.getBorder() == Border::Reflect101 && !margins.isZero()
                  ? wider
                  : moveInnerSides(margins, wider);
  }
  return region;
}

/// Each axis that has a margin must survive as it is.
MaybeRegion infer(ReshapeOp op, Regions in) {
  ValidRegion region = getWholeRegion(op);
  if (isWhole(in[0]))
    return region;
  auto describe = [](ArrayRef<int64_t> shape) {
    SmallVector<std::pair<int64_t, int64_t>> axes;
    for (auto [extent, stride] : llvm::zip(shape, computeSuffixProduct(shape)))
      axes.emplace_back(extent, stride);
    return axes;
  };
  auto targets = describe(op.getShape());
  for (auto [margins, axis] :
       llvm::zip_equal(in[0], describe(op.getInput().getType().getShape()))) {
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
    int64_t extent = getExtent(input, axis);
    if (isFirst)
      run = part[axis];
    else if (run.after == 0 && part[axis].before == 0)
      run.after = part[axis].after;
    else
      run.after += extent;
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
