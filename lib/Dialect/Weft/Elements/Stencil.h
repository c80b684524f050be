// What the operators on neighbourhoods of pixels share.

#ifndef WEFT_DIALECT_WEFT_ELEMENTS_STENCIL_H
#define WEFT_DIALECT_WEFT_ELEMENTS_STENCIL_H

#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"

namespace weft {

/// Up to here taps are spelled out, which lets neighbouring pixels share them
/// and stencils fuse. More of them make a loop.
inline constexpr int64_t kMaxUnrolledTaps = 49;

/// A pixel of no weight is not part of a sum, even if it is infinite.
inline Scalar weigh(Scalar pixel, Scalar weight) {
  return (pixel.isFloat() ? (weight == 0).select(weight, pixel) : pixel) *
         weight;
}

/// A box around each pixel of an image with a border.
struct Stencil {
  template <typename Op>
  static Stencil of(Op op) {
    return {op.getSrc(), op.getSize()[0], op.getSize()[1], op.getBorder(),
            op.getBorderValue()};
  }

  /// The first of two passes, along the rows.
  Stencil getRow() const { return {image, 1, width, border, borderValue}; }
  /// The second, over what the first made of the image and of the border.
  Stencil getColumn(mlir::Value rows, Literal rowOfBorder) const {
    return {rows, height, 1, border, rowOfBorder};
  }

  int64_t countTaps() const { return height * width; }

  /// The pixel at a row and a column of the box around `at`.
  Scalar read(ElementBuilder &b, Coords at, Coord row, Coord column) const {
    int64_t axis = getRowAxis(std::ssize(at));
    llvm::SmallVector<Coord> source(at);
    source[axis] = at[axis] + row - height / 2;
    source[axis + 1] = at[axis + 1] + column - width / 2;
    return b.read(image, source, border, borderValue);
  }
  /// Taps are numbered row by row.
  Scalar read(ElementBuilder &b, Coords at, int64_t tap) const {
    return read(b, at, b.coord(tap / width), b.coord(tap % width));
  }

  mlir::Value image;
  int64_t height, width;
  Border border;
  Literal borderValue;
};

} // namespace weft

#endif // WEFT_DIALECT_WEFT_ELEMENTS_STENCIL_H
