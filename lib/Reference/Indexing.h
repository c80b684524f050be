// Ways to find elements in row-major tensors.

#ifndef WEFT_LIB_REFERENCE_INDEXING_H
#define WEFT_LIB_REFERENCE_INDEXING_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <cassert>
#include <functional>
#include <numeric>

namespace weft::reference {

using Shape = llvm::ArrayRef<int64_t>;
using Index = llvm::SmallVector<int64_t, 6>;

inline int64_t countElements(Shape shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1},
                     std::multiplies<>());
}

inline Index getStrides(Shape shape) {
  Index strides;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    strides.push_back(countElements(shape.drop_front(axis + 1)));
  return strides;
}

/// Visits a shape's indices in row-major order, and gives for each the position
/// `start + dot(index, strides)` in some tensor. It starts over after the last.
class Walk {
public:
  Walk(Shape shape, Shape strides, int64_t start = 0)
      : shape(shape), strides(strides), index(shape.size()), position(start) {}

  /// Positions in a tensor of shape `from`, broadcast to `to` as NumPy does.
  static Walk broadcast(Shape from, Shape to) {
    Index strides(to.size() - from.size());
    for (auto [extent, stride] : llvm::zip_equal(from, getStrides(from)))
      strides.push_back(extent == 1 ? 0 : stride);
    return {to, strides};
  }

  Shape getIndex() const { return index; }

  /// Gives the current position, then moves on.
  int64_t next() {
    int64_t current = position;
    for (size_t axis = shape.size(); axis-- > 0;) {
      position += strides[axis];
      if (++index[axis] < shape[axis])
        break;
      position -= shape[axis] * strides[axis];
      index[axis] = 0;
    }
    return current;
  }

private:
  Index shape, strides, index;
  int64_t position;
};

/// A shape seen as three axes: all before one axis, that axis, and all after.
struct AroundAxis {
  AroundAxis(Shape shape, int64_t axis)
      : outer(countElements(shape.take_front(axis))), extent(shape[axis]),
        inner(countElements(shape.drop_front(axis + 1))) {}

  int64_t at(int64_t before, int64_t along, int64_t after) const {
    return (before * extent + along) * inner + after;
  }

  int64_t outer, extent, inner;
};

/// The shape of a batch of images, channels last.
struct Images {
  /// Sees `[H, W]` and `[H, W, C]` as `[N, H, W, C]`.
  explicit Images(Shape shape)
      : count(shape.size() == 4 ? shape[0] : 1),
        height(shape[shape.size() == 4 ? 1 : 0]),
        width(shape[shape.size() == 4 ? 2 : 1]),
        channels(shape.size() > 2 ? shape.back() : 1) {}

  int64_t at(int64_t n, int64_t y, int64_t x, int64_t c) const {
    return ((n * height + y) * width + x) * channels + c;
  }
  bool contains(int64_t y, int64_t x) const {
    return y >= 0 && y < height && x >= 0 && x < width;
  }
  /// Calls `visit(n, y, x, c)` for every element.
  template <typename Visit>
  void forEach(Visit visit) const {
    for (int64_t n = 0; n < count; ++n)
      for (int64_t y = 0; y < height; ++y)
        for (int64_t x = 0; x < width; ++x)
          for (int64_t c = 0; c < channels; ++c)
            visit(n, y, x, c);
  }

  int64_t count, height, width, channels;
};

} // namespace weft::reference

#endif // WEFT_LIB_REFERENCE_INDEXING_H
