// The schedules that a kernel could have, each with the time that a simple
// model of a GPU expects of it.

#ifndef WEFT_CODEGEN_SCHEDULE_CANDIDATES_H
#define WEFT_CODEGEN_SCHEDULE_CANDIDATES_H

#include "Tiling.h"

namespace weft::codegen {

inline double real(int64_t number) { return static_cast<double>(number); }

struct Candidate {
  mlir::Attribute schedule;
  double cycles;
};

std::vector<Candidate> listThreadTiles(KernelOp kernel, const Target &target);
/// These two are empty unless the kernel suits the target's matrix units.
std::vector<Candidate> listMatrixTiles(KernelOp kernel, const Target &target);
std::vector<Candidate> listAttentionTiles(KernelOp kernel,
                                          const Target &target);

/// How a grid's workgroups share the compute units.
struct Occupancy {
  Occupancy(const Target &target, int64_t groups, int64_t threads,
            int64_t registers, int64_t sharedBytes);

  /// The cycles of the busiest unit, if a group keeps it busy for `work` cycles
  /// and has a chain of `wait`. Groups that are resident together hide each
  /// other's waits.
  double estimate(double work, double wait) const;

  int64_t groupsPerUnit, resident;
};

} // namespace weft::codegen

#endif // WEFT_CODEGEN_SCHEDULE_CANDIDATES_H
