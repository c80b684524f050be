// How large each named operator's result is expected to be. An operator has the
// interface if `estimate` has an overload for it.

#include "Models.h"
#include "weft/Dialect/Weft/Contractions.h"
#include "weft/Dialect/Weft/Ranges.h"
#include "weft/Support/Constants.h"

#include <cmath>

using namespace mlir;

namespace weft {
namespace {

using Range = RangeEstimate;

/// Training keeps activations ordinary, so gains up to this do not compound.
constexpr double kUsualGain = 32;
/// The mean of products of two computed tensors, as a share of their estimate.
constexpr double kMixedShare = 1.0 / 256, kOneSignedShare = 1.0 / 16;

/// The two halves of a gated unit are seldom both at their greatest.
constexpr double kGatedShare = 1.0 / 4;

Range assume(Operation *op) {
  return Range::ofInput(getTensorType(op->getResult(0)).getElementType());
}

/// These give ordinary results, whatever their operands are.
Range estimate(
    OneOf<AbsDiffOp, AccumulateWeightedOp, Atan2Op, BatchNormOp,
          ConvertLayoutOp, DequantizeOp, LogOp, MagnitudeOp, MeanStdDevOp,
          RemainderOp, RemapOp, ScatterOp, WarpOp> auto op,
    RangeQuery &) {
  return assume(op);
}

/// These choose or average elements, or change them little.
Range estimate(OneOf<BroadcastOp, CastOp, CeilOp, DilateOp, ErodeOp, FloorOp,
                     GatherOp, GatherElementsOp, GeluOp, GridSampleOp,
                     HardSwishOp, MedianOp, Pool2DOp, ReshapeOp, ResizeOp,
                     RoiAlignOp, RoundOp, SiluOp, SliceOp, TransposeOp> auto op,
               RangeQuery &ranges) {
  return ranges.get(op->getOperand(0));
}

/// Asked only of a splat that is too large to evaluate.
Range estimate(ConstantOp op, RangeQuery &) {
  double x = getSplatNumber(op.getValue()).value_or(Range::kHuge);
  return std::isfinite(x) ? Range{x, x} : Range{0, 0};
}

Range estimate(OneOf<ErfOp, ReciprocalOp, TanhOp> auto, RangeQuery &) {
  return {-1, 1};
}

Range estimate(OneOf<HardSigmoidOp, SigmoidOp> auto, RangeQuery &) {
  return {0, 1};
}

Range estimate(MathOp op, RangeQuery &) {
  bool isBounded = op.getFunction() == MathFunction::Sin ||
                   op.getFunction() == MathFunction::Cos;
  return isBounded ? Range{-1, 1} : assume(op);
}

Range estimate(NegOp op, RangeQuery &ranges) {
  return -ranges.get(op.getInput());
}

Range estimate(AbsOp op, RangeQuery &ranges) {
  return {0, ranges.get(op.getInput()).magnitude()};
}

Range estimate(ReluOp op, RangeQuery &ranges) {
  return ranges.get(op.getInput()).clamp(0, Range::kHuge);
}

Range estimate(LeakyReluOp op, RangeQuery &ranges) {
  return Range::around(ranges.get(op.getInput()).magnitude() *
                       std::max(1.0, std::abs(op.getAlpha())));
}

Range estimate(ClampOp op, RangeQuery &ranges) {
  return ranges.get(op.getInput()).clamp(op.getMin(), op.getMax());
}

Range estimate(SqrtOp op, RangeQuery &ranges) {
  return {0, std::sqrt(ranges.get(op.getInput()).magnitude())};
}

Range estimate(ExpOp op, RangeQuery &ranges) {
  Range x = ranges.get(op.getInput());
  return {std::exp(x.low), std::exp(x.high)};
}

template <OneOf<AddOp, SubOp> Op>
Range estimate(Op op, RangeQuery &ranges) {
  Range a = ranges.get(op.getLhs()), b = ranges.get(op.getRhs());
  if (OneOf<Op, SubOp>)
    b = -b;
  if (ranges.isConstant(op.getLhs()) || ranges.isConstant(op.getRhs()))
    return a + b;
  // A long chain of residual sums stays ordinary.
  return a.hull(b);
}

/// Whether `value` is 1 over the root of something computed.
bool isInverseRoot(Value value, RangeQuery &ranges) {
  Operation *op = value.getDefiningOp();
  bool inverts =
      isa_and_nonnull<ReciprocalOp>(op) ||
      (isa_and_nonnull<DivOp>(op) && ranges.isConstant(op->getOperand(0)));
  return inverts && !ranges.isConstant(value) &&
         op->getOperands().back().getDefiningOp<SqrtOp>();
}

Range estimate(MulOp op, RangeQuery &ranges) {
  Value lhs = op.getLhs(), rhs = op.getRhs();
  // This normalizes, as dividing by the root does.
  if (isInverseRoot(rhs, ranges) && !ranges.isConstant(lhs))
    return rhs.getDefiningOp<DivOp>() ? ranges.get(rhs) : Range::ordinary();
  Range product = ranges.get(lhs) * ranges.get(rhs);
  auto isGate = [](Value x) {
    return isa_and_nonnull<GeluOp, MulOp, SiluOp>(x.getDefiningOp());
  };
  bool isGated =
      lhs != rhs && (isGate(lhs) || isGate(rhs)) &&
      std::min(ranges.get(lhs).magnitude(), ranges.get(rhs).magnitude()) >=
          Range::ordinary().magnitude() &&
      ranges.dependsOnInputs(lhs) && ranges.dependsOnInputs(rhs) &&
      llvm::all_of(op->getUsers(), isContraction);
  return isGated ? product * Range{kGatedShare, kGatedShare} : product;
}

Range estimate(DivOp op, RangeQuery &ranges) {
  // Dividing by something computed is how networks normalize.
  Range a = ranges.get(op.getLhs()), b = ranges.get(op.getRhs());
  if (!ranges.isConstant(op.getRhs()))
    return ranges.isConstant(op.getLhs()) ? Range::ordinary().hull(a).hull(-a)
                                          : Range::ordinary();
  return b.low * b.high > 0 ? a * Range{1 / b.high, 1 / b.low}
                            : Range::unknown();
}

Range estimate(PowOp op, RangeQuery &ranges) {
  Range a = ranges.get(op.getLhs()), b = ranges.get(op.getRhs());
  return Range::around(std::max(1.0, std::pow(a.magnitude(), b.high)));
}

Range estimate(MaximumOp op, RangeQuery &ranges) {
  Range a = ranges.get(op.getLhs()), b = ranges.get(op.getRhs());
  return {std::max(a.low, b.low), std::max(a.high, b.high)};
}

Range estimate(MinimumOp op, RangeQuery &ranges) {
  Range a = ranges.get(op.getLhs()), b = ranges.get(op.getRhs());
  return {std::min(a.low, b.low), std::min(a.high, b.high)};
}

Range estimate(WhereOp op, RangeQuery &ranges) {
  return ranges.get(op.getIfTrue()).hull(ranges.get(op.getIfFalse()));
}

Range estimate(PadOp op, RangeQuery &ranges) {
  Range x = ranges.get(op.getInput());
  double border = op.getBorderValue();
  return std::isfinite(border) ? x.hull({border, border}) : x;
}

Range estimate(ConcatOp op, RangeQuery &ranges) {
  Range all = ranges.get(op.getInputs().front());
  for (Value input : op.getInputs().drop_front())
    all = all.hull(ranges.get(input));
  return all;
}

Range estimate(SoftmaxOp op, RangeQuery &ranges) {
  if (!op.getLog())
    return {0, 1};
  return Range::ordinary().hull(
      Range::around(ranges.get(op.getInput()).magnitude()));
}

Range toRange(Bounds bounds) {
  return {static_cast<double>(bounds.min), static_cast<double>(bounds.max)};
}

Range estimate(RangeOp op, RangeQuery &) { return toRange(getBounds(op)); }

Range estimate(CumsumOp op, RangeQuery &ranges) {
  Range terms = toRange(extentOf(op, op.getAxis()).getBounds());
  return ranges.get(op.getInput()) * Range{1, terms.high};
}

Range estimate(ReduceOp op, RangeQuery &ranges) {
  Range x = ranges.get(op.getInput());
  Range terms{1, 1};
  for (int64_t axis : op.getAxes())
    terms = terms * toRange(extentOf(op.getInput(), axis).getBounds());
  if (op.getReduction() == ReductionKind::Prod)
    return Range::around(
        std::pow(x.magnitude(), x.magnitude() > 1 ? terms.high : terms.low));
  return op.getReduction() == ReductionKind::Sum ? x * terms : x;
}

Range estimate(FilterOp op, RangeQuery &ranges) {
  double gain = 0;
  for (int64_t weight : op.getWeights())
    gain += static_cast<double>(std::abs(weight));
  return Range::around(ranges.get(op.getSrc()).magnitude() * gain /
                       static_cast<double>(op.getDivisor()));
}

/// Whether `value` is the weights of an average, as a softmax gives them.
bool addsUpToOne(Value value) {
  Operation *op = value.getDefiningOp();
  while (isa_and_nonnull<CastOp, ReshapeOp, TransposeOp, WhereOp>(op))
    op = op->getOperands().back().getDefiningOp();
  if (auto softmax = dyn_cast_or_null<SoftmaxOp>(op))
    return !softmax.getLog();
  return isa_and_nonnull<DivOp>(op) && op->getOperand(0).getDefiningOp<ExpOp>();
}

/// No training has seen to it that the terms cancel, so the sum grows with
/// their number.
double estimateComputedProduct(Operation *op, RangeQuery &ranges) {
  Range a = ranges.get(op->getOperand(0)), b = ranges.get(op->getOperand(1));
  double term = a.magnitude() * b.magnitude();
  if (addsUpToOne(op->getOperand(0)) || addsUpToOne(op->getOperand(1)))
    return term;
  double share = a.low >= 0 || b.low >= 0 ? kOneSignedShare : kMixedShare;
  return term * static_cast<double>(countTerms(op)) * share;
}

Range estimateContraction(Operation *op, RangeQuery &ranges) {
  auto withBias = [&](double magnitude) {
    Range sums = Range::around(magnitude);
    return op->getNumOperands() > 2 ? sums.hull(ranges.get(op->getOperand(2)))
                                    : sums;
  };
  Value input = op->getOperand(0), weights = op->getOperand(1);
  Range result;
  if (ranges.isConstant(weights)) {
    std::optional<double> gain = ranges.measureGain(
        weights,
        hasFiltersFirst(op) ? 0 : getTensorType(weights).getRank() - 1);
    if (!gain)
      return Range::unknown();
    result = withBias(ranges.get(input).magnitude() * *gain);
  } else if (ranges.dependsOnInputs(input) && ranges.dependsOnInputs(weights)) {
    result = withBias(estimateComputedProduct(op, ranges));
    return result.fitsHalf() ? Range::ordinary().hull(result) : result;
  } else if (ranges.fitsHalf(input) && ranges.fitsHalf(weights)) {
    result = withBias(Range::ordinary().magnitude());
  } else {
    result = withBias(ranges.get(input).magnitude() *
                      ranges.get(weights).magnitude());
  }
  if (!result.fitsHalf())
    return result;
  return Range::ordinary().hull(Range::around(result.magnitude() / kUsualGain));
}

Range estimate(OneOf<Conv2DOp, Conv3DOp, ConvTransposeOp, DepthwiseConv2DOp,
                     MatmulOp> auto op,
               RangeQuery &ranges) {
  return isContraction(op) ? estimateContraction(op, ranges) : assume(op);
}

template <typename Op>
struct RangeModel : RangeOpInterface::ExternalModel<RangeModel<Op>, Op> {
  Range estimateRange(Operation *op, RangeQuery &ranges) const {
    return estimate(cast<Op>(op), ranges);
  }

  /// Reciprocals and powers normalize. Wide integers are masks or positions.
  bool isUnbounded(Operation *op) const {
    if constexpr (OneOf<Op, CastOp>) {
      Type from = getTensorType(op->getOperand(0)).getElementType();
      return from.isInteger() && from.getIntOrFloatBitWidth() > 16;
    }
    return OneOf<Op, PowOp, ReciprocalOp>;
  }
};

} // namespace

void attachRangeModels(MLIRContext &context) {
  forEachOperator([&]<typename Op>() {
    if constexpr (requires(Op op, RangeQuery &ranges) { estimate(op, ranges); })
      attach<RangeModel, Op>(context);
  });
}

} // namespace weft
