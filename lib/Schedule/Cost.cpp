#include "Cost.h"
#include "weft/Analysis/Access.h"

using namespace mlir;

namespace weft {

int64_t Cost::countResident(const Target &target) const {
  const MachineModel &machine = target.machine;
  int64_t allocated = ceilDiv(std::min(registers, machine.registersPerThread),
                              machine.registerGranule) *
                      machine.registerGranule;
  int64_t sharedPerUnit = machine.fullSharedGroupsPerUnit *
                          (target.maxSharedBytes + machine.reservedSharedBytes);
  return std::max<int64_t>(
      1,
      std::min({machine.groupsPerUnit, machine.threadsPerUnit / threads,
                machine.registersPerUnit / (allocated * threads),
                sharedPerUnit / (sharedBytes + machine.reservedSharedBytes)}));
}

double Cost::estimate(const Target &target) const {
  int64_t resident = countResident(target);
  int64_t perUnit = ceilDiv(groups, target.machine.computeUnits);
  auto wave = [&](int64_t count) {
    return count ? std::hypot(real(count) * work, wait) : 0;
  };
  // So many registers that spill to memory double the time.
  constexpr double kCostlySpills = 4;
  const MachineModel &machine = target.machine;
  int64_t room = machine.registersPerThread;
  if (machine.quirks.spillsReadily)
    room = std::min(room, machine.registersPerUnit / threads);
  double spilled = real(std::max<int64_t>(registers - room, 0));
  // After so many waves, workgroups no longer start together, and the last ones
  // end as soon whether or not they fill a wave.
  constexpr double kWavesInStep = 8, kTailWaves = 0.25;
  double waves = real(groups) / real(machine.computeUnits * resident);
  double cycles = waves > kWavesInStep
                      ? (waves + kTailWaves) * wave(resident)
                      : real(perUnit / resident) * wave(resident) +
                            wave(perUnit % resident);
  return cycles * (1 + spilled / kCostlySpills);
}

double estimateDispatch(ArrayRef<KernelOp> kernels, double cycles,
                        const Target &target) {
  const MachineModel &machine = target.machine;
  Interface interface(kernels);
  int64_t bytes = 0;
  for (Value tensor : llvm::concat<Value>(interface.inputs, interface.results))
    bytes += countBytes(tensor);
  return machine.getDispatchCycles() +
         std::hypot(cycles, real(bytes) / machine.memoryBytesPerCycle /
                                real(machine.computeUnits));
}

} // namespace weft
