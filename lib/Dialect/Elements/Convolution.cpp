#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"

using namespace mlir;

namespace weft {

/// `pixel` reads the input under a tap of the output at `at`.
template <typename Op>
static Value
convolve(ElementBuilder &b, Op op,
         function_ref<Scalar(Coords at, Coords tap, Coord channel)> pixel) {
  ArrayRef<int64_t> taps = op.getFilter().getType().getShape().drop_front();
  // The group is an axis of its own, so that each group is a matrix product.
  SmallVector<int64_t> shape(op.getType().getShape());
  int64_t filtersPerGroup = shape.back() / op.getGroups();
  shape.back() = op.getGroups();
  shape.push_back(filtersPerGroup);
  Value result = b.compute(op.getType().clone(shape), [&](Coords at) {
    Coord group = at[at.size() - 2];
    Coord filter = group * filtersPerGroup + at.back();
    Scalar sum = b.sum(taps, [&](Coords tap) {
      SmallVector<Coord> weight = {filter};
      llvm::append_range(weight, tap);
      Scalar x = pixel(at, tap, group * taps.back() + tap.back());
      return x * b.read(op.getFilter(), weight);
    });
    return op.getBias() ? sum + b.read(op.getBias(), filter) : sum;
  });
  return b.reshape(result, op.getType());
}

Value Conv3DOp::buildElements(ElementBuilder &b) {
  return convolve(b, *this, [&](Coords at, Coords tap, Coord channel) {
    SmallVector<Coord> source = {at[0]};
    for (auto [axis, stride] : llvm::enumerate(getStride()))
      source.push_back(at[axis + 1] * stride + tap[axis] * getDilation()[axis] -
                       getPad()[2 * axis]);
    source.push_back(channel);
    return b.read(getInput(), source, Border::Constant);
  });
}

// Canonicalization leaves only strides with dilation to this.
Value ConvTransposeOp::buildElements(ElementBuilder &b) {
  return convolve(b, *this, [&](Coords at, Coords tap, Coord channel) {
    SmallVector<Coord> source = {at[0]};
    Coord missed = b.coord(0);
    for (auto [axis, stride] : llvm::enumerate(getStride())) {
      Coord start =
          at[axis + 1] + getPad()[2 * axis] - tap[axis] * getDilation()[axis];
      source.push_back(start.floorDiv(stride));
      missed = missed + start % stride;
    }
    source.push_back(channel);
    Scalar x = b.read(getInput(), source, Border::Constant);
    return (b.position(missed) == 0).select(x, b.real(0));
  });
}

} // namespace weft
