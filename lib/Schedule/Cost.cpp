#include "Cost.h"
#include "weft/Support/Constants.h"

using namespace mlir;

namespace weft {

double Cost::estimate(const Target &target) const {
  // Vulkan does not tell what a unit holds. These are typical.
  constexpr int64_t kThreads = 2048, kGroups = 32;
  constexpr int64_t kGroupsOfFullSharedMemory = 2, kSharedBytesReserved = 1024;
  int64_t resident = std::max<int64_t>(
      1, std::min({kGroups, kThreads / threads,
                   kRegistersPerUnit / (ceilDiv(registers, 8) * 8 * threads),
                   kGroupsOfFullSharedMemory *
                       (target.maxSharedBytes + kSharedBytesReserved) /
                       (sharedBytes + kSharedBytesReserved)}));
  int64_t perUnit = ceilDiv(groups, target.computeUnits);
  auto wave = [&](int64_t count) {
    return count ? std::hypot(real(count) * work, wait) : 0;
  };
  return real(perUnit / resident) * wave(resident) + wave(perUnit % resident);
}

double estimateDispatch(ArrayRef<KernelOp> kernels, double cycles,
                        const Target &target) {
  constexpr double kBarrierCycles = 3000, kMemoryBytesPerCycle = 20;
  Interface interface(kernels);
  int64_t bytes = 0;
  for (Value tensor : llvm::concat<Value>(interface.inputs, interface.results))
    bytes += getByteSize(cast<RankedTensorType>(tensor.getType()));
  return kBarrierCycles +
         std::hypot(cycles, real(bytes) / kMemoryBytesPerCycle /
                                real(target.computeUnits));
}

} // namespace weft
