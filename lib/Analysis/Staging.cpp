#include "weft/Analysis/Staging.h"
#include "weft/Analysis/Access.h"
#include "weft/Dialect/Weft/Counts.h"
#include "weft/Support/Constants.h"

#include <set>

using namespace mlir;

namespace weft {

Domain::Domain(KernelOp kernel)
    : kernel(kernel), extents(kernel.getRoot().getExtents()),
      starts(extents.size()), sharedOperands(kernel.getNumOperands()),
      sharedResults(kernel.getNumResults()),
      storedResults(kernel.getNumResults(), true) {}

Point Domain::getOrigin(ArrayRef<Index> tile) const {
  Point origin;
  for (const Start &start : starts) {
    Index &coordinate = origin.emplace_back(start.offset);
    for (auto [number, step] : llvm::zip(tile, start.steps))
      coordinate = coordinate + number * step;
  }
  return origin;
}

RankedTensorType Domain::getSharedType(unsigned result) const {
  auto type = cast<RankedTensorType>(kernel.getResult(result).getType());
  Sizes shape = getTypical(extents);
  bool hasRows = !shape.empty() && product(shape) > shape.back();
  // Halves that threads would store one by one get a word each.
  if (type.getElementType().isF16() && (!hasRows || shape.back() % 2 != 0))
    type = type.clone(Float32Type::get(type.getContext()));
  int64_t perVector = 16 / getByteWidth(type.getElementType());
  if (hasRows && shape.back() > perVector)
    shape.back() = (ceilDiv(shape.back(), perVector) | 1) * perVector;
  return RankedTensorType::get(shape, type.getElementType());
}

int64_t Domain::getSharedBytes(unsigned result) const {
  RankedTensorType type = getSharedType(result);
  int64_t bytes = getByteSize(type),
          rows = type.getRank() ? product(type.getShape().drop_back()) : 1;
  if (rows >= kSharedRowMultiple / 2)
    bytes =
        bytes / rows * ceilDiv(rows, kSharedRowMultiple) * kSharedRowMultiple;
  return llvm::alignTo(bytes, 16);
}

static bool isUsedOutside(Value result, ArrayRef<KernelOp> kernels) {
  return llvm::any_of(result.getUsers(), [&](Operation *user) {
    return !llvm::is_contained(kernels, user);
  });
}

Interface::Interface(ArrayRef<KernelOp> kernels) {
  for (KernelOp kernel : kernels) {
    for (Value input : kernel.getInputs())
      if (!llvm::is_contained(kernels, input.getDefiningOp()) &&
          !llvm::is_contained(inputs, input))
        inputs.push_back(input);
    for (Value result : kernel.getResults())
      if (isUsedOutside(result, kernels))
        results.push_back(result);
  }
}

namespace {

class StagePlanner {
public:
  StagePlanner(ArrayRef<KernelOp> kernels, ArrayRef<int64_t> tile)
      : kernels(kernels), stages(kernels.begin(), kernels.end()),
        isRead(kernels.size()) {
    Domain &last = stages.back();
    for (auto [extent, size] : llvm::zip_equal(last.extents, tile))
      tiles.push_back(extent.ceilDiv(size));
    numbers = indices.makePoint(tiles);
    last.extents = toShape(tile);
    for (auto [axis, start] : llvm::enumerate(last.starts)) {
      start.steps.resize(tile.size());
      start.steps[axis] = tiles[axis] != 1 ? tile[axis] : 0;
    }
    isRead.set(kernels.size() - 1);
  }

  SmallVector<Domain, 0> plan() {
    for (size_t number = stages.size(); number-- > 0;) {
      Domain &stage = stages[number];
      stage.isStage = true;
      stage.tiles = tiles;
      for (OpResult result : stage.kernel.getResults())
        stage.storedResults[result.getResultNumber()] =
            isUsedOutside(result, kernels);
      // With a count of zero, no workgroup would store an earlier result.
      if (number + 1 < stages.size() && stage.storedResults.any() &&
          dependsOnCounts(product(tiles)))
        return {};
      if (!isRead[number] || isHuge(stage) || !canKeepResults(stage))
        return {};
      traceReads(stage);
    }
    return std::move(stages);
  }

private:
  /// As a box is that spans an axis whose extent varies widely.
  static bool isHuge(const Domain &stage) {
    Bounds elements{1, 1};
    for (const Extent &extent : stage.extents)
      elements = elements * extent.getBounds();
    return elements.max > INT32_MAX;
  }

  static bool canKeepResults(const Domain &stage) {
    ComputeOp root = stage.kernel.getRoot();
    for (unsigned result : stage.sharedResults.set_bits()) {
      auto stored = stage.kernel.getStored()[result].getDefiningOp<ComputeOp>();
      if (!liesAtRoot(stored, root))
        return false;
    }
    return stage.storedResults.none() || partitions(stage, root.getExtents());
  }

  /// Whether each element is in one box, however many tiles have that box.
  static bool partitions(const Domain &stage, ShapeRef shape) {
    llvm::SmallBitVector taken(stage.tiles.size());
    for (auto [start, extent, size] :
         llvm::zip_equal(stage.starts, stage.extents, shape)) {
      Extent covered = extent;
      for (auto [axis, step] : llvm::enumerate(start.steps)) {
        if (!step)
          continue;
        if (step != covered || taken[axis])
          return false;
        taken.set(axis);
        covered *= stage.tiles[axis];
      }
      if (start.offset != 0 || !covered.isAtLeast(size))
        return false;
    }
    return true;
  }

  /// Widens the earlier stages' boxes to hold all that `stage` reads of them.
  void traceReads(Domain &stage) {
    Block &body = *stage.kernel.getBody();
    DenseSet<Value> staged;
    for (BlockArgument argument : body.getArguments())
      if (llvm::is_contained(kernels,
                             stage.kernel.getOperand(argument.getArgNumber())
                                 .getDefiningOp())) {
        stage.sharedOperands.set(argument.getArgNumber());
        staged.insert(argument);
      }
    if (staged.empty())
      return;
    auto computes = llvm::to_vector(body.getOps<ComputeOp>());
    for (ComputeOp compute : computes)
      if (!compute.getPlacement() &&
          llvm::any_of(getReads(compute), [&](ReadOp read) {
            return staged.contains(read.getTensor());
          }))
        staged.insert(compute);

    Point point =
        add(stage.getOrigin(numbers), indices.makePoint(stage.extents));
    DenseMap<Value, std::set<Point>> wanted;
    for (ComputeOp compute : llvm::reverse(computes)) {
      std::set<Point> points = wanted.lookup(compute);
      if (compute.getPlacement())
        points = {place(compute, point)};
      for (ReadOp read : getReads(compute))
        if (staged.contains(read.getTensor()))
          for (const Point &at : points)
            wanted[read.getTensor()].insert(locate(read, compute, at));
    }
    for (unsigned operand : stage.sharedOperands.set_bits())
      for (const Point &at : wanted[body.getArgument(operand)])
        include(cast<OpResult>(stage.kernel.getOperand(operand)), at);
  }

  Point locate(ReadOp read, ComputeOp reader, ArrayRef<Index> at) {
    // A mirrored border, or a coordinate from data, may land anywhere.
    if (read.getOutside() == Outside::Clamp ||
        read.getOutside() == Outside::Reflect || !isAffine(read))
      return indices.makePoint(shapeOf(read.getTensor()));
    return applyMap(read.getMap(), read.getDims(), [&](Value dim) {
      auto coordinate = cast<BlockArgument>(dim);
      Operation *owner = coordinate.getOwner()->getParentOp();
      unsigned axis = coordinate.getArgNumber();
      return owner == reader
                 ? at[axis]
                 : indices.makeVariable(
                       {0, cast<ReductionOp>(owner).getBox()[axis] - 1});
    });
  }

  void include(OpResult result, ArrayRef<Index> point) {
    size_t number = llvm::find(kernels, result.getOwner()) - kernels.begin();
    Domain &stage = stages[number];
    stage.sharedResults.set(result.getResultNumber());
    bool isFirst = !isRead[number];
    isRead.set(number);
    // Such a result is not placed as the root is, so the plan will fail.
    if (point.size() != stage.extents.size())
      return;
    for (auto [coordinate, whole, start, extent] :
         llvm::zip_equal(point, shapeOf(result), stage.starts, stage.extents)) {
      int64_t size = whole.getBounds().max;
      auto [steps, bounds] = separate(coordinate);
      if (!isFirst)
        bounds =
            steps != start.steps
                ? Bounds{0, size - 1}
                : Bounds{std::min(bounds.min, start.offset),
                         std::max(bounds.max,
                                  start.offset + extent.getConstant() - 1)};
      if (bounds.max - bounds.min + 1 >= size) {
        steps.assign(steps.size(), 0);
        bounds = {0, size - 1};
      }
      start = {steps, bounds.min};
      extent = bounds.max - bounds.min + 1;
    }
  }

  /// The multiples of the tile's numbers in `coordinate`, and the rest's range.
  std::pair<Sizes, Bounds> separate(const Index &coordinate) const {
    Sizes steps(numbers.size());
    Index rest = coordinate;
    for (const auto &[atom, factor] : coordinate.getTerms())
      if (const Index *number = llvm::find(numbers, Index(atom));
          number != numbers.end() && factor.isConstant()) {
        steps[number - numbers.begin()] = factor.getConstant();
        rest = rest - *number * factor;
      }
    return {steps, rest.getBounds()};
  }

  ArrayRef<KernelOp> kernels;
  SmallVector<Domain, 0> stages;
  llvm::SmallBitVector isRead;
  IndexContext indices;
  Shape tiles;
  Point numbers;
};

} // namespace

SmallVector<Domain, 0> planStages(ArrayRef<KernelOp> kernels,
                                  ArrayRef<int64_t> tile) {
  return StagePlanner(kernels, tile).plan();
}

} // namespace weft
