// The operators of `tensor`.

#include "LinalgToWeft/Space.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace weft::conversion {

/// Of an operator's result, given the extents that its type leaves open.
static Shape getShape(Lowering &b, RankedTensorType type, ValueRange open) {
  return getExtents(b, getMixedValues(type.getShape(), open, b));
}

static Value lowerEmpty(Lowering &b, tensor::EmptyOp op) {
  Type element = convertElementType(op.getType().getElementType());
  return b.broadcast(b.number(0, element), getExtents(b, op.getMixedSizes()));
}

static Value lowerSplat(Lowering &b, tensor::SplatOp op) {
  return b.broadcast(b.get(op.getInput()),
                     getShape(b, op.getType(), op.getDynamicSizes()));
}

static Value lowerFromElements(Lowering &b, tensor::FromElementsOp op) {
  Tensors elements = b.get(op.getElements());
  for (Value &element : elements)
    element = b.reshape(element, 1);
  if (elements.empty())
    return b.refuse("it needs an element");
  Value all = elements.size() == 1 ? elements[0]
                                   : b.make<ConcatOp>(ValueRange(elements), 0);
  return b.reshape(all, op.getType().getShape());
}

/// Runs a region at each index of `shape`.
static Value generate(Lowering &b, Region &region, const Shape &shape) {
  checkScalars(b, region.front());
  Space space(b, shape);
  Tensors indices;
  for (int64_t loop : space.getLoops())
    indices.push_back(b.cast(space.index(loop), b.getI64Type()));
  return b.convert(region.front(), indices)[0];
}

static Value lowerGenerate(Lowering &b, tensor::GenerateOp op) {
  Shape shape = getShape(b, op.getType(), op.getDynamicExtents());
  return b.broadcast(generate(b, op.getBody(), shape), shape);
}

static Value lowerCast(Lowering &b, tensor::CastOp op) {
  Value x = b.get(op.getSource());
  Shape shape = shapeOf(x);
  if (auto type = dyn_cast<RankedTensorType>(op.getType()))
    for (auto [extent, fixed] : llvm::zip(shape, type.getShape()))
      if (ShapedType::isStatic(fixed))
        b.require({std::exchange(extent, fixed), fixed, /*isEquality=*/true},
                  "expects the extents that it casts to");
  return b.slice(x, List(shape.size(), 0), shape, List(shape.size(), 1));
}

static Value lowerCollapse(Lowering &b, Source<tensor::CollapseShapeOp> op,
                           Type) {
  Shape shape;
  for (auto group : op.getReassociation().getAsRange<ArrayAttr>()) {
    Extent &extent = shape.emplace_back(1);
    for (auto axis : group.getAsRange<IntegerAttr>())
      extent *= extentOf(op.getSrc(), axis.getInt());
  }
  return b.reshape(op.getSrc(), shape);
}

static Value lowerExpand(Lowering &b, tensor::ExpandShapeOp op) {
  return b.reshape(b.get(op.getSrc()), getExtents(b, op.getMixedOutputShape()));
}

static Value lowerReshape(Lowering &b, tensor::ReshapeOp op) {
  SmallVector<OpFoldResult> sizes;
  DenseIntElementsAttr constant;
  if (auto list = op.getShape().getDefiningOp<tensor::FromElementsOp>())
    llvm::append_range(sizes, list.getElements());
  else if (matchPattern(op.getShape(), m_Constant(&constant)))
    llvm::append_range(sizes, constant.getValues<Attribute>());
  else if (op.getType().hasStaticShape())
    sizes = getAsIndexOpFoldResult(b.getContext(), op.getType().getShape());
  else
    return b.refuse("it needs a constant shape, or a tensor.from_elements");
  return b.reshape(b.get(op.getSource()), getExtents(b, sizes));
}

static Value lowerConcat(Lowering &b, Source<tensor::ConcatOp> op, Type) {
  return b.make<ConcatOp>(op.getInputs(), static_cast<int64_t>(op.getDim()));
}

/// A negative amount crops.
static Value lowerPad(Lowering &b, tensor::PadOp op) {
  Value x = b.get(op.getSource());
  Shape before = getExtents(b, op.getMixedLowPad()), start;
  Shape after = getExtents(b, op.getMixedHighPad()), size = shapeOf(x), shape;
  if (b.getRefusal())
    return {};
  for (auto [low, high, extent] : llvm::zip_equal(before, after, size)) {
    shape.push_back(low + extent + high);
    start.push_back(-low.min(0));
    extent += low.min(0) + high.min(0);
    low = low.max(0);
    high = high.max(0);
  }
  return b.pad(b.slice(x, start, size, List(size.size(), 1)), before, after,
               generate(b, op.getRegion(), shape));
}

/// An i32.
static Value getIndex(Lowering &b, OpFoldResult index) {
  std::optional<Extent> known = matchExtent(b, index);
  if (!known && !isa<Value>(index))
    b.refuse("it needs offsets and strides below 2^31");
  return known || b.getRefusal() ? b.extent(known.value_or(0))
                                 : b.widen(b.get(cast<Value>(index)));
}

/// A slice's type may leave out axes of extent 1.
static Shape dropAxes(Shape shape, const llvm::SmallBitVector &dropped) {
  for (int axis = dropped.find_last(); axis >= 0;
       axis = dropped.find_prev(axis))
    shape.erase(shape.begin() + axis);
  return shape;
}

static Value lowerExtractSlice(Lowering &b, tensor::ExtractSliceOp op) {
  Value x = b.get(op.getSource());
  Shape shape = getExtents(b, op.getMixedSizes()), start;
  List steps;
  for (auto [axis, offset, stride] :
       llvm::enumerate(op.getMixedOffsets(), op.getMixedStrides())) {
    std::optional<Extent> first = matchExtent(b, offset);
    int64_t step = getConstantIntValue(stride).value_or(0);
    bool isKnown = first && step != 0 && llvm::isInt<32>(step);
    start.push_back(isKnown ? *first : 0);
    steps.push_back(isKnown ? step : 1);
    if (isKnown)
      continue;
    Value ahead = b.make<MulOp>(b.range(shape[axis]), getIndex(b, stride));
    x = b.make<GatherOp>(x, b.make<AddOp>(ahead, getIndex(b, offset)),
                         static_cast<int64_t>(axis));
  }
  return b.reshape(b.slice(x, start, shape, steps),
                   dropAxes(shape, op.getDroppedDims()));
}

/// At any offsets and strides. `part` has the rank of `whole`.
static Value insert(Lowering &b, Value part, Value whole,
                    ArrayRef<OpFoldResult> offsets,
                    ArrayRef<OpFoldResult> strides) {
  Shape shape = shapeOf(whole), size = shapeOf(part);
  if (b.getRefusal() || llvm::is_contained(size, 0))
    return whole;
  Value inside = b.number(1, b.getI1Type());
  for (auto [axis, offset, stride] : llvm::enumerate(offsets, strides)) {
    if (size[axis] == shape[axis] && isOneInteger(stride))
      continue;
    Value step = getIndex(b, stride), zero = b.like(step, 0);
    Value ahead = b.make<SubOp>(b.range(shape[axis]), getIndex(b, offset));
    Value index = b.make<DivOp>(ahead, step);
    part = b.make<GatherOp>(part, index, static_cast<int64_t>(axis));
    Shape along(shape.size() - axis, 1);
    along[0] = shape[axis];
    for (Value holds :
         {b.make<CompareOp>(b.make<MulOp>(index, step), ahead,
                            Predicate::Equal),
          b.make<CompareOp>(index, zero, Predicate::GreaterEqual),
          b.make<CompareOp>(index, b.extent(size[axis]), Predicate::Less)})
      inside = b.make<BitwiseAndOp>(inside, b.reshape(holds, along));
  }
  return b.make<WhereOp>(inside, part, whole);
}

static Value lowerInsertSlice(Lowering &b, tensor::InsertSliceOp op) {
  Shape size = getExtents(b, op.getMixedSizes()), before, after;
  Value part = b.reshape(b.get(op.getSource()), size);
  Value whole = b.get(op.getDest());
  for (auto [offset, stride, own, extent] : llvm::zip(
           op.getMixedOffsets(), op.getMixedStrides(), size, shapeOf(whole)))
    if (auto first = matchExtent(b, offset), step = matchExtent(b, stride);
        first && step)
      b.require({extent, *first + (own - 1) * *step + 1},
                "the inserted slice must lie inside its tensor");
  for (auto [offset, stride, own, extent] : llvm::zip(
           op.getMixedOffsets(), op.getMixedStrides(), size, shapeOf(whole))) {
    std::optional<Extent> first = matchExtent(b, offset);
    if (!first || !isOneInteger(stride))
      return insert(b, part, whole, op.getMixedOffsets(), op.getMixedStrides());
    before.push_back(*first);
    after.push_back(extent - own - *first);
  }
  return b.pad(part, before, after, whole);
}

static Value lowerInsert(Lowering &b, tensor::InsertOp op) {
  size_t rank = op.getIndices().size();
  return insert(b, b.reshape(b.get(op.getScalar()), List(rank, 1)),
                b.get(op.getDest()), getAsOpFoldResult(op.getIndices()),
                SmallVector<OpFoldResult>(rank, b.getIndexAttr(1)));
}

static Value lowerExtract(Lowering &b, tensor::ExtractOp op) {
  Value x = b.get(op.getTensor());
  // Front ends assert beside a lookup that its indices are in range.
  bool isChecked = isa<linalg::LinalgOp>(op->getParentOp()) &&
                   !op->getBlock()->getOps<cf::AssertOp>().empty();
  SmallVector<Coordinate> at;
  for (auto [index, extent] : llvm::zip(op.getIndices(), shapeOf(x))) {
    Coordinate &own = at.emplace_back(matchLinear(b, index));
    if (!own.linear)
      own.tensor = b.widen(isChecked ? b.checkIndices(b.get(index), extent)
                                     : b.get(index));
  }
  std::optional<Space> point;
  Space &space = b.space ? *b.space : point.emplace(b, Shape());
  return space.spread(space.read(x, at));
}

void addTensorRules(Rules &rules) {
  rules.lazyOperators.insert(tensor::EmptyOp::getOperationName());
  rules.lazyOperators.insert(tensor::FromElementsOp::getOperationName());
  rules.add(lowerCast);
  rules.add<tensor::CollapseShapeOp>(lowerCollapse);
  rules.add<tensor::ConcatOp>(lowerConcat);
  rules.add(lowerEmpty);
  rules.add(lowerExpand);
  rules.add(lowerExtract);
  rules.add(lowerExtractSlice);
  rules.add(lowerFromElements);
  rules.add(lowerGenerate);
  rules.add(lowerInsert);
  rules.add(lowerInsertSlice);
  rules.add(lowerPad);
  rules.add(lowerReshape);
  rules.add(lowerSplat);
}

} // namespace weft::conversion
