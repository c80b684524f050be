#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"

using namespace mlir;

namespace weft {

Value RangeOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    return b.position(at[0] * getStep() +
                      b.coord(getStartAttr().getExtents()[0]));
  });
}

Value ReshapeOp::buildElements(ElementBuilder &b) {
  return b.reshape(getInput(), getType());
}

Value TransposeOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    SmallVector<Coord> source(at);
    for (auto [coordinate, axis] : llvm::zip_equal(at, getPermutation()))
      source[axis] = coordinate;
    return b.read(getInput(), source);
  });
}

Value SliceOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    SmallVector<Coord> source;
    for (auto [coordinate, start, step] :
         llvm::zip_equal(at, getStartAttr().getExtents(), getStep()))
      source.push_back(coordinate * step + b.coord(start));
    return b.read(getInput(), source);
  });
}

Value BroadcastOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) { return b.readBroadcast(getInput(), at); });
}

Value PadOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    if (product(shapeOf(getInput())) == 0)
      return b.constant(getBorderValue(), getType().getElementType());
    SmallVector<Coord> source;
    for (auto [coordinate, before] :
         llvm::zip_equal(at, getBeforeAttr().getExtents()))
      source.push_back(coordinate - b.coord(before));
    return b.read(getInput(), source, getBorder(), getBorderValue());
  });
}

/// Joins two at a time, so that fusion can split the work where a kernel would
/// need too many buffers.
static Value join(ElementBuilder &b, ConcatOp op, ArrayRef<Value> parts) {
  if (parts.size() == 1)
    return parts[0];
  Value first = join(b, op, parts.take_front(parts.size() / 2));
  Value second = join(b, op, parts.drop_front(parts.size() / 2));
  int64_t axis = op.getAxis();
  Shape shape = shapeOf(op.getType());
  shape[axis] = extentOf(first, axis) + extentOf(second, axis);
  return b.compute(
      getTensorType(shape, op.getType().getElementType()), [&](Coords at) {
        SmallVector<Coord> shifted(at);
        shifted[axis] = at[axis] - b.coord(extentOf(first, axis));
        return b.readOr(first, at, b.read(second, shifted, Border::Constant));
      });
}

Value ConcatOp::buildElements(ElementBuilder &b) {
  auto parts = llvm::filter_to_vector(
      getInputs(), [](Value part) { return product(shapeOf(part)) != 0; });
  if (parts.size() == 1)
    return b.reshape(parts[0], getType());
  return join(b, *this, parts);
}

Value GatherOp::buildElements(ElementBuilder &b) {
  size_t axis = getAxis(), rank = getIndices().getType().getRank();
  Extent extent = extentOf(getInput(), getAxis());
  Type held = getAccumulatorType(getIndices().getType().getElementType());
  auto asIndex = [&](const Extent &number) {
    return number.isConstant() ? b.integer(number.getConstant(), held)
                               : b.word(number).wrap(held);
  };
  return b.compute([&](Coords at) {
    Scalar index = b.read(getIndices(), at.slice(axis, rank));
    index = (index < 0).select(index + asIndex(extent), index);
    index = index.max(0).min(asIndex(extent - 1));
    SmallVector<Coord> source(at.take_front(axis));
    source.push_back(b.coord(index));
    llvm::append_range(source, at.drop_front(axis + rank));
    return b.read(getInput(), source, Outside::Clamp);
  });
}

} // namespace weft
