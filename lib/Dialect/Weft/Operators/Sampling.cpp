#include "Rules.h"

using namespace mlir;
using namespace weft;

InferredType GridSampleOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  int64_t rank = std::clamp<int64_t>(input.getRank(), 3, 5);
  if (failed(checkBatch("input", op.getInput(), rank, error)))
    return failure();
  SmallVector<int64_t> shape(getTensorType(op.getGrid()).getShape());
  if (std::ssize(shape) != rank || shape.front() != input.getDimSize(0) ||
      shape.back() != rank - 2)
    return error() << "expects a grid of rank " << rank << " and shape ["
                   << input.getDimSize(0) << ", ..., " << rank - 2 << "], got "
                   << formatList(shape);
  shape.back() = input.getShape().back();
  return makeTensorType(shape, input.getElementType(), error);
}

InferredType RoiAlignOp::inferType(Adaptor op, ErrorEmitter error) {
  // Up to here, the count of a bin's samples fits a kernel's 32 bits.
  constexpr int64_t kMax = 16000;
  if (failed(checkRank("input", op.getInput(), 4, error)) ||
      failed(checkList("size", op.getSize(), 2, 1, error)))
    return failure();
  RankedTensorType input = getTensorType(op.getInput());
  if (std::max(input.getDimSize(1), input.getDimSize(2)) > kMax)
    return error() << "expects a height and width of at most " << kMax
                   << ", got " << input;
  ArrayRef<int64_t> regions = getTensorType(op.getBoxes()).getShape();
  ArrayRef<int64_t> images = getTensorType(op.getImages()).getShape();
  if (images.size() != 1 || regions != ArrayRef<int64_t>{images[0], 4})
    return error() << "expects boxes [R, 4] and images [R], got "
                   << formatList(regions) << " and " << formatList(images);
  if (op.getSamplingRatio() < 0 || op.getSamplingRatio() > kMax)
    return error() << "expects sampling_ratio from 0 to " << kMax << ", got "
                   << op.getSamplingRatio();
  if (op.getPooling() != PoolingKind::Avg &&
      op.getPooling() != PoolingKind::Max)
    return error() << "expects pooling avg or max, got "
                   << stringifyEnum(op.getPooling());
  return makeTensorType(
      {images[0], op.getSize()[0], op.getSize()[1], input.getDimSize(3)},
      input.getElementType(), error);
}
