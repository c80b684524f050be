#include "Rules.h"

using namespace mlir;
using namespace weft;

namespace {
struct NamedOperand {
  StringRef name;
  Value value;
};
} // namespace

static LogicalResult checkShapeOf(NamedOperand model, NamedOperand operand,
                                  ErrorEmitter error) {
  return checkSameShape(operand.name, operand.value, model.name, model.value,
                        error);
}

static LogicalResult checkScalarOrShapeOf(NamedOperand model,
                                          NamedOperand operand,
                                          ErrorEmitter error) {
  if (!operand.value || getTensorType(operand.value).getRank() == 0)
    return success();
  return checkShapeOf(model, operand, error);
}

static LogicalResult checkElementOf(NamedOperand model, NamedOperand operand,
                                    ErrorEmitter error) {
  Type wanted = getTensorType(model.value).getElementType();
  Type element = getTensorType(operand.value).getElementType();
  if (element != wanted)
    return error() << "expects " << operand.name
                   << " to have the element type of " << model.name << " ("
                   << wanted << "), got " << element;
  return success();
}

static RankedTensorType getBytesLike(Value image) {
  return getTensorType(image).clone(
      IntegerType::get(image.getContext(), 8, IntegerType::Unsigned));
}

static InferredType inferAccumulatorType(Value acc, Value src,
                                         ErrorEmitter error) {
  if (failed(checkShapeOf({"acc", acc}, {"src", src}, error)))
    return failure();
  return getTensorType(acc);
}

InferredType AccumulateOp::inferType(Adaptor op, ErrorEmitter error) {
  return inferAccumulatorType(op.getAcc(), op.getSrc(), error);
}

InferredType AccumulateWeightedOp::inferType(Adaptor op, ErrorEmitter error) {
  std::optional<double> alpha = op.getAlpha();
  Value variable = op.getVariableAlpha();
  if (alpha.has_value() == static_cast<bool>(variable))
    return error() << "expects alpha once, as an attribute or as an operand";
  if (alpha && !(*alpha >= 0 && *alpha <= 1))
    return error() << "expects alpha from 0 to 1, got " << formatNumber(*alpha);
  if (variable && getTensorType(variable).getRank() != 0)
    return error() << "expects alpha of rank 0, got " << variable.getType();
  return inferAccumulatorType(op.getAcc(), op.getSrc(), error);
}

InferredType AccumulateSquaredOp::inferType(Adaptor op, ErrorEmitter error) {
  if (op.getShift() < 0 || op.getShift() > 15)
    return error() << "expects shift from 0 to 15, got " << op.getShift();
  return inferAccumulatorType(op.getAcc(), op.getSrc(), error);
}

InferredType AbsDiffOp::inferType(Adaptor op, ErrorEmitter error) {
  NamedOperand a = {"a", op.getA()}, b = {"b", op.getB()};
  if (failed(checkElementOf(a, b, error)) ||
      failed(checkScalarOrShapeOf(a, b, error)))
    return failure();
  return getTensorType(a.value);
}

InferredType ThresholdOp::inferType(Adaptor op, ErrorEmitter error) {
  NamedOperand src = {"src", op.getSrc()};
  if (failed(
          checkScalarOrShapeOf(src, {"threshold", op.getThreshold()}, error)) ||
      failed(checkScalarOrShapeOf(src, {"upper", op.getUpper()}, error)))
    return failure();
  for (auto [name, value] : {std::pair{"true_value", op.getTrueValue()},
                             std::pair{"false_value", op.getFalseValue()}})
    if (value < 0 || value > 255)
      return error() << "expects " << name << " from 0 to 255, got " << value;
  return getBytesLike(src.value);
}

InferredType MagnitudeOp::inferType(Adaptor op, ErrorEmitter error) {
  NamedOperand gx = {"gx", op.getGx()}, gy = {"gy", op.getGy()};
  if (failed(checkElementOf(gx, gy, error)) ||
      failed(checkShapeOf(gx, gy, error)))
    return failure();
  return getTensorType(gx.value);
}

InferredType PhaseOp::inferType(Adaptor op, ErrorEmitter error) {
  if (failed(checkShapeOf({"gx", op.getGx()}, {"gy", op.getGy()}, error)))
    return failure();
  return getBytesLike(op.getGx());
}
