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
         llvm::zip_equal(at, getStart(), getStep()))
      source.push_back(coordinate * step + start);
    return b.read(getInput(), source);
  });
}

Value BroadcastOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) { return b.readBroadcast(getInput(), at); });
}

Value PadOp::buildElements(ElementBuilder &b) {
  return b.compute([&](Coords at) {
    if (getInput().getType().getNumElements() == 0)
      return b.constant(getBorderValue(), getType().getElementType());
    SmallVector<Coord> source;
    for (auto [coordinate, before] : llvm::zip_equal(at, getBefore()))
      source.push_back(coordinate - before);
    return b.read(getInput(), source, getBorder(), getBorderValue());
  });
}

/// Joins two at a time, so that fusion can split the work where a kernel would
/// need too many buffers.
static Value join(ElementBuilder &b, ArrayRef<Value> parts, int64_t axis) {
  if (parts.size() == 1)
    return parts[0];
  Value first = join(b, parts.take_front(parts.size() / 2), axis);
  Value second = join(b, parts.drop_front(parts.size() / 2), axis);
  RankedTensorType type = getTensorType(first);
  SmallVector<int64_t> shape(type.getShape());
  shape[axis] += getTensorType(second).getDimSize(axis);
  return b.compute(type.clone(shape), [&](Coords at) {
    SmallVector<Coord> shifted(at);
    shifted[axis] = at[axis] - type.getDimSize(axis);
    return b.readOr(first, at, b.read(second, shifted, Border::Constant));
  });
}

Value ConcatOp::buildElements(ElementBuilder &b) {
  auto parts = llvm::filter_to_vector(getInputs(), [](Value part) {
    return getTensorType(part).getNumElements() > 0;
  });
  if (parts.size() == 1)
    return b.reshape(parts[0], getType());
  return join(b, parts, getAxis());
}

Value GatherOp::buildElements(ElementBuilder &b) {
  size_t axis = getAxis(), rank = getIndices().getType().getRank();
  auto extent = static_cast<double>(getInput().getType().getDimSize(axis));
  return b.compute([&](Coords at) {
    Scalar index = b.read(getIndices(), at.slice(axis, rank));
    index = (index < 0).select(index + extent, index).clamp(0, extent - 1);
    SmallVector<Coord> source(at.take_front(axis));
    source.push_back(b.coord(index));
    llvm::append_range(source, at.drop_front(axis + rank));
    return b.read(getInput(), source, Outside::Clamp);
  });
}

} // namespace weft
