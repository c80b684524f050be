// Which named operators work on f16, and what each does to errors. Those that
// are left out keep their types: image operators, whose pixels are specified
// exactly, and those that amplify a slight error, such as a logarithm.

#include "Models.h"
#include "weft/Dialect/Weft/Contractions.h"

using namespace mlir;

namespace weft {
namespace {

template <typename Model, typename Op>
using Base = PrecisionOpInterface::ExternalModel<Model, Op>;

SmallVector<OpOperand *> getLeadingOperands(Operation *op, size_t count) {
  return llvm::to_vector(
      llvm::make_pointer_range(op->getOpOperands().take_front(count)));
}

template <typename Op>
struct DefaultModel : Base<DefaultModel<Op>, Op> {};

template <PrecisionRole role>
struct WithRole {
  template <typename Op>
  struct Model : Base<Model<Op>, Op> {
    PrecisionRole getPrecisionRole(Operation *) const { return role; }
  };
};

template <typename Model, typename Op>
struct ContractionBase : Base<Model, Op> {
  PrecisionRole getPrecisionRole(Operation *op) const {
    return isContraction(op) ? PrecisionRole::Contraction
                             : PrecisionRole::Other;
  }
  int64_t getContractionDepth(Operation *op) const { return countTerms(op); }
  /// A bias stays in f32.
  SmallVector<OpOperand *> getHalfOperands(Operation *op) const {
    return isContraction(op) ? getLeadingOperands(op, 2) : getFloatOperands(op);
  }
};

template <typename Op>
struct ConvolutionModel : ContractionBase<ConvolutionModel<Op>, Op> {};

/// The sums of a matrix product are in f32 anyway, and can stay so.
struct MatmulModel : ContractionBase<MatmulModel, MatmulOp> {
  bool allowsWideResult(Operation *) const { return true; }
  void setResultElementType(Operation *op, Type element) const {
    cast<MatmulOp>(op).setToAttr(element.isF16() ? nullptr
                                                 : TypeAttr::get(element));
    setElementType(op->getResult(0), element);
  }
};

struct BatchNormModel : Base<BatchNormModel, BatchNormOp> {
  SmallVector<OpOperand *> getHalfOperands(Operation *op) const {
    return getLeadingOperands(op, 1);
  }
};

/// A computed divisor may be near zero.
struct DivModel : Base<DivModel, DivOp> {
  bool allowsHalf(Operation *op, RangeQuery &ranges) const {
    return ranges.isConstant(cast<DivOp>(op).getRhs());
  }
};

/// For operators that read their first operand at positions in their second.
template <typename Op>
struct SamplingModel : Base<SamplingModel<Op>, Op> {
  bool allowsHalf(Operation *, RangeQuery &) const {
    return !Op::template hasTrait<trait::Image>();
  }
  SmallVector<OpOperand *> getHalfOperands(Operation *op) const {
    return getLeadingOperands(op, 1);
  }
  OperandRange getCoordinateOperands(Operation *op) const {
    return op->getOperands().slice(1, 1);
  }
};

bool takesCoordinate(OneOf<CeilOp, FloorOp, RemainderOp> auto) { return true; }

bool takesCoordinate(MathOp op) {
  return op.getFunction() <= MathFunction::Tan;
}

bool takesCoordinate(CastOp op) {
  return op.getTo().isInteger() && op.getTo().getIntOrFloatBitWidth() > 16;
}

/// For operators in f32 whose first operand may be a position or an angle.
template <typename Op>
struct CoordinateModel : Base<CoordinateModel<Op>, Op> {
  bool allowsHalf(Operation *, RangeQuery &) const { return false; }
  OperandRange getCoordinateOperands(Operation *op) const {
    return op->getOperands().take_front(takesCoordinate(cast<Op>(op)));
  }
};

} // namespace

void attachPrecisionModels(MLIRContext &context) {
  attach<DefaultModel, AbsOp, ClampOp, GeluOp, HardSwishOp, LeakyReluOp,
         MaximumOp, MinimumOp, MulOp, NegOp, ReluOp, SiluOp, SqrtOp, WhereOp>(
      context);
  attach<DefaultModel, BroadcastOp, ConcatOp, ConvertLayoutOp, GatherOp,
         GatherElementsOp, PadOp, ReshapeOp, SliceOp, TransposeOp>(context);
  attach<DefaultModel, Pool2DOp, ReduceOp, ResizeOp>(context);

  attach<WithRole<PrecisionRole::Sum>::Model, AddOp, SubOp>(context);
  attach<WithRole<PrecisionRole::Exponential>::Model, ExpOp, SoftmaxOp>(
      context);
  attach<WithRole<PrecisionRole::Saturating>::Model, ErfOp, HardSigmoidOp,
         SigmoidOp, TanhOp>(context);
  attach<ConvolutionModel, Conv2DOp, Conv3DOp, ConvTransposeOp,
         DepthwiseConv2DOp>(context);
  MatmulOp::attachInterface<MatmulModel>(context);
  BatchNormOp::attachInterface<BatchNormModel>(context);
  DivOp::attachInterface<DivModel>(context);

  attach<SamplingModel, GridSampleOp, RemapOp, RoiAlignOp, WarpOp>(context);
  attach<CoordinateModel, CastOp, CeilOp, FloorOp, MathOp, RemainderOp>(
      context);
}

} // namespace weft
