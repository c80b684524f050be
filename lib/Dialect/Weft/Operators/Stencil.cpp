#include "Rules.h"

using namespace mlir;
using namespace weft;

constexpr int64_t kMaxTaps = 65536;
/// A median is a sorting network, with no loops.
constexpr int64_t kMaxMedianTaps = 81;

template <typename Adaptor>
static LogicalResult checkStencil(Adaptor op, int64_t mostTaps,
                                  ErrorEmitter error) {
  ArrayRef<int64_t> size = op.getSize();
  Type element = getTensorType(op.getSrc()).getElementType();
  if (failed(checkImage("src", op.getSrc(), error)) ||
      failed(checkBorderValue(op.getBorderValue(), element, error)) ||
      failed(checkList("size", size, 2, 1, error)))
    return failure();
  if (size[0] * size[1] > mostTaps)
    return error() << "expects a size of at most " << mostTaps
                   << " pixels, got " << formatList(size);
  return success();
}

static LogicalResult checkFillsBox(StringRef name, ArrayRef<int64_t> entries,
                                   ArrayRef<int64_t> size, ErrorEmitter error) {
  if (std::ssize(entries) != size[0] * size[1])
    return error() << "expects " << size[0] * size[1] << " entries in " << name
                   << " for size " << formatList(size) << ", got "
                   << entries.size();
  return success();
}

template <typename Adaptor>
static InferredType inferRankType(Adaptor op, int64_t mostTaps,
                                  ErrorEmitter error) {
  if (failed(checkStencil(op, mostTaps, error)))
    return failure();
  if (std::optional<ArrayRef<int64_t>> mask = op.getMask()) {
    if (failed(checkFillsBox("mask", *mask, op.getSize(), error)))
      return failure();
    int64_t ones = llvm::count(*mask, 1);
    if (ones == 0 || ones + llvm::count(*mask, 0) != std::ssize(*mask))
      return error() << "expects a mask of zeros and at least one 1, got "
                     << formatList(*mask);
  }
  return getTensorType(op.getSrc());
}

InferredType DilateOp::inferType(Adaptor op, ErrorEmitter error) {
  return inferRankType(op, kMaxTaps, error);
}

InferredType ErodeOp::inferType(Adaptor op, ErrorEmitter error) {
  return inferRankType(op, kMaxTaps, error);
}

InferredType MedianOp::inferType(Adaptor op, ErrorEmitter error) {
  return inferRankType(op, kMaxMedianTaps, error);
}

InferredType FilterOp::inferType(Adaptor op, ErrorEmitter error) {
  if (failed(checkStencil(op, kMaxTaps, error)) ||
      failed(checkFillsBox("weights", op.getWeights(), op.getSize(), error)))
    return failure();
  // Under these limits, a sum and its rounding fit 32 bits.
  constexpr int64_t kMaxDivisor = 1 << 24;
  RankedTensorType type = getTensorType(op.getSrc());
  Type element = type.getElementType();
  uint64_t mostGain = element.isInteger(16) ? 1 << 14 : 1 << 22, gain = 0;
  for (int64_t weight : op.getWeights())
    gain = llvm::SaturatingAdd(gain, llvm::AbsoluteValue(weight));
  if (gain > mostGain)
    return error() << "expects weights whose absolute values sum to at most "
                   << mostGain << " for " << element << ", got " << gain;
  if (op.getDivisor() < 1 || op.getDivisor() > kMaxDivisor)
    return error() << "expects divisor from 1 to " << kMaxDivisor << ", got "
                   << op.getDivisor();
  if (op.getTo().isInteger() != element.isInteger())
    return error() << "expects "
                   << (element.isInteger() ? "an integer" : "a float")
                   << " result for src of " << element << ", got "
                   << op.getTo();
  return type.clone(op.getTo());
}
