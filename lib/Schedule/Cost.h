// A simple model of a GPU. All that it knows of the hardware is in the target's
// MachineModel. The constants in this library are of three other kinds: counts
// of what Weft's own code does, limits on the search, and weights without a
// unit, which are fitted to the kernels' measured times.

#ifndef WEFT_SCHEDULE_COST_H
#define WEFT_SCHEDULE_COST_H

#include "weft/Schedule/Tiling.h"
#include "weft/Support/Numbers.h"

namespace weft {

/// What a grid of workgroups asks of the compute units.
struct Cost {
  /// The cycles of the busiest unit. Groups that are resident together hide
  /// each other's waits.
  double estimate(const Target &target) const;
  /// How many of the groups a unit has room for.
  int64_t countResident(const Target &target) const;

  int64_t groups = 1, threads = 1, registers = 1, sharedBytes = 0;
  /// The cycles for which a group keeps its unit busy, and those of its longest
  /// chain of latencies.
  double work = 0, wait = 0;
  /// The groups at any size.
  Extent grid = 0;
};

/// The cycles from one barrier to the next, for a dispatch of `kernels` that
/// takes the compute units `cycles`.
double estimateDispatch(llvm::ArrayRef<KernelOp> kernels, double cycles,
                        const Target &target);

} // namespace weft

#endif // WEFT_SCHEDULE_COST_H
