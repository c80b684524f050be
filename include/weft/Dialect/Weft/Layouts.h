// Moving between orders of named axes.

#ifndef WEFT_DIALECT_WEFT_LAYOUTS_H
#define WEFT_DIALECT_WEFT_LAYOUTS_H

#include "weft/Dialect/Weft/Attributes.h"
#include "weft/Support/Extent.h"

namespace weft {

/// Internal. On a `conv2d` whose filter has been padded, how many of the taps
/// and channels of a row, taken as one list, exist. The others read zeros: a
/// weight of zero would turn an infinite pixel into NaN.
inline constexpr llvm::StringLiteral kRowTermsAttribute = "weft.row_terms";

inline int64_t getRank(Layout layout) {
  return std::ssize(stringifyEnum(layout));
}

/// The axes of `from` in the order of `to`. Those that `to` lacks come last.
llvm::SmallVector<int64_t> getPermutation(Layout from, Layout to);

/// The extents of the axes of `to`. One that `from` lacks has extent 1.
Shape convertShape(ShapeRef shape, Layout from, Layout to);

/// The layout that a convolution's filter has unless it names another.
Layout getDefaultFilterLayout(mlir::Operation *convolution);

/// False for a convolution or pooling that names another layout than its own.
bool hasDefaultLayouts(mlir::Operation *op);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_LAYOUTS_H
