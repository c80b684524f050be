#ifndef WEFT_SUPPORT_SIZES_H
#define WEFT_SUPPORT_SIZES_H

#include "weft/Support/Index.h"

#include "mlir/IR/BuiltinTypes.h"

namespace weft {

using Sizes = llvm::SmallVector<int64_t, 6>;

inline int64_t ceilDiv(int64_t a, int64_t b) {
  return llvm::divideCeilSigned(a, b);
}
inline int64_t product(llvm::ArrayRef<int64_t> extents) {
  return mlir::ShapedType::getNumElements(extents);
}

inline Point add(llvm::ArrayRef<Index> point, llvm::ArrayRef<Index> shift) {
  Point sum(point);
  for (auto [coordinate, distance] : llvm::zip_equal(sum, shift))
    coordinate = coordinate + distance;
  return sum;
}

} // namespace weft

#endif // WEFT_SUPPORT_SIZES_H
