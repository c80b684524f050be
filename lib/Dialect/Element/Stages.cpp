// Reductions and scans in several stages, each of which fills the device.

#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"

using namespace mlir;

namespace weft {

Type getAccumulatorType(Type elementType) {
  return elementType.isUnsignedInteger(32) ? elementType
                                           : getValueType(elementType);
}

/// A view of `tensor` with its other axes first, and then `axes` as one.
static ComputeOp flatten(ElementBuilder &b, Value tensor,
                         ArrayRef<int64_t> axes) {
  Shape from = shapeOf(tensor), shape;
  Extent count = 1;
  for (auto [axis, extent] : llvm::enumerate(from)) {
    if (llvm::is_contained(axes, axis))
      count *= extent;
    else
      shape.push_back(extent);
  }
  shape.push_back(count);
  Type element = getTensorType(tensor).getElementType();
  return b.compute(getTensorType(shape, element), [&](Coords at) {
    SmallVector<Coord> source;
    const Coord *kept = at.begin();
    Extent stride = count;
    for (auto [axis, extent] : llvm::enumerate(from)) {
      if (!llvm::is_contained(axes, axis)) {
        source.push_back(*kept++);
        continue;
      }
      bool outermost = stride == count && extent != 1;
      stride = stride.floorDiv(extent);
      Coord digit = at.back().floorDiv(b.coord(stride));
      source.push_back(outermost ? digit : digit % b.coord(extent));
    }
    return b.read(tensor, source);
  });
}

ComputeOp
ElementBuilder::reduceChunks(Combiner combiner, Type elementType, Value tensor,
                             const Chunking &chunking,
                             function_ref<Scalar(Scalar, Coord)> term) {
  ComputeOp flat = flatten(*this, tensor, chunking.axes);
  Shape shape = shapeOf(flat.getType());
  size_t rank = shape.size();
  Extent count = shape.back();
  shape.back() = count.ceilDiv(chunking.length);
  // A constant length is the quicker one, unless most of it would be padding.
  Extent length = count.getTypical() < chunking.length
                      ? count.min(chunking.length)
                      : chunking.length;
  bool isWhole = shape.back() * length == count;
  if (chunking.variants > 0)
    shape.push_back(chunking.variants);
  Type held = getAccumulatorType(flat.getType().getElementType());
  return compute(getTensorType(shape, elementType), [&](Coords at) {
    return fold(combiner, elementType, length, [&](Coords k) {
      SmallVector<Coord> source(at.take_front(rank));
      source.back() = source.back() * chunking.length + k[0];
      Scalar element =
          isWhole ? read(flat, source)
                  : readOr(flat, source, constant(chunking.padding, held));
      return term(element, chunking.variants > 0 ? at.back() : coord(0));
    });
  });
}

// An element is the sum of the earlier blocks, which a scan of the blocks' sums
// gives, and of its own block up to itself.
/// The axis is at most `longest`. Its own bounds may be looser, and need not
/// shrink from one level to the next.
static ComputeOp scanBlocks(ElementBuilder &b, Value tensor, int64_t axis,
                            Type elementType, int64_t longest) {
  constexpr int64_t kBlock = 16;
  RankedTensorType type = getTensorType(tensor);
  Type sumType = getAccumulatorType(elementType);
  Extent extent = extentOf(tensor, axis);
  longest = std::min(longest, extent.getBounds().max);
  auto moveTo = [&](Coords at, Coord along) {
    SmallVector<Coord> moved(at);
    moved[axis] = along;
    return moved;
  };

  Value earlier;
  if (longest > kBlock) {
    // Nothing reads the last block's sum. It is there if it may be the only
    // one, since only a count may make an extent 0.
    bool hasLast = !extent.isAtLeast(kBlock + 1);
    Shape shape = shapeOf(type);
    shape[axis] = (extent - 1).floorDiv(kBlock) + (hasLast ? 1 : 0);
    Value sums = b.compute(getTensorType(shape, sumType), [&](Coords at) {
      return b.fold(Combiner::Add, sumType, kBlock, [&](Coords k) {
        return b.read(tensor, moveTo(at, at[axis] * kBlock + k[0]),
                      hasLast ? Outside::Clamp : Outside::Never);
      });
    });
    earlier = scanBlocks(b, sums, axis, sumType, (longest - 1) / kBlock + 1);
  }
  return b.compute(type.clone(elementType), [&](Coords at) {
    Coord block = earlier ? at[axis].floorDiv(kBlock) : b.coord(0);
    Scalar own = b.position(at[axis] % kBlock),
           zero = b.constant(-0.0, sumType);
    Scalar sum =
        earlier ? b.readOr(earlier, moveTo(at, block - 1), zero) : zero;
    for (int64_t k : llvm::seq(std::min(kBlock, longest))) {
      Scalar term =
          b.read(tensor, moveTo(at, block * kBlock + k), Outside::Clamp);
      sum = k == 0 ? sum + term : (own < b.word(k)).select(sum, sum + term);
    }
    return sum.wrap(elementType);
  });
}

ComputeOp ElementBuilder::scan(Value tensor, int64_t axis, Type elementType) {
  return scanBlocks(*this, tensor, axis, elementType, INT64_MAX);
}

} // namespace weft
