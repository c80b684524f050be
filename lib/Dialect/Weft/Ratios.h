// How the pixels of two images of different sizes correspond. The shape rules
// and the element code must agree on this.

#ifndef WEFT_DIALECT_WEFT_RATIOS_H
#define WEFT_DIALECT_WEFT_RATIOS_H

#include "weft/Dialect/Operators.h"

namespace weft {

/// `from` pixels of the input make `to` pixels of the result.
struct Ratio {
  Extent from, to;
};

/// The reduced ratio of a resize along its rows (axis 0) or columns (axis 1).
Ratio getRatio(ResizeOp::Adaptor op, int axis);

/// No number in the exact positions of so many `pixels` is greater than this.
inline Extent getPositionLimit(const Ratio &ratio, const Extent &pixels) {
  return (pixels + 1) * ratio.from * 2 + ratio.to * 4;
}

/// How many pixels along an axis share a sample of chroma: 1 or 2.
Extent getChromaStep(const Extent &luma, const Extent &chroma);

} // namespace weft

#endif // WEFT_DIALECT_WEFT_RATIOS_H
