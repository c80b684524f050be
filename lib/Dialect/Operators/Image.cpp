#include "Rules.h"

using namespace mlir;
using namespace weft;

static InferredType inferAccumulatorType(Value acc, Value src,
                                         ErrorEmitter error) {
  RankedTensorType type = getTensorType(acc);
  ArrayRef<int64_t> shape = getTensorType(src).getShape();
  if (shape != type.getShape())
    return error() << "expects a source of the accumulator's shape ("
                   << formatList(type.getShape()) << "), got "
                   << formatList(shape);
  return type;
}

InferredType AccumulateOp::inferType(Adaptor op, ErrorEmitter error) {
  return inferAccumulatorType(op.getAcc(), op.getSrc(), error);
}

InferredType AccumulateWeightedOp::inferType(Adaptor op, ErrorEmitter error) {
  if (!(op.getAlpha() >= 0 && op.getAlpha() <= 1))
    return error() << "expects alpha from 0 to 1, got "
                   << formatNumber(op.getAlpha());
  return inferAccumulatorType(op.getAcc(), op.getSrc(), error);
}

InferredType AccumulateSquaredOp::inferType(Adaptor op, ErrorEmitter error) {
  if (op.getShift() < 0 || op.getShift() > 15)
    return error() << "expects shift from 0 to 15, got " << op.getShift();
  return inferAccumulatorType(op.getAcc(), op.getSrc(), error);
}

InferredType DilateOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType type = getTensorType(op.getSrc());
  if (type.getRank() < 2 || type.getRank() > 4 || type.getNumElements() == 0)
    return error() << "expects a non-empty image of rank 2, 3 or 4, got "
                   << type;
  if (failed(
          checkBorderValue(op.getBorderValue(), type.getElementType(), error)))
    return failure();
  return type;
}
