#include "weft/Analysis/Contraction.h"
#include "weft/Analysis/Access.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace weft {

void AxisGroup::add(size_t axis, int64_t extent) {
  if (extent == 1)
    return;
  axes.push_back(axis);
  extents.push_back(extent);
  size *= extent;
}

void AxisGroup::scatter(const Index &index, Point &point) const {
  for (auto [axis, digit] : llvm::zip_equal(axes, delinearize(index, extents)))
    point[axis] = digit;
}

Index AxisGroup::gather(ArrayRef<Index> point) const {
  return linearize(
      llvm::map_to_vector(axes, [&](size_t axis) { return point[axis]; }),
      extents);
}

static Type getElementType(Value operand) {
  auto read = operand.getDefiningOp<ReadOp>();
  return read ? read.getTensor().getType().getElementType() : Type();
}

static bool runsAlongDepth(Value operand, const AxisGroup &across,
                           ComputeOp root) {
  auto read = operand.getDefiningOp<ReadOp>();
  return !read || across.size == 1 ||
         measureStride(read, root.getBody()->getArgument(across.axes.back())) !=
             1;
}

std::optional<Contraction> Contraction::match(const Domain &domain) {
  Contraction found;
  found.root = domain.kernel.getRoot();
  auto reductions = llvm::to_vector(found.root.getOps<ReductionOp>());
  if (reductions.size() != 1 || reductions[0].getNumResults() != 1)
    return std::nullopt;
  ReductionOp reduction = found.reduction = reductions[0];
  Operation *product = reduction.getTerm().getDefiningOp();
  if (!isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product) ||
      !reduction.isSum() || reduction.getTerm().getType().isInteger(64))
    return std::nullopt;

  found.lhs = product->getOperand(0);
  found.rhs = product->getOperand(1);
  if (getElementType(found.lhs) == getElementType(found.rhs))
    found.element = getElementType(found.lhs);
  llvm::SmallBitVector left = getAxesUsed(found.lhs, found.root.getBody());
  llvm::SmallBitVector right = getAxesUsed(found.rhs, found.root.getBody());
  for (auto [axis, extent] : llvm::enumerate(domain.extents)) {
    AxisGroup &group = !right[axis] ? found.m
                       : left[axis] ? found.batch
                                    : found.n;
    group.add(axis, extent);
  }
  for (auto [axis, extent] : llvm::enumerate(reduction.getExtents()))
    found.k.add(axis, extent);

  // Results are written along the columns, so those must be innermost.
  if (found.n.size == 1 ||
      ShapedType::getNumElements(
          found.root.getShape().drop_front(found.n.axes.back() + 1)) != 1)
    return std::nullopt;
  found.lhsAlongDepth = runsAlongDepth(found.lhs, found.m, found.root);
  found.rhsAlongDepth =
      found.getWeights() || runsAlongDepth(found.rhs, found.n, found.root);
  found.slides = findSlides(found);
  // The weights are packed in the order of the whole kernel's taps.
  if (domain.isStage && !found.slides.empty())
    if (auto whole = match(domain.kernel); !whole || whole->slides.empty())
      found.slides.clear();
  return found;
}

int64_t Contraction::countTaps() const {
  return product(ArrayRef(k.extents).take_front(slides.size()));
}

Point Contraction::getPoint(const Index &item, const Index &row,
                            const Index &column) const {
  Point point(root.getShape().size());
  batch.scatter(item, point);
  m.scatter(row, point);
  n.scatter(column, point);
  return point;
}

ReadOp Contraction::getWeights() const {
  auto read = rhs.getDefiningOp<ReadOp>();
  if (!read || read->getParentOp() != reduction ||
      !isConstantTensor(read.getTensor()) ||
      read.getOutside() != Outside::Never || !isAffine(read))
    return {};
  return read;
}

const MatrixShape *Contraction::findMatrixShape(const Target &target) const {
  if (element && element.isF16())
    return target.findMatrixShape("f16", "f32");
  if (!multipliesBytes() || !target.has(feature::kInt8))
    return nullptr;
  return element.isUnsignedInteger() ? target.findMatrixShape("u8", "u32")
                                     : target.findMatrixShape("i8", "i32");
}

} // namespace weft
