#include "Footprint.h"
#include "weft/Analysis/Access.h"
#include "weft/Support/Constants.h"

#include <numeric>

using namespace mlir;

namespace weft {

int64_t countGranules(SmallVector<Progression, 8> progressions,
                      int64_t granule) {
  llvm::sort(progressions, [](Progression a, Progression b) {
    return std::abs(a.stride) < std::abs(b.stride);
  });
  // Progressions merge into `run` until one leaves gaps, which starts the next.
  int64_t total = 1;
  Progression run{1, 1};
  auto closeRun = [&] {
    total *= run.stride == 1 ? ceilDiv(run.count, granule) : run.count;
  };
  for (auto [stride, count] : progressions) {
    int64_t steps = std::abs(stride) / run.stride;
    if (count == 1 || stride == 0)
      continue;
    if (stride % run.stride == 0 &&
        steps <= std::max(run.count, run.stride == 1 ? granule : 1)) {
      run.count += (count - 1) * steps;
    } else {
      closeRun();
      run = {std::abs(stride), count};
    }
  }
  closeRun();
  return total;
}

static void findAlignment(Stream &stream, Type element) {
  stream.elementBytes = getByteWidth(element);
  stream.vectorElements = 16 / stream.elementBytes;
  for (int64_t stride :
       llvm::concat<int64_t>(stream.rootStrides, stream.reductionStrides))
    if (stride != 1)
      stream.vectorElements = std::gcd(stream.vectorElements, stride);
}

Stream Stream::ofRead(ReadOp read, ComputeOp root) {
  Stream stream;
  for (Value coordinate : root.getBody()->getArguments())
    stream.rootStrides.push_back(measureStride(read, coordinate));
  if (isa<ReductionOp>(read->getParentOp()))
    for (Value coordinate : read->getBlock()->getArguments())
      stream.reductionStrides.push_back(measureStride(read, coordinate));
  for (SmallVector<ReadOp> reads = {read}; !reads.empty() && !stream.operand;) {
    Value tensor = reads[0].getTensor();
    if (auto argument = dyn_cast<BlockArgument>(tensor))
      stream.operand = argument.getArgNumber();
    else
      reads = getReads(tensor.getDefiningOp());
  }
  stream.bordered = read.getOutside() != Outside::Never;
  findAlignment(stream, read.getTensor().getType().getElementType());
  return stream;
}

Stream Stream::ofResult(ComputeOp stored, ComputeOp root) {
  Stream stream;
  for (auto [axis, extent] : llvm::enumerate(root.getShape())) {
    Point unit(root.getShape().size());
    unit[axis] = extent > 1 ? 1 : 0;
    stream.rootStrides.push_back(
        linearize(applyMap(stored.getPlacementAttr().getValue(), unit),
                  stored.getShape())
            .getConstant());
  }
  findAlignment(stream, stored.getType().getElementType());
  return stream;
}

} // namespace weft
