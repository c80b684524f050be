#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"

using namespace mlir;

namespace weft {

/// Multiplies the input under a tap of the output at `at` by `weight`.
using TermFn = function_ref<Scalar(Coords at, Coords tap, Coord channel,
                                   function_ref<Scalar()> weight)>;

template <typename Op>
static Value convolve(ElementBuilder &b, Op op, TermFn term) {
  ArrayRef<int64_t> taps = op.getFilter().getType().getShape().drop_front();
  // The group is an axis of its own, so that each group is a matrix product.
  Shape shape = shapeOf(op.getType());
  int64_t filtersPerGroup = shape.back().getConstant() / op.getGroups();
  shape.back() = op.getGroups();
  shape.push_back(filtersPerGroup);
  RankedTensorType type = getTensorType(shape, op.getType().getElementType());
  Value result = b.compute(type, [&](Coords at) {
    Coord group = at[at.size() - 2];
    Coord filter = group * filtersPerGroup + at.back();
    Scalar sum = b.sum(taps, [&](Coords tap) {
      SmallVector<Coord> weight = {filter};
      llvm::append_range(weight, tap);
      return term(at, tap, group * taps.back() + tap.back(),
                  [&] { return b.read(op.getFilter(), weight); });
    });
    return op.getBias() ? sum + b.read(op.getBias(), filter) : sum;
  });
  return b.reshape(result, op.getType());
}

Value Conv3DOp::buildElements(ElementBuilder &b) {
  return convolve(b, *this,
                  [&](Coords at, Coords tap, Coord channel, auto weight) {
                    SmallVector<Coord> source = {at[0]};
                    for (auto [axis, stride] : llvm::enumerate(getStride()))
                      source.push_back(at[axis + 1] * stride +
                                       tap[axis] * getDilation()[axis] -
                                       getPad()[2 * axis]);
                    source.push_back(channel);
                    Scalar x = b.read(getInput(), source, Border::Constant);
                    return x * weight();
                  });
}

// Canonicalization leaves to this only strides with dilation, and filters that
// may not be finite.
Value ConvTransposeOp::buildElements(ElementBuilder &b) {
  return convolve(
      b, *this, [&](Coords at, Coords tap, Coord channel, auto weight) {
        SmallVector<Coord> source = {at[0]};
        Scalar meets = b.integer(1, b.getI1Type());
        for (auto [axis, stride] : llvm::enumerate(getStride())) {
          Coord start = at[axis + 1] + getPad()[2 * axis] -
                        tap[axis] * getDilation()[axis];
          source.push_back(start.floorDiv(stride));
          Scalar pixel = b.position(source.back());
          Extent last = shapeOf(getInput())[axis + 1] - 1;
          meets = meets & (pixel.max(0).min(b.word(last)) == pixel);
          meets = meets & (b.position(start % stride) == 0);
        }
        source.push_back(channel);
        Scalar x = meets.select(b.read(getInput(), source, Border::Constant),
                                b.real(0));
        return x * meets.select(weight(), b.real(0));
      });
}

} // namespace weft
