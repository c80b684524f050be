#include "Levels.h"
#include "weft/Support/Constants.h"
#include "weft/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_USEINTEGERS
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

// A sum of this many products of bytes leaves room in an i32 for such a bias.
constexpr int64_t kMaxTerms = 1 << 14;
constexpr double kMaxBias = 0x1p30;
/// A dequantized bias, and its scale, have been rounded to f32.
constexpr double kBiasError = 0x1p-21;

class Rewriter {
public:
  explicit Rewriter(func::FuncOp function)
      : b(function.getLoc(), function.getContext()), foldable(function) {}

  void rewrite(Operation *op) {
    if (foldable.contains(op->getResult(0)) || !hasDefaultLayouts(op))
      return;
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    Value result =
        TypeSwitch<Operation *, Value>(op)
            .Case([&](Conv2DOp) { return multiply<IntegerConv2DOp>(op, 0); })
            .Case([&](DepthwiseConv2DOp) {
              return multiply<IntegerDepthwiseConv2DOp>(op, 2);
            })
            .Case([&](MatmulOp matmul) {
              int64_t columns = matmul.getRhs().getType().getRank() - 1;
              return multiply<IntegerMatmulOp>(op, columns);
            })
            .Case([&](AddOp add) {
              Value sum = addBias(add.getLhs(), add.getRhs());
              return sum ? sum : addBias(add.getRhs(), add.getLhs());
            })
            .Case([&](QuantizeOp quantize) {
              Value levels = requantize(quantize);
              return levels ? levels : quantizeParts(quantize);
            })
            .Default(Value());
    if (result && result.getType() == op->getResult(0).getType())
      op->getResult(0).replaceAllUsesWith(result);
  }

private:
  std::optional<Levels> find(Value reals) {
    return findLevels(b, foldable, reals);
  }

  Value dequantizeSums(Value sums, Value scale) {
    Value zero = ConstantOp::create(
        b, makeIntegers(RankedTensorType::get({}, b.getI32Type()), 0));
    return DequantizeOp::create(b, sums, scale, zero);
  }

  /// `channelAxis` is the axis of the weights that becomes the result's last.
  template <typename Integer>
  Value multiply(Operation *op, int64_t channelAxis) {
    std::optional<Levels> x = find(op->getOperand(0));
    std::optional<Levels> w = x ? find(op->getOperand(1)) : std::nullopt;
    if (!x || !w || x->axis || !w->variesOnlyAlong(channelAxis) ||
        !x->getElementType().isInteger(8) || !w->getElementType().isInteger(8))
      return {};
    if (int64_t terms = countTerms(op); terms == 0 || terms > kMaxTerms)
      return {};

    Type type = getTensorType(op->getResult(0)).clone(b.getI32Type());
    Value sums = Integer::create(
        b, TypeRange(type), ValueRange{x->levels, w->levels, x->zero, w->zero},
        op->getAttrDictionary().getValue());
    Value reals = dequantizeSums(sums, MulOp::create(b, x->scale, w->scale));
    products.insert(reals);
    if (op->getNumOperands() < 3)
      return reals;
    Value biased = addBias(reals, op->getOperand(2));
    return biased ? biased : AddOp::create(b, reals, op->getOperand(2));
  }

  /// Whether two constants hold one and the same number throughout.
  bool agree(Value lhs, Value rhs) {
    std::vector<double> x = readNumbers(foldable, lhs);
    std::vector<double> y = readNumbers(foldable, rhs);
    return !x.empty() && !y.empty() && x[0] == y[0] && llvm::all_equal(x) &&
           llvm::all_equal(y);
  }

  /// Adds a constant to sums, if it is a whole number of their steps.
  Value addBias(Value reals, Value bias) {
    std::optional<Levels> sums = find(reals);
    ArrayRef<int64_t> shape = getTensorType(bias).getShape();
    int64_t rank = getTensorType(reals).getRank();
    if (!sums || !products.contains(sums->source) ||
        !sums->variesOnlyAlong(rank - 1) || shape.empty() ||
        countElements(bias) != shape.back())
      return {};
    std::vector<double> numbers = readNumbers(foldable, bias);
    std::vector<double> scales = readNumbers(foldable, sums->scale);
    if (numbers.empty() || scales.empty() || scales.size() > numbers.size())
      return {};
    SmallVector<int64_t> steps;
    for (auto [i, number] : llvm::enumerate(numbers)) {
      double exact = number / scales[i % scales.size()];
      if (!std::isfinite(exact) || std::abs(exact) > kMaxBias ||
          std::abs(exact - std::round(exact)) > kBiasError * std::abs(exact))
        return {};
      steps.push_back(std::llround(exact));
    }
    auto type = RankedTensorType::get(shape.back(), b.getI32Type());
    Value offsets = ConstantOp::create(b, makeIntegers(type, steps));
    Value biased = dequantizeSums(AddOp::create(b, sums->levels, offsets),
                                  sums->spread(b, sums->scale));
    biasedProducts.insert(biased);
    return biased;
  }

  Value requantize(QuantizeOp op) {
    Value reals = op.getInput(), scale = op.getScale();
    double low = -INFINITY, high = INFINITY;
    if (auto clamp = reals.getDefiningOp<ClampOp>())
      std::tie(reals, low, high) =
          std::tuple(clamp.getInput(), clamp.getMin(), clamp.getMax());
    else if (auto relu = reals.getDefiningOp<ReluOp>())
      std::tie(reals, low) = std::tuple(relu.getInput(), 0);
    std::optional<Levels> x = find(reals);
    if (!x || !isOrdinaryScale(foldable, scale))
      return {};

    Value levels;
    if (products.contains(x->source) || biasedProducts.contains(x->source))
      levels = RequantizeOp::create(
          b, x->levels, DivOp::create(b, x->spread(b, x->scale), scale),
          op.getZeroPoint(), op.getTies());
    else if (!x->axis && x->levels.getType() == op.getType() &&
             agree(x->scale, scale) && agree(x->zero, op.getZeroPoint()))
      levels = x->levels;
    else
      return {};

    // Quantizing keeps order, so a bound on the numbers is one on the levels.
    auto quantize = [&](double bound) -> Value {
      Value number = ConstantOp::create(
          b, DenseElementsAttr::get(RankedTensorType::get({}, b.getF32Type()),
                                    static_cast<float>(bound)));
      return QuantizeOp::create(b, number, scale, op.getZeroPoint(),
                                op.getTies());
    };
    if (low > -INFINITY && !agree(quantize(low), quantize(-INFINITY)))
      levels = MaximumOp::create(b, levels, quantize(low));
    if (high < INFINITY && !agree(quantize(high), quantize(INFINITY)))
      levels = MinimumOp::create(b, levels, quantize(high));
    return levels;
  }

  /// Quantizes what is concatenated, so that the parts are stored as levels.
  Value quantizeParts(QuantizeOp op) {
    SmallVector<Operation *> views;
    Value reals = op.getInput();
    while (views.size() < kMaxViews &&
           isa_and_present<ReshapeOp, TransposeOp>(reals.getDefiningOp()))
      reals = views.emplace_back(reals.getDefiningOp())->getOperand(0);
    auto concat = reals.getDefiningOp<ConcatOp>();
    if (!concat || countElements(op.getScale()) != 1 ||
        countElements(op.getZeroPoint()) != 1)
      return {};
    Value scale = b.createOrFold<ReshapeOp>(op.getScale(), ArrayRef<int64_t>());
    Value zero =
        b.createOrFold<ReshapeOp>(op.getZeroPoint(), ArrayRef<int64_t>());
    SmallVector<Value> parts;
    for (Value input : concat.getInputs()) {
      auto part = QuantizeOp::create(b, input, scale, zero, op.getTies());
      Value levels = requantize(part);
      parts.push_back(levels ? levels : part);
    }
    Value levels = repeatOn(b, concat, parts);
    for (Operation *view : llvm::reverse(views))
      levels = repeatOn(b, view, levels);
    return levels;
  }

  ImplicitLocOpBuilder b;
  FoldableValues foldable;
  /// Dequantized sums that stand in for sums of floats, whose rounding is open.
  DenseSet<Value> products, biasedProducts;
};

struct UseIntegers : impl::UseIntegersBase<UseIntegers> {
  void runOnOperation() override {
    if (getOperation().getOps<DequantizeOp>().empty())
      return;
    Rewriter rewriter(getOperation());
    for (Operation *op : getOperators(getOperation()))
      rewriter.rewrite(op);
    eraseUnusedOperators(getOperation());
  }
};

} // namespace
} // namespace weft::transforms
