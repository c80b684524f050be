#ifndef WEFT_DIALECT_WEFT_RANGES_H
#define WEFT_DIALECT_WEFT_RANGES_H

#include "weft/Dialect/Operators.h"

namespace weft {

/// What the elements of a `range` lie in, at every size.
inline Bounds getBounds(RangeOp op) {
  Extent first = op.getStartAttr().getExtents().front();
  Extent last = first + (extentOf(op, 0) - 1).max(0) * op.getStep();
  return {std::min(first.getBounds().min, last.getBounds().min),
          std::max(first.getBounds().max, last.getBounds().max)};
}

} // namespace weft

#endif // WEFT_DIALECT_WEFT_RANGES_H
