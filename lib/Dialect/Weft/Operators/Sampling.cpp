#include "Rules.h"

using namespace mlir;
using namespace weft;

InferredType GridSampleOp::inferType(Adaptor op, ErrorEmitter error) {
  RankedTensorType input = getTensorType(op.getInput());
  int64_t rank = std::clamp<int64_t>(input.getRank(), 3, 5);
  if (failed(checkBatch("input", op.getInput(), rank, error)))
    return failure();
  Shape shape = shapeOf(op.getGrid());
  Extent batch = extentOf(op.getInput(), 0);
  if (std::ssize(shape) != rank ||
      !unifyShapes({shape.front(), shape.back()}, {batch, rank - 2},
                   "expects a grid for each image, with a coordinate for each "
                   "spatial axis",
                   error))
    return error() << "expects a grid of rank " << rank << " and shape ["
                   << batch << ", ..., " << rank - 2 << "], got "
                   << formatList(shape);
  shape.front() = batch;
  shape.back() = extentOf(op.getInput(), rank - 1);
  return makeTensorType(shape, input.getElementType(), error);
}

InferredType RoiAlignOp::inferType(Adaptor op, ErrorEmitter error) {
  // Up to here, the count of a bin's samples fits a kernel's 32 bits.
  constexpr int64_t kMax = 16000;
  if (failed(checkRank("input", op.getInput(), 4, error)) ||
      failed(checkList("size", op.getSize(), 2, 1, error)))
    return failure();
  RankedTensorType input = getTensorType(op.getInput());
  Shape shape = shapeOf(input);
  std::string rule =
      "expects a height and width of at most " + std::to_string(kMax);
  if (!error.requireAtLeast(kMax, shape[1], rule) ||
      !error.requireAtLeast(kMax, shape[2], rule))
    return error() << rule << ", got " << input;
  Shape regions = shapeOf(op.getBoxes()), images = shapeOf(op.getImages());
  constexpr StringLiteral kRule = "expects boxes [R, 4] and images [R]";
  if (images.size() != 1 || !unifyShapes(regions, {images[0], 4}, kRule, error))
    return error() << kRule << ", got " << formatList(regions) << " and "
                   << formatList(images);
  if (op.getSamplingRatio() < 0 || op.getSamplingRatio() > kMax)
    return error() << "expects sampling_ratio from 0 to " << kMax << ", got "
                   << op.getSamplingRatio();
  if (op.getPooling() != PoolingKind::Avg &&
      op.getPooling() != PoolingKind::Max)
    return error() << "expects pooling avg or max, got "
                   << stringifyEnum(op.getPooling());
  return makeTensorType(
      {regions[0], op.getSize()[0], op.getSize()[1], shape[3]},
      input.getElementType(), error);
}
