#include "weft/Dialect/Weft/Layouts.h"
#include "weft/Dialect/Operators.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft {

SmallVector<int64_t> getPermutation(Layout from, Layout to) {
  auto locate = [&](int64_t axis) {
    return stringifyEnum(to).find(stringifyEnum(from)[axis]);
  };
  auto axes = llvm::to_vector(llvm::seq(getRank(from)));
  llvm::sort(axes, [&](int64_t a, int64_t b) { return locate(a) < locate(b); });
  return axes;
}

Shape convertShape(ShapeRef shape, Layout from, Layout to) {
  Shape converted;
  for (char letter : stringifyEnum(to)) {
    size_t axis = stringifyEnum(from).find(letter);
    converted.push_back(axis == StringRef::npos ? 1 : shape[axis]);
  }
  return converted;
}

Layout getDefaultFilterLayout(Operation *convolution) {
  return isa<Conv2DOp, IntegerConv2DOp>(convolution) ? Layout::KHWC
                                                     : Layout::HWC;
}

bool hasDefaultLayouts(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<Conv2DOp, DepthwiseConv2DOp, IntegerConv2DOp,
            IntegerDepthwiseConv2DOp>([](auto convolution) {
        return convolution.getInputLayout() == Layout::NHWC &&
               convolution.getFilterLayout() ==
                   getDefaultFilterLayout(convolution);
      })
      .Case([](Pool2DOp pool) { return pool.getInputLayout() == Layout::NHWC; })
      .Default(true);
}

} // namespace weft
