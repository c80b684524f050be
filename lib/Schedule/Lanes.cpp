#include "weft/Schedule/Lanes.h"
#include "weft/Support/Constants.h"

#include <bit>
#include <numeric>

using namespace mlir;

namespace weft {

void Permutation::append(int64_t size, int64_t stride) {
  if (!digits.empty() && digits.back().to * digits.back().size == stride)
    digits.back().size *= size;
  else if (size > 1)
    digits.push_back({size, period, stride});
  period *= size;
}

Index Permutation::operator()(const Index &number) const {
  Index moved = number.floorDiv(period) * period;
  for (auto [size, from, to] : digits)
    moved = moved + number.floorDiv(from).mod(size) * to;
  return moved;
}

Index Permutation::invert(const Index &number) const {
  Index moved = number.floorDiv(period) * period;
  for (auto [size, from, to] : digits)
    moved = moved + number.floorDiv(to).mod(size) * from;
  return moved;
}

LaneLayout::LaneLayout(ArrayRef<int64_t> steps, int64_t rows, int64_t columns,
                       int64_t lanes)
    : shape{rows, columns}, count(rows * columns / lanes), steps(steps) {
  for (int64_t step : steps)
    toOffset.append(2, step);
  for (int64_t step : steps.take_front(llvm::Log2_64(count))) {
    ownBits[kRows] |= step / columns;
    ownBits[kColumns] |= step % columns;
  }
}

Point LaneLayout::locate(const Index &lane, int64_t element) const {
  Index offset = toOffset(lane * count + element);
  return {offset.floorDiv(shape[kColumns]), offset.mod(shape[kColumns])};
}

Index LaneLayout::findSlot(const Index &row, const Index &column) const {
  return toOffset.invert(row * shape[kColumns] + column);
}

int64_t LaneLayout::countOwn(Axis axis) const {
  return int64_t{1} << std::popcount(static_cast<uint64_t>(ownBits[axis]));
}

Sizes LaneLayout::listRowMasks() const {
  Sizes masks;
  for (auto [bit, step] :
       llvm::enumerate(ArrayRef(steps).drop_front(llvm::Log2_64(count))))
    if (step < shape[kColumns])
      masks.push_back(int64_t{1} << bit);
  return masks;
}

Permutation LaneLayout::gather(Axis axis, int64_t group) const {
  Permutation order;
  int64_t own = 1, others = countOwn(axis) * group;
  for (int64_t bit = 1; bit < shape[axis]; bit *= 2) {
    int64_t &stride = ownBits[axis] & bit ? own : others;
    order.append(2, stride);
    stride *= 2;
  }
  order.append(group, own);
  return order;
}

int64_t LaneLayout::findGroup(Axis axis, int64_t fragments,
                              int64_t elementBytes) const {
  return std::gcd(fragments, ceilDiv(16, countOwn(axis) * elementBytes));
}

bool LaneLayouts::areKnown(const MatrixShape *shape, const Target &target) {
  if (!shape || !shape->lanes)
    return false;
  int64_t perWord = shape->operand == "f16" ? 2 : 4;
  return std::min(shape->m, shape->n) * shape->k >=
             perWord * target.subgroupSize &&
         shape->m * shape->n >= target.subgroupSize;
}

bool LaneLayouts::suitAttention(const Target &target) {
  const MatrixShape *shape = target.findMatrixShape("f16", "f32");
  return Attention::suits(target) && areKnown(shape, target) &&
         target.has(feature::kSubgroupShuffle) &&
         shape->lanes->lhs == shape->lanes->accumulator;
}

LaneLayouts::LaneLayouts(const MatrixShape &shape, const Target &target)
    : shape(shape),
      lhs(shape.lanes->lhs, shape.m, shape.k, target.subgroupSize),
      rhs(shape.lanes->rhs, shape.k, shape.n, target.subgroupSize),
      sums(shape.lanes->accumulator, shape.m, shape.n, target.subgroupSize) {}

std::optional<MatrixLanes> MatrixLanes::of(const Contraction &contraction,
                                           MatrixTilesAttr schedule,
                                           const Target &target) {
  const MatrixShape *shape = contraction.findMatrixShape(target);
  if ((!schedule.getDirect() && !schedule.getInRegisters()) ||
      !areKnown(shape, target))
    return std::nullopt;
  constexpr auto kColumns = LaneLayout::kColumns;
  MatrixLanes lanes{{*shape, target}};
  ArrayRef<int64_t> fragments = schedule.getFragments();
  // Results are taken to be as wide as operands.
  int64_t bytes = getByteWidth(contraction.element);
  if (schedule.getDirect() && schedule.getInRegisters()) {
    lanes.columnGroup = lanes.sums.findGroup(kColumns, fragments[1], bytes);
    lanes.columnOrder = lanes.sums.gather(kColumns, lanes.columnGroup);
  }
  if (schedule.getDirectLhs()) {
    lanes.depthGroup = lanes.lhs.findGroup(kColumns, fragments[2], bytes);
    lanes.depthOrder = lanes.lhs.gather(kColumns, lanes.depthGroup);
  }
  return lanes;
}

} // namespace weft
