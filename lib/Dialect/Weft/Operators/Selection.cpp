#include "Rules.h"

using namespace mlir;
using namespace weft;

static Type getIndexElementType(Value operand) {
  return IntegerType::get(operand.getContext(), 32);
}

InferredType ArgReduceOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  int64_t axis = op.getAxis();
  if (failed(checkAxis(axis, input, error)))
    return failure();
  if (input.getDimSize(axis) == 0)
    return error() << "expects elements along axis " << axis << ", got "
                   << input;
  if (op.getReduction() != ReductionKind::Max &&
      op.getReduction() != ReductionKind::Min)
    return error() << "expects reduction max or min, got "
                   << stringifyEnum(op.getReduction());
  SmallVector<int64_t> shape(input.getShape());
  shape[axis] = 1;
  if (!op.getKeepDims())
    shape.erase(shape.begin() + axis);
  return RankedTensorType::get(shape, getIndexElementType(op.getInput()));
}

InferredType ArgSortOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  if (failed(checkAxis(op.getAxis(), input, error)))
    return failure();
  SmallVector<int64_t> shape(input.getShape());
  int64_t extent = std::exchange(shape[op.getAxis()], op.getCount());
  if (op.getCount() < 0 || op.getCount() > extent)
    return error() << "expects a count from 0 to " << extent << ", got "
                   << op.getCount();
  return RankedTensorType::get(shape, getIndexElementType(op.getInput()));
}

/// `part` lies within `input`, whatever its extent along `axis`.
static LogicalResult checkWithin(StringRef name, RankedTensorType part,
                                 RankedTensorType input, int64_t axis,
                                 ErrorEmitter error) {
  if (failed(checkAxis(axis, input, error)))
    return failure();
  if (part.getRank() != input.getRank() ||
      llvm::any_of(llvm::seq(input.getRank()), [&](int64_t other) {
        return other != axis &&
               part.getDimSize(other) > input.getDimSize(other);
      }))
    return error() << "expects " << name << " within the input's shape "
                   << formatList(input.getShape()) << " on all axes but "
                   << axis << ", got " << formatList(part.getShape());
  return success();
}

InferredType CheckIndexOp::inferType(Adaptor op, ErrorEmitter) {
  return getTensorType(op.getInput());
}

std::string CheckIndexOp::describeFault() {
  return "an index is out of range: expected " + std::to_string(getMin()) +
         " to " + std::to_string(getMax());
}

InferredType GatherElementsOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  RankedTensorType indices = getTensorType(op.getIndices());
  if (failed(checkWithin("indices", indices, input, op.getAxis(), error)))
    return failure();
  if (input.getNumElements() == 0 && indices.getNumElements() > 0)
    return error() << "expects elements along axis " << op.getAxis() << ", got "
                   << input;
  return indices.clone(input.getElementType());
}

InferredType ScatterOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  RankedTensorType updates = getTensorType(op.getUpdates());
  ArrayRef<int64_t> indices = getTensorType(op.getIndices()).getShape();
  if (failed(checkWithin("updates", updates, input, op.getAxis(), error)) ||
      failed(checkSameElementType(op.getInput(), op.getUpdates(), error)))
    return failure();
  auto stretches = [](int64_t a, int64_t b) { return a == 1 || a == b; };
  if (!llvm::all_of_zip(indices, updates.getShape(), stretches) ||
      indices[op.getAxis()] != updates.getDimSize(op.getAxis()))
    return error() << "expects indices of the updates' shape "
                   << formatList(updates.getShape())
                   << ", or of extent 1 on other axes than " << op.getAxis()
                   << ", got " << formatList(indices);
  if (op.getUpdate() != Update::Replace && input.getElementType().isInteger(1))
    return error() << "expects numbers for update "
                   << stringifyEnum(op.getUpdate()) << ", got i1";
  return input;
}

InferredType NmsOp::inferType(Adaptor op, ErrorEmitter error) {
  ArrayRef<int64_t> boxes = getTensorType(op.getBoxes()).getShape();
  ArrayRef<int64_t> scores = getTensorType(op.getScores()).getShape();
  if (scores.size() != 3 || boxes != ArrayRef<int64_t>{scores[0], scores[2], 4})
    return error() << "expects boxes [B, N, 4] and scores [B, C, N], got "
                   << formatList(boxes) << " and " << formatList(scores);
  for (Value threshold : {op.getIou(), op.getLeastScore()})
    if (getTensorType(threshold).getRank() != 0)
      return error() << "expects scalar thresholds, got "
                     << threshold.getType();
  if (op.getCapacity() < 0)
    return error() << "expects capacity >= 0, got " << op.getCapacity();
  return makeTensorType({scores[0], scores[1], op.getCapacity()},
                        getIndexElementType(op.getBoxes()), error);
}
