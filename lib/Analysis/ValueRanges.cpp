#include "weft/Analysis/ValueRanges.h"
#include "weft/Analysis/Graph.h"
#include "weft/Dialect/GraphInterfaces.h"
#include "weft/Dialect/Weft/Control.h"

#include <cmath>

using namespace mlir;

namespace weft {

/// A constant that lies wholly below this has few digits left in f16.
constexpr double kMinConstant = 0x1p-10;
/// The share of their sizes that is left of weights that barely cancel.
constexpr double kOneSign = 0.9;

/// The finite elements' range: f16 has the others too.
static RangeEstimate measure(const reference::Tensor &tensor) {
  RangeEstimate range = {HUGE_VAL, -HUGE_VAL};
  for (int64_t i = 0; i < tensor.size(); ++i)
    if (double x = tensor.getReal(i); std::isfinite(x))
      range = range.hull({x, x});
  return range.low <= range.high ? range : RangeEstimate{0, 0};
}

ValueRanges::ValueRanges(func::FuncOp function, FoldableValues &foldable)
    : foldable(foldable) {
  for (Operation *op : getOperators(function)) {
    Value value = op->getResult(0);
    if (llvm::none_of(op->getOperands(),
                      [&](Value operand) { return dependsOnInputs(operand); }))
      constants.insert(value);
    auto estimator = dyn_cast<RangeOpInterface>(op);
    if (!estimator || foldable.contains(value))
      continue;
    RangeEstimate range = estimator.estimateRange(*this);
    known[value] = range.clamp(-RangeEstimate::kHuge, RangeEstimate::kHuge);
    if (estimator.isUnbounded() ||
        (op->hasTrait<trait::View>() &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return unbounded.contains(operand);
         })))
      unbounded.insert(value);
  }
}

/// Nothing says how often a loop has amplified such a value, or what made it.
static bool crossesBody(Value value) {
  if (Operation *op = value.getDefiningOp())
    return isControl(op);
  auto function = dyn_cast<func::FuncOp>(value.getParentBlock()->getParentOp());
  return function && isBody(function);
}

RangeEstimate ValueRanges::get(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (!isConstant(value)) {
    Type element = getTensorType(value).getElementType();
    return isa<FloatType>(element) && crossesBody(value)
               ? RangeEstimate::unknown()
               : RangeEstimate::ofInput(element);
  }
  FailureOr<reference::Tensor> tensor = foldable.evaluate(value);
  return known[value] =
             succeeded(tensor) ? measure(*tensor) : RangeEstimate::unknown();
}

bool ValueRanges::fitsHalf(Value value) {
  return !unbounded.contains(value) &&
         get(value).fitsHalf(isConstant(value) ? kMinConstant
                                               : RangeEstimate::kMinComputed);
}

/// A channel amplifies noise or, if its weights are nearly all of one sign, a
/// flat input. Trained weights of mixed signs have large sums too, but never
/// meet a large flat input.
std::optional<double> ValueRanges::measureGain(Value weights, int64_t axis) {
  if (!isConstant(weights))
    return std::nullopt;
  FailureOr<reference::Tensor> tensor = foldable.evaluate(weights);
  if (failed(tensor))
    return std::nullopt;
  known[weights] = measure(*tensor);

  int64_t channels = tensor->getShape()[axis];
  int64_t run =
      ShapedType::getNumElements(tensor->getShape().drop_front(axis + 1));
  std::vector<double> sums(channels), sizes(channels), squares(channels);
  for (int64_t at = 0; at < tensor->size();)
    for (int64_t channel = 0; channel < channels; ++channel)
      for (int64_t end = at + run; at < end; ++at) {
        double weight = tensor->getReal(at);
        sums[channel] += weight;
        sizes[channel] += std::abs(weight);
        squares[channel] += weight * weight;
      }
  double gain = 0;
  for (auto [sum, size, square] : llvm::zip_equal(sums, sizes, squares))
    gain = std::max(gain,
                    std::abs(sum) > kOneSign * size ? size : std::sqrt(square));
  return gain;
}

} // namespace weft
