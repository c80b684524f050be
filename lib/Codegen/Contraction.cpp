#include "Contraction.h"
#include "weft/Fusion/Access.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace weft::codegen {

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

std::optional<Contraction> Contraction::match(const Portion &portion) {
  Contraction found;
  found.root = portion.kernel.getRoot();
  auto folds = llvm::to_vector(found.root.getOps<FoldOp>());
  if (folds.size() != 1 || folds[0].getNumResults() != 1)
    return std::nullopt;
  FoldOp fold = found.fold = folds[0];
  Operation *product = fold.getTerm().getDefiningOp();
  if (!isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product) ||
      !fold.isSum() || fold.getTerm().getType().isInteger(64))
    return std::nullopt;

  found.lhs = product->getOperand(0);
  found.rhs = product->getOperand(1);
  if (getElementType(found.lhs) == getElementType(found.rhs))
    found.element = getElementType(found.lhs);
  llvm::SmallBitVector left = getAxesUsed(found.lhs, found.root.getBody());
  llvm::SmallBitVector right = getAxesUsed(found.rhs, found.root.getBody());
  for (auto [axis, extent] : llvm::enumerate(portion.extents)) {
    AxisGroup &group = !right[axis] ? found.rows
                       : left[axis] ? found.batches
                                    : found.columns;
    group.add(axis, extent);
  }
  for (auto [axis, extent] : llvm::enumerate(fold.getExtents()))
    found.depth.add(axis, extent);

  // Results are written along the columns, so those must be innermost.
  if (found.columns.size == 1 ||
      ShapedType::getNumElements(
          found.root.getShape().drop_front(found.columns.axes.back() + 1)) != 1)
    return std::nullopt;
  found.lhsAlongDepth = runsAlongDepth(found.lhs, found.rows, found.root);
  found.rhsAlongDepth = found.getWeights() ||
                        runsAlongDepth(found.rhs, found.columns, found.root);
  found.slides = findSlides(found);
  // The weights are packed in the order of the whole kernel's taps.
  if (portion.isStage && !found.slides.empty())
    if (auto whole = match(portion.kernel); !whole || whole->slides.empty())
      found.slides.clear();
  return found;
}

int64_t Contraction::countTaps() const {
  return product(ArrayRef(depth.extents).take_front(slides.size()));
}

Point Contraction::getPoint(const Index &batch, const Index &row,
                            const Index &column) const {
  Point point(root.getShape().size());
  batches.scatter(batch, point);
  rows.scatter(row, point);
  columns.scatter(column, point);
  return point;
}

ReadOp Contraction::getWeights() const {
  auto read = rhs.getDefiningOp<ReadOp>();
  if (!read || read->getParentOp() != fold ||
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

} // namespace weft::codegen
