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
  Extent parts = 1;
  bool pays = false;
};

/// All but the reads of scalars, such as a zero point.
SmallVector<ReadOp> getOperandReads(ReductionOp reduction) {
  return llvm::filter_to_vector(
      getReads(reduction), [](ReadOp read) { return !read.getDims().empty(); });
}

size_t findLongestAxis(ReductionOp reduction) {
  Sizes sizes = getTypical(reduction.getBox());
  return llvm::max_element(sizes) - sizes.begin();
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
  Extent extent = reduction.getBox()[best.axis];
  int64_t depth = countRepeats(reads[0]);
  int64_t bytes = reads[0].getTensor().getType().getElementTypeBitWidth() / 8;
  auto countTraffic = [&](int64_t parts) {
    double tile = std::max(real(countElements(compute) * parts) /
                               real(machine.computeUnits),
                           real(kLeastSide * kLeastSide));
    return 2 * std::sqrt(tile) * real(depth / parts * bytes) +
           (parts > 1 ? kBytesPerPartial * tile : 0);
  };
  int64_t chosen = 1;
  for (int64_t parts = 2; parts <= kMaxParts; ++parts)
    if (extent.isMultipleOf(parts * 32 / bytes) &&
        depth / parts >= kLeastDepth &&
        countTraffic(parts) < countTraffic(chosen))
      chosen = parts;
  best.parts = chosen;
  double saved = countTraffic(1) - countTraffic(chosen);
  // What a unit could have read while the parts are added.
  double price = kAddingDispatches * machine.getDispatchCycles() *
                 machine.cacheBytesPerCycle;
  best.pays = saved > price;
  // A tile that is large already is bound by arithmetic.
  bool fills =
      countElements(compute) > machine.computeUnits * kLargeSide * kLargeSide;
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
      countElements(compute) > kMaxResultsPerUnit * target.machine.computeUnits)
    return {};
  // Bands of rows whose number varies have one row each.
  Extent rows = reduction.getBox()[0];
  if (!rows.isConstant())
    return {0, rows, true};
  int64_t parts =
      std::min(rows.getConstant(), llvm::divideCeilSigned(terms, kMaxTerms));
  while (!rows.isMultipleOf(parts))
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
                   [&](unsigned axis) { return extentOf(compute, axis) != 1; }))
    return {};
  size_t reads = getOperandReads(reduction).size();
  return reads == 1   ? splitPool(compute, reduction, target)
         : reads == 2 ? splitProduct(compute, reduction, target)
                      : Split();
}

/// The reduction of `compute` over each part, which a new first axis numbers.
ComputeOp buildParts(IRRewriter &rewriter, ComputeOp compute,
                     const Split &split) {
  auto parts = cast<ComputeOp>(rewriter.clone(*compute));
  parts.removeOriginAttr();
  Shape shape = compute.getExtents();
  shape.insert(shape.begin(), split.parts);
  Value part = parts.getBody()->insertArgument(0U, rewriter.getIndexType(),
                                               compute.getLoc());

  ReductionOp reduction = *parts.getOps<ReductionOp>().begin();
  parts.getResult().setType(getTensorType(shape, reduction.getType(0)));
  Shape extents = reduction.getBox();
  Extent length = extents[split.axis] =
      extents[split.axis].floorDiv(split.parts);
  reduction.setExtentsAttr(ExtentsAttr::get(compute.getContext(), extents));
  for (ReadOp read : getReads(reduction)) {
    auto operands = llvm::to_vector(read.getDims());
    AffineMap map = read.getMap();
    unsigned count = map.getNumDims(), symbols = map.getNumSymbols();
    unsigned position =
        llvm::find(operands, reduction.getTerms().getArgument(split.axis)) -
        operands.begin();
    if (position >= count)
      continue;
    operands.insert(operands.begin() + count, part);
    AffineExpr stride = rewriter.getAffineConstantExpr(length.getTypical());
    if (!length.isConstant()) {
      OpBuilder builder(read);
      operands.push_back(SymbolOp::create(
          builder, read.getLoc(), builder.getIndexType(), Shape{length}));
      stride = rewriter.getAffineSymbolExpr(symbols++);
    }
    AffineExpr term = rewriter.getAffineDimExpr(position);
    read.setMap(map.replace(term,
                            rewriter.getAffineDimExpr(count) * stride + term,
                            count + 1, symbols));
    read.getDimsMutable().assign(operands);
  }
  parts.getBody()->back().setOperands(reduction.getResult(0));
  return parts;
}

void reductionParts(IRRewriter &rewriter, ComputeOp compute, ComputeOp parts) {
  ReductionOp reduction = *compute.getOps<ReductionOp>().begin();
  reduction.setExtentsAttr(
      ExtentsAttr::get(compute.getContext(), extentOf(parts, 0)));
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
