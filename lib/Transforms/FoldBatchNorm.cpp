#include "Graph.h"
#include "weft/Support/Constants.h"
#include "weft/Transforms/Passes.h"

#include <cmath>
#include <valarray>

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_FOLDBATCHNORM
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

/// One number for each channel.
using Channels = std::valarray<double>;

/// `x * scale + shift`.
struct Affine {
  Affine then(const Affine &next) const {
    return {scale * next.scale, shift * next.scale + next.shift};
  }
  bool scales() const {
    return llvm::any_of(scale, [](double x) { return x != 1; });
  }
  bool shifts() const {
    return llvm::any_of(shift, [](double x) { return x != 0; });
  }
  /// Whether f32 holds these, and weights of any usual size once scaled.
  bool isModerate() const {
    auto moderate = [](double x) { return std::abs(x) < 0x1p64; };
    return llvm::all_of(scale, moderate) && llvm::all_of(shift, moderate);
  }

  Channels scale, shift;
};

/// Folds what follows one contraction into it.
class ChainFolder {
public:
  ChainFolder(Operation *contraction, FoldableValues &foldable)
      : contraction(contraction), foldable(foldable), builder(contraction),
        type(getTensorType(contraction->getResult(0))),
        ones(1.0, type.getShape().back()), zeros(0.0, ones.size()) {}

  void run() {
    bool isMatmul = isa<MatmulOp>(contraction);
    bool isSingle =
        getTensorType(contraction->getOperand(1)).getElementType().isF32();
    if (isMatmul && !isSingle)
      return;
    bool mayScale = isSingle && foldable.contains(contraction->getOperand(1));
    std::optional<Channels> bias = zeros;
    if (contraction->getNumOperands() > 2)
      bias = read(contraction->getOperand(2));
    if (!bias)
      return;

    Affine total{ones, *bias};
    Value end;
    SmallVector<Location> sources = {contraction->getLoc()};
    for (Value value = contraction->getResult(0); value.hasOneUse();) {
      Operation *user = *value.user_begin();
      if (!keepsChannels(user)) {
        std::optional<Affine> step = match(user, value);
        if (!step || (step->scales() && !mayScale) ||
            !total.then(*step).isModerate() || !keepsDigits(total, user, *step))
          break;
        total = total.then(*step);
        end = user->getResult(0);
        sources.push_back(user->getLoc());
      }
      value = user->getResult(0);
    }
    if (end)
      replace(end, total, builder.getFusedLoc(sources));
  }

private:
  bool keepsChannels(Operation *op) const {
    auto view = dyn_cast<ReshapeOp>(op);
    return view &&
           view.getType().getShape().take_back() == type.getShape().take_back();
  }

  /// Merged with an earlier shift, a slight one would be rounded away, though
  /// the earlier may cancel the sum; a slight scale would erase the weights. A
  /// normalization says what is slight.
  bool keepsDigits(const Affine &before, Operation *op, const Affine &step) {
    constexpr double kMaxDeviations = 256;
    auto norm = dyn_cast<BatchNormOp>(op);
    if (!norm)
      return (!before.shifts() || !step.shifts()) &&
             (!step.scales() ||
              std::abs(before.then(step).scale).min() > 0x1p-64);
    std::optional<Channels> mean = read(norm.getMean()),
                            variance = read(norm.getVariance());
    if (!mean || !variance)
      return false;
    Channels deviations = (std::abs(before.shift) + std::abs(*mean)) /
                          std::sqrt(*variance + norm.getEpsilon());
    return deviations.max() <= kMaxDeviations;
  }

  /// A constant that varies along its last axis at most.
  std::optional<Channels> read(Value value) {
    if (!foldable.contains(value))
      return std::nullopt;
    RankedTensorType own = getTensorType(value);
    int64_t count = own.getNumElements();
    if (count != 1 &&
        (count != type.getShape().back() || count != own.getShape().back()))
      return std::nullopt;
    FailureOr<reference::Tensor> tensor = foldable.evaluate(value);
    if (failed(tensor))
      return std::nullopt;
    Channels numbers = zeros;
    for (int64_t i = 0; i < std::ssize(numbers); ++i)
      numbers[i] = tensor->getReal(i % count);
    return numbers;
  }

  std::optional<Affine> match(BatchNormOp op) {
    if (op.getAxis() != op.getType().getRank() - 1)
      return std::nullopt;
    auto scale = read(op.getScale()), bias = read(op.getBias()),
         mean = read(op.getMean()), variance = read(op.getVariance());
    if (!scale || !bias || !mean || !variance)
      return std::nullopt;
    Channels factor = *scale / std::sqrt(*variance + op.getEpsilon());
    return Affine{factor, *bias - *mean * factor};
  }

  /// What `op` does to `input`.
  std::optional<Affine> match(Operation *op, Value input) {
    if (auto norm = dyn_cast<BatchNormOp>(op))
      return norm.getInput() == input ? match(norm) : std::nullopt;
    if (!isa<AddOp, SubOp, MulOp, DivOp>(op))
      return std::nullopt;
    bool isLeft = op->getOperand(0) == input;
    std::optional<Channels> other = read(op->getOperand(isLeft ? 1 : 0));
    if (!other)
      return std::nullopt;
    if (isa<AddOp>(op))
      return Affine{ones, *other};
    if (isa<SubOp>(op))
      return isLeft ? Affine{ones, -*other} : Affine{-ones, *other};
    if (isa<MulOp>(op))
      return Affine{*other, zeros};
    if (isLeft)
      return Affine{ones / *other, zeros};
    return std::nullopt;
  }

  Value makeVector(const Channels &numbers, ArrayRef<int64_t> shape) {
    auto rounded = llvm::to_vector_of<float>(numbers);
    ArrayRef bytes(reinterpret_cast<const char *>(rounded.data()),
                   rounded.size_in_bytes());
    return ConstantOp::create(
        builder, contraction->getLoc(),
        makeConstant(RankedTensorType::get(shape, builder.getF32Type()),
                     bytes));
  }

  void replace(Value end, const Affine &total, Location loc) {
    int64_t channels = type.getShape().back();
    SmallVector<Value> operands(contraction->getOperands().take_front(2));
    if (total.scales()) {
      SmallVector<int64_t> shape(
          hasFiltersFirst(contraction) ? type.getRank() : 1, 1);
      shape.front() = channels;
      operands[1] = MulOp::create(builder, loc, operands[1],
                                  makeVector(total.scale, shape));
    }
    Value bias = total.shifts() ? makeVector(total.shift, channels) : Value();
    bool takesBias = !isa<MatmulOp>(contraction);
    if (bias && takesBias)
      operands.push_back(bias);

    Operation *folded = builder.clone(*contraction);
    folded->setLoc(loc);
    folded->setOperands(operands);
    Value result = folded->getResult(0);
    if (bias && !takesBias)
      result = AddOp::create(builder, loc, result, bias);
    ImplicitLocOpBuilder b(loc, builder);
    end.replaceAllUsesWith(reshape(b, result, shapeOf(end)));
  }

  Operation *contraction;
  FoldableValues &foldable;
  OpBuilder builder;
  RankedTensorType type;
  Channels ones, zeros;
};

/// The mean is subtracted first: merged with the bias, a large one would cancel
/// the digits that matter.
void expand(BatchNormOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto convert = [&](Value value, Type to) -> Value {
    if (getTensorType(value).getElementType() == to)
      return value;
    return CastOp::create(b, value, to);
  };
  RankedTensorType type = op.getType();
  Shape shape(type.getRank() - op.getAxis(), 1);
  shape.front() = extentOf(op, op.getAxis());
  auto align = [&](Value parameter) -> Value {
    return ReshapeOp::create(b, convert(parameter, b.getF32Type()),
                             getExtentsAttr(b, shape));
  };

  Value epsilon = ConstantOp::create(
      b, DenseElementsAttr::get(RankedTensorType::get({}, b.getF32Type()),
                                static_cast<float>(op.getEpsilon())));
  Value deviation =
      SqrtOp::create(b, AddOp::create(b, align(op.getVariance()), epsilon));
  Value factor = DivOp::create(b, align(op.getScale()), deviation);
  Value x = convert(op.getInput(), b.getF32Type());
  x = SubOp::create(b, x, align(op.getMean()));
  x = MulOp::create(b, x, factor);
  x = AddOp::create(b, x, align(op.getBias()));
  op.replaceAllUsesWith(
      reshape(b, convert(x, type.getElementType()), shapeOf(type)));
}

struct FoldBatchNorm : impl::FoldBatchNormBase<FoldBatchNorm> {
  void runOnOperation() override {
    FoldableValues foldable(getOperation());
    for (Operation *op : getOperators(getOperation())) {
      Value result = op->getResult(0);
      if (isContraction(op) && !isEmpty(result) &&
          shapeOf(result).back().isConstant())
        ChainFolder(op, foldable).run();
    }
    eraseUnusedOperators(getOperation());
    for (Operation *op : getOperators(getOperation()))
      if (auto norm = dyn_cast<BatchNormOp>(op))
        expand(norm);
    eraseUnusedOperators(getOperation());
  }
};

} // namespace
} // namespace weft::transforms
