#include "weft/Dialect/GraphInterfaces.h"

#include <cmath>

using namespace mlir;

#include "weft/Dialect/GraphInterfaces.cpp.inc"

namespace weft {

OperandRange getPointwiseOperands(Operation *op) {
  return op->hasTrait<trait::Pointwise>() ? op->getOperands()
                                          : op->getOperands().take_front(0);
}

SmallVector<OpOperand *> getFloatOperands(Operation *op) {
  SmallVector<OpOperand *> floats;
  for (OpOperand &operand : op->getOpOperands())
    if (isa<FloatType>(getTensorType(operand.get()).getElementType()))
      floats.push_back(&operand);
  return floats;
}

void setElementType(Value tensor, Type element) {
  tensor.setType(getTensorType(tensor).clone(element));
}

RangeEstimate RangeEstimate::ofInput(Type element) {
  unsigned bits = element.getIntOrFloatBitWidth();
  if (isa<FloatType>(element) || bits > 16)
    return ordinary();
  double count = std::ldexp(1, static_cast<int>(bits));
  if (bits == 1 || element.isUnsignedInteger())
    return {0, count - 1};
  return around(count / 2);
}

bool RangeEstimate::fitsHalf(double minMagnitude) const {
  constexpr double kMaxHalf = 65504;
  return magnitude() == 0 ||
         (magnitude() >= minMagnitude && magnitude() <= kMaxHalf);
}

RangeEstimate RangeEstimate::operator*(RangeEstimate other) const {
  auto [min, max] = std::minmax(
      {low * other.low, low * other.high, high * other.low, high * other.high});
  return {min, max};
}

RangeEstimate estimateLikeOperands(Operation *op, RangeQuery &ranges) {
  double magnitude = 0;
  for (Value operand : op->getOperands())
    magnitude = std::max(magnitude, ranges.get(operand).magnitude());
  return RangeEstimate::around(magnitude);
}

ValidRegion getWholeRegion(Value tensor) {
  return ValidRegion(getTensorType(tensor).getRank());
}

bool isWhole(const ValidRegion &region) {
  return llvm::all_of(region, std::mem_fn(&Margins::isZero));
}

ValidRegion intersectRegions(ArrayRef<ValidRegion> regions, Value result) {
  ValidRegion common = getWholeRegion(result);
  for (const ValidRegion &region : regions)
    for (auto [all, own] :
         llvm::zip(llvm::reverse(common), llvm::reverse(region)))
      all = {std::max(all.before, own.before), std::max(all.after, own.after)};
  return common;
}

std::optional<ValidRegion> inferDefaultRegion(Operation *op,
                                              ArrayRef<ValidRegion> regions) {
  if (op->hasTrait<trait::Pointwise>() || llvm::all_of(regions, isWhole))
    return intersectRegions(regions, op->getResult(0));
  return std::nullopt;
}

} // namespace weft
