#include "weft/Analysis/Access.h"
#include "weft/Dialect/Element/Notes.h"
#include "weft/Fusion/Passes.h"
#include "weft/Support/Numbers.h"
#include "weft/Target/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_SPLITREDUCTIONS
#include "weft/Fusion/Passes.h.inc"

namespace {

struct Split {
  size_t axis = 0;
  int64_t parts = 1;
  bool pays = false;
};

/// All but the reads of scalars, such as a zero point.
SmallVector<ReadOp> getOperandReads(ReductionOp reduction) {
  return llvm::filter_to_vector(
      getReads(reduction), [](ReadOp read) { return !read.getDims().empty(); });
}

size_t findLongestAxis(ReductionOp reduction) {
  return llvm::max_element(reduction.getExtents()) -
         reduction.getExtents().begin();
}

/// A workgroup must read a row and a column of the operands for each row and
/// column of its tile. With few results, tiles that fill the device are small,
/// and it reads much less for a larger tile of a part of the depth.
Split splitProduct(ComputeOp compute, ReductionOp reduction,
                   const Target &target) {
  // Fitted: the kernel that adds the parts takes a little more than an empty
  // dispatch.
  constexpr double kAddingDispatches = 13.0 / 12;
  // A part's f32 result is written and read, and writing counts twice.
  constexpr double kBytesPerPartial = 12;
  constexpr int64_t kLargeSide = 64;
  constexpr int64_t kLeastSide = 16, kLeastDepth = 128, kMaxParts = 16;
  SmallVector<ReadOp> reads = getOperandReads(reduction);
  if (!target.findMatrixShape("f16", "f32") || !reduction.isSum() ||
      llvm::any_of(reads, [](ReadOp read) {
        return read.getTensor().getType().getElementTypeBitWidth() > 16 ||
               countSharers(read) < kLeastSide;
      }))
    return {};
  const MachineModel &machine = target.machine;
  Split best{findLongestAxis(reduction)};
  int64_t extent = reduction.getExtents()[best.axis],
          depth = countRepeats(reads[0]);
  int64_t bytes = reads[0].getTensor().getType().getElementTypeBitWidth() / 8;
  auto countBytes = [&](int64_t parts) {
    double tile = std::max(real(compute.getType().getNumElements() * parts) /
                               real(machine.computeUnits),
                           real(kLeastSide * kLeastSide));
    return 2 * std::sqrt(tile) * real(depth / parts * bytes) +
           (parts > 1 ? kBytesPerPartial * tile : 0);
  };
  for (int64_t parts = 2; parts <= kMaxParts; ++parts)
    if (extent % (parts * 32 / bytes) == 0 && depth / parts >= kLeastDepth &&
        countBytes(parts) < countBytes(best.parts))
      best.parts = parts;
  double saved = countBytes(1) - countBytes(best.parts);
  // What a unit could have read while the parts are added.
  double price = kAddingDispatches * machine.getDispatchCycles() *
                 machine.cacheBytesPerCycle;
  best.pays = saved > price;
  // A tile that is large already is bound by arithmetic.
  bool fills = compute.getType().getNumElements() >
               machine.computeUnits * kLargeSide * kLargeSide;
  return saved < price / 3 || fills ? Split() : best;
}

bool reducesInnermostAxis(ReadOp read) {
  return read.getMap().getNumResults() == 0 ||
         llvm::any_of(llvm::enumerate(read.getDims()), [&](auto dim) {
           return dim.value().getParentBlock() == read->getBlock() &&
                  read.getMap().getResults().back().isFunctionOfDim(
                      dim.index());
         });
}

/// A pool over a whole image has too few results for a device, and too many
/// terms for a workgroup to compute them as a stage. Bands of rows have
/// neither.
Split splitPool(ComputeOp compute, ReductionOp reduction,
                const Target &target) {
  constexpr int64_t kMaxTerms = 256, kMaxResultsPerUnit = 64;
  ReadOp read = getOperandReads(reduction)[0];
  int64_t terms = countRepeats(read);
  if (terms <= 2 * kMaxTerms || reduction.getExtents().size() < 2 ||
      reducesInnermostAxis(read) ||
      compute.getType().getNumElements() >
          kMaxResultsPerUnit * target.machine.computeUnits)
    return {};
  int64_t rows = reduction.getExtents()[0],
          parts = std::min(rows, llvm::divideCeilSigned(terms, kMaxTerms));
  while (rows % parts != 0)
    ++parts;
  return {0, parts, true};
}

Split chooseSplit(ComputeOp compute, const Target &target) {
  if (!llvm::hasSingleElement(compute.getOps<ReductionOp>()))
    return {};
  ReductionOp reduction = *compute.getOps<ReductionOp>().begin();
  if (reduction.getNumResults() != 1 ||
      reduction.getType(0).getIntOrFloatBitWidth() != 32 ||
      !reduction.getTerms().getOps<ReductionOp>().empty() ||
      !reduction.getTerms().getOps<PositionOp>().empty() ||
      reduction.getExtents().empty())
    return {};
  llvm::SmallBitVector unused =
      ~getAxesUsed(reduction.getResult(0), compute.getBody());
  if (llvm::any_of(unused.set_bits(),
                   [&](unsigned axis) { return compute.getShape()[axis] > 1; }))
    return {};
  size_t reads = getOperandReads(reduction).size();
  return reads == 1   ? splitPool(compute, reduction, target)
         : reads == 2 ? splitProduct(compute, reduction, target)
                      : Split();
}

/// The reduction of `compute` over each part, which a new first axis numbers.
ComputeOp buildParts(IRRewriter &rewriter, ComputeOp compute, Split split) {
  auto parts = cast<ComputeOp>(rewriter.clone(*compute));
  parts.removeOriginAttr();
  SmallVector<int64_t> shape(compute.getShape());
  shape.insert(shape.begin(), split.parts);
  Value part = parts.getBody()->insertArgument(0U, rewriter.getIndexType(),
                                               compute.getLoc());

  ReductionOp reduction = *parts.getOps<ReductionOp>().begin();
  parts.getResult().setType(RankedTensorType::get(shape, reduction.getType(0)));
  SmallVector<int64_t> extents(reduction.getExtents());
  int64_t length = extents[split.axis] /= split.parts;
  reduction.setExtents(extents);
  for (ReadOp read : getReads(reduction)) {
    unsigned count = read.getDims().size();
    unsigned position =
        llvm::find(read.getDims(),
                   reduction.getTerms().getArgument(split.axis)) -
        read.getDims().begin();
    if (position == count)
      continue;
    AffineExpr term = rewriter.getAffineDimExpr(position);
    read.setMap(read.getMap().replace(
        term, rewriter.getAffineDimExpr(count) * length + term, count + 1, 0));
    read.getDimsMutable().append(part);
  }
  parts.getBody()->back().setOperands(reduction.getResult(0));
  return parts;
}

void reductionParts(IRRewriter &rewriter, ComputeOp compute, ComputeOp parts) {
  ReductionOp reduction = *compute.getOps<ReductionOp>().begin();
  reduction.setExtents(parts.getShape().take_front());
  reduction.getTerms().dropAllReferences();
  reduction.getTerms().getBlocks().clear();
  Location loc = compute.getLoc();
  Block *terms = rewriter.createBlock(&reduction.getTerms(), {},
                                      rewriter.getIndexType(), loc);
  SmallVector<Value> dims = {terms->getArgument(0)};
  llvm::append_range(dims, compute.getBody()->getArguments());
  Value term = ReadOp::create(
      rewriter, loc, reduction.getType(0), parts, dims, Value(),
      rewriter.getMultiDimIdentityMap(dims.size()), Outside::Never);
  YieldOp::create(rewriter, loc, term);
}

std::string makeKey(ComputeOp compute) {
  std::string text = "split";
  llvm::raw_string_ostream os(text);
  os << compute.getType();
  for (ReadOp read : getReads(compute))
    os << read.getTensor().getType() << read.getMap();
  return note::makeKey(text);
}

struct SplitReductionsPass : impl::SplitReductionsBase<SplitReductionsPass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Target> resolved = resolveTarget(target, getOperation());
    if (!resolved)
      return signalPassFailure();
    for (ComputeOp compute : getOperation().getOps<ComputeOp>()) {
      Split split = chooseSplit(compute, *resolved);
      if (split.parts == 1)
        continue;
      std::string key = makeKey(compute);
      bool taken = resolved->tuning.findFusion(key).value_or(split.pays);
      note::addFusion(compute, key, taken);
      if (!taken)
        continue;
      IRRewriter rewriter(compute);
      ComputeOp parts = buildParts(rewriter, compute, split);
      reductionParts(rewriter, compute, parts);
      for (ComputeOp changed : {parts, compute})
        (void)runRegionDCE(rewriter, changed->getRegions());
    }
  }
};

} // namespace
} // namespace weft
