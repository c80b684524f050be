#include "Ranges.h"

#include "weft/Support/Constants.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace weft::transforms {

constexpr double kLargestHalf = 65504;
/// A tensor that lies wholly below this has few digits left in f16.
constexpr double kLeastConstant = 0x1p-10;
/// Larger, since most values lie far below their estimate.
constexpr double kLeastEstimate = 0x1p-5;
/// Keeps products of estimates finite.
constexpr double kHuge = 1e38;

/// Pixels, and the activations of a trained network. Their squares overflow.
constexpr Range kOrdinary = {-256, 256};
/// Training keeps activations ordinary, so gains up to this do not compound.
constexpr double kUsualGain = 32;
/// The share of their sizes that is left of weights that barely cancel.
constexpr double kOneSign = 0.9;
/// The mean of products of two computed tensors, as a share of their estimate.
constexpr double kMixedShare = 1.0 / 256, kOneSignedShare = 1.0 / 16;
constexpr Range kUnknown = {-kHuge, kHuge};

static Range hull(Range a, Range b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

static Range clamp(Range x, double low, double high) {
  return {std::clamp(x.low, low, high), std::clamp(x.high, low, high)};
}

static Range negate(Range x) { return {-x.high, -x.low}; }

static Range multiply(Range a, Range b) {
  auto [low, high] = std::minmax(
      {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

static Range around(double magnitude) { return {-magnitude, magnitude}; }

static bool fits(Range x, double least) {
  double magnitude = x.magnitude();
  return magnitude == 0 || (magnitude >= least && magnitude <= kLargestHalf);
}

/// The finite elements' range: f16 has the others too.
static Range measure(const reference::Tensor &tensor) {
  Range range = {HUGE_VAL, -HUGE_VAL};
  for (int64_t i = 0; i < tensor.size(); ++i)
    if (double x = tensor.getReal(i); std::isfinite(x))
      range = hull(range, {x, x});
  return range.low <= range.high ? range : Range{0, 0};
}

/// The most by which an output channel amplifies noise or, if its weights are
/// nearly all of one sign, a flat input. Trained weights of mixed signs have
/// large sums too, but never meet a large flat input. A channel's weights come
/// in runs of `run` elements.
static double measureGain(const reference::Tensor &weights, int64_t channels,
                          int64_t run) {
  std::vector<double> sums(channels), sizes(channels), squares(channels);
  for (int64_t at = 0; at < weights.size();)
    for (int64_t channel = 0; channel < channels; ++channel)
      for (int64_t end = at + run; at < end; ++at) {
        double weight = weights.getReal(at);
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

static Range assume(Type element) {
  unsigned bits = element.getIntOrFloatBitWidth();
  if (isa<FloatType>(element) || bits > 16)
    return kOrdinary;
  double count = std::ldexp(1, static_cast<int>(bits));
  if (bits == 1 || element.isUnsignedInteger())
    return {0, count - 1};
  return around(count / 2);
}

static bool convertsWideIntegers(Operation *op) {
  if (!isa<CastOp>(op))
    return false;
  Type from = getTensorType(op->getOperand(0)).getElementType();
  return from.isInteger() && from.getIntOrFloatBitWidth() > 16;
}

/// Whether `value` is the weights of an average, as a softmax gives them.
static bool addsUpToOne(Value value) {
  Operation *op = value.getDefiningOp();
  while (isa_and_nonnull<CastOp, ReshapeOp, TransposeOp, WhereOp>(op))
    op = op->getOperands().back().getDefiningOp();
  if (auto softmax = dyn_cast_or_null<SoftmaxOp>(op))
    return !softmax.getLog();
  return isa_and_nonnull<DivOp>(op) && op->getOperand(0).getDefiningOp<ExpOp>();
}

Ranges::Ranges(func::FuncOp function, FoldableValues &foldable)
    : foldable(foldable) {
  for (Operation *op : getOperators(function)) {
    Value value = op->getResult(0);
    if (llvm::none_of(op->getOperands(),
                      [&](Value operand) { return dependsOnInputs(operand); }))
      constants.insert(value);
    if (foldable.contains(value))
      continue;
    Range range = clamp(estimate(op), -kHuge, kHuge);
    known[value] = range;
    if (isa<PowOp, ReciprocalOp>(op) || convertsWideIntegers(op) ||
        (op->hasTrait<trait::View>() &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return unbounded.contains(operand);
         })))
      unbounded.insert(value);
  }
}

bool Ranges::fitsHalf(Value value) {
  return !unbounded.contains(value) &&
         fits(get(value),
              foldable.contains(value) ? kLeastConstant : kLeastEstimate);
}

Range Ranges::get(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (!foldable.contains(value))
    return assume(getTensorType(value).getElementType());
  FailureOr<reference::Tensor> tensor = foldable.evaluate(value);
  return known[value] = succeeded(tensor) ? measure(*tensor) : kUnknown;
}

/// No training has seen to it that the terms cancel, so the sum grows with
/// their number.
Range Ranges::estimateComputedProduct(Operation *op) {
  Range a = get(op->getOperand(0)), b = get(op->getOperand(1));
  if (addsUpToOne(op->getOperand(0)) || addsUpToOne(op->getOperand(1)))
    return around(a.magnitude() * b.magnitude());
  double share = a.low >= 0 || b.low >= 0 ? kOneSignedShare : kMixedShare;
  double terms = static_cast<double>(countTerms(op));
  return around(a.magnitude() * b.magnitude() * terms * share);
}

Range Ranges::estimateContraction(Operation *op) {
  Value weights = op->getOperand(1);
  Range result;
  if (foldable.contains(weights)) {
    FailureOr<reference::Tensor> tensor = foldable.evaluate(weights);
    if (failed(tensor))
      return kUnknown;
    known[weights] = measure(*tensor);
    int64_t channels = getTensorType(op->getResult(0)).getShape().back();
    int64_t run = hasFiltersFirst(op) ? tensor->size() / channels : 1;
    result = around(get(op->getOperand(0)).magnitude() *
                    measureGain(*tensor, channels, run));
  } else if (dependsOnInputs(op->getOperand(0)) && dependsOnInputs(weights)) {
    result = estimateComputedProduct(op);
    if (op->getNumOperands() > 2)
      result = hull(result, get(op->getOperand(2)));
    return fits(result, kLeastEstimate) ? hull(kOrdinary, result) : result;
  } else if (fitsHalf(op->getOperand(0)) && fitsHalf(weights)) {
    result = kOrdinary;
  } else {
    result =
        around(get(op->getOperand(0)).magnitude() * get(weights).magnitude());
  }
  if (op->getNumOperands() > 2)
    result = hull(result, get(op->getOperand(2)));
  if (!fits(result, kLeastEstimate))
    return result;
  return hull(kOrdinary, around(result.magnitude() / kUsualGain));
}

Range Ranges::estimateArithmetic(Operation *op) {
  Value rhs = op->getOperand(1);
  Range a = get(op->getOperand(0)), b = get(rhs);
  bool isConstant = foldable.contains(rhs);
  if (isa<MaximumOp>(op))
    return {std::max(a.low, b.low), std::max(a.high, b.high)};
  if (isa<MinimumOp>(op))
    return {std::min(a.low, b.low), std::min(a.high, b.high)};
  if (isa<MulOp>(op))
    return multiply(a, b);
  if (isa<DivOp>(op)) {
    // Dividing by something computed is how networks normalize.
    if (!isConstant)
      return kOrdinary;
    return b.low * b.high > 0 ? multiply(a, {1 / b.high, 1 / b.low}) : kUnknown;
  }
  if (isa<PowOp>(op))
    return around(std::max(1.0, std::pow(a.magnitude(), b.high)));
  if (isa<SubOp>(op))
    b = negate(b);
  if (isConstant || foldable.contains(op->getOperand(0)))
    return {a.low + b.low, a.high + b.high};
  // A long chain of residual sums stays ordinary.
  return hull(a, b);
}

Range Ranges::estimate(Operation *op) {
  RankedTensorType type = getTensorType(op->getResult(0));
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    double x = getSplatNumber(constant.getValue()).value_or(kHuge);
    return std::isfinite(x) ? Range{x, x} : Range{0, 0};
  }
  if (isContraction(op))
    return estimateContraction(op);
  if (isa<AddOp, SubOp, MulOp, DivOp, PowOp, MaximumOp, MinimumOp>(op))
    return estimateArithmetic(op);

  Range x = get(op->getOperand(0));
  return llvm::TypeSwitch<Operation *, Range>(op)
      .Case<BroadcastOp, CastOp, CeilOp, DilateOp, ErodeOp, FloorOp, GatherOp,
            GatherElementsOp, GridSampleOp, RoiAlignOp, GeluOp, HardSwishOp,
            MedianOp, Pool2DOp, ReshapeOp, ResizeOp, RoundOp, SiluOp, SliceOp,
            TransposeOp>([&](auto) { return x; })
      .Case<ErfOp, ReciprocalOp, TanhOp>([](auto) { return around(1); })
      .Case<HardSigmoidOp, SigmoidOp>([](auto) { return Range{0, 1}; })
      .Case([&](NegOp) { return negate(x); })
      .Case([&](AbsOp) { return Range{0, x.magnitude()}; })
      .Case([&](ReluOp) { return clamp(x, 0, kHuge); })
      .Case([&](SqrtOp) { return Range{0, std::sqrt(x.magnitude())}; })
      .Case([&](ExpOp) { return Range{std::exp(x.low), std::exp(x.high)}; })
      .Case([&](ClampOp op) { return clamp(x, op.getMin(), op.getMax()); })
      .Case([&](LeakyReluOp op) {
        return around(x.magnitude() * std::max(1.0, std::abs(op.getAlpha())));
      })
      .Case([&](SoftmaxOp op) {
        return op.getLog() ? hull(kOrdinary, around(x.magnitude()))
                           : Range{0, 1};
      })
      .Case([&](PadOp op) {
        double border = op.getBorderValue();
        return std::isfinite(border) ? hull(x, {border, border}) : x;
      })
      .Case([&](WhereOp op) {
        return hull(get(op.getIfTrue()), get(op.getIfFalse()));
      })
      .Case([&](ConcatOp op) {
        for (Value input : op.getInputs())
          x = hull(x, get(input));
        return x;
      })
      .Case([&](CumsumOp op) {
        auto terms = static_cast<double>(type.getDimSize(op.getAxis()));
        return multiply(x, {1, terms});
      })
      .Case([&](FilterOp op) {
        double gain = 0;
        for (int64_t weight : op.getWeights())
          gain += static_cast<double>(std::abs(weight));
        return around(x.magnitude() * gain /
                      static_cast<double>(op.getDivisor()));
      })
      .Case([&](ReduceOp op) {
        double terms = 1;
        for (int64_t axis : op.getAxes())
          terms *=
              static_cast<double>(op.getInput().getType().getDimSize(axis));
        if (op.getReduction() == ReductionKind::Prod)
          return around(std::pow(x.magnitude(), terms));
        return op.getReduction() == ReductionKind::Sum
                   ? multiply(x, {terms, terms})
                   : x;
      })
      .Default([&](Operation *) { return assume(type.getElementType()); });
}

} // namespace weft::transforms
