#include "Rules.h"

using namespace mlir;
using namespace weft;

LogicalResult weft::checkZeroPoint(StringRef name, Value zero, Value levels,
                                   ShapeRef shape, ErrorEmitter error) {
  RankedTensorType type = getTensorType(zero);
  Type element = getTensorType(levels).getElementType();
  if (type.getElementType() != element)
    return error() << "expects " << name << " to have its operand's element "
                   << "type (" << element << "), got " << type.getElementType();
  if (!requireBroadcast(shapeOf(type), shape,
                        "expects " + name + " to broadcast to its operand",
                        error))
    return error() << "expects " << name << " to broadcast to "
                   << formatList(shape) << ", got shape "
                   << formatList(shapeOf(type));
  return success();
}

FailureOr<Type> weft::inferSumType(Value lhs, Value rhs, Value bias,
                                   const Extent &channels, ErrorEmitter error) {
  bool multipliesBytes = getTensorType(lhs).getElementTypeBitWidth() == 8 &&
                         getTensorType(rhs).getElementTypeBitWidth() == 8;
  Type sums = IntegerType::get(lhs.getContext(), multipliesBytes ? 32 : 64);
  if (bias && (getTensorType(bias).getElementType() != sums ||
               !unifyShapes(shapeOf(bias), channels,
                            "expects one bias per channel", error)))
    return error() << "expects a bias of type " << getTensorType(channels, sums)
                   << ", got " << bias.getType();
  return sums;
}

InferredType IntegerMatmulOp::inferType(Adaptor op, ErrorEmitter error) {
  Shape lhs = shapeOf(op.getLhs()), rhs = shapeOf(op.getRhs());
  if (lhs.size() < 2 || rhs.size() < 2 || lhs.back() == 0 ||
      !error.requireEqual(lhs.back(), rhs.end()[-2],
                          "expects one rhs row per lhs column"))
    return error() << "expects shapes [..., M, K] and [..., K, N] where K is "
                      "not 0, got "
                   << formatList(lhs) << " and " << formatList(rhs);
  auto shape = broadcastShapes(ShapeRef(lhs).drop_back(2),
                               ShapeRef(rhs).drop_back(2), error);
  lhs.back() = rhs.end()[-2] = 1;
  if (failed(shape) ||
      failed(checkZeroPoint("lhs_zero", op.getLhsZero(), op.getLhs(), lhs,
                            error)) ||
      failed(
          checkZeroPoint("rhs_zero", op.getRhsZero(), op.getRhs(), rhs, error)))
    return failure();
  FailureOr<Type> sums =
      inferSumType(op.getLhs(), op.getRhs(), op.getBias(), rhs.back(), error);
  if (failed(sums))
    return failure();
  shape->append({lhs.end()[-2], rhs.back()});
  return makeTensorType(*shape, *sums, error);
}

static InferredType broadcastOperands(ValueRange operands, Type element,
                                      ErrorEmitter error) {
  FailureOr<Shape> shape = Shape();
  for (Value operand : operands) {
    shape = broadcastShapes(*shape, shapeOf(operand), error);
    if (failed(shape))
      return failure();
  }
  return makeTensorType(*shape, element, error);
}

InferredType RescaleOp::inferType(Adaptor op, ErrorEmitter error) {
  Type to = op.getTo();
  unsigned bits = to.getIntOrFloatBitWidth();
  if (to.isUnsignedInteger() ? !llvm::isUIntN(bits, op.getZeroPoint())
                             : !llvm::isIntN(bits, op.getZeroPoint()))
    return error() << "expects a zero_point that " << to << " can hold, got "
                   << op.getZeroPoint();
  return broadcastOperands(op.getOperands(), to, error);
}

InferredType QuantizeOp::inferType(Adaptor op, ErrorEmitter error) {
  return broadcastOperands(op.getOperands(),
                           getTensorType(op.getZeroPoint()).getElementType(),
                           error);
}

InferredType RequantizeOp::inferType(Adaptor op, ErrorEmitter error) {
  return broadcastOperands(op.getOperands(),
                           getTensorType(op.getZeroPoint()).getElementType(),
                           error);
}

InferredType DequantizeOp::inferType(Adaptor op, ErrorEmitter error) {
  if (failed(checkSameElementType(op.getInput(), op.getZeroPoint(), error)))
    return failure();
  return broadcastOperands(
      op.getOperands(), getTensorType(op.getScale()).getElementType(), error);
}

InferredType CountLeadingZerosOp::inferType(Adaptor op, ErrorEmitter) {
  return getTensorType(op.getInput());
}
