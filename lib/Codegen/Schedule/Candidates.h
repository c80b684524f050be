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
/// Empty unless the kernel suits the target's matrix units.
std::vector<Candidate> listMatrixTiles(KernelOp kernel, const Target &target);

/// How a grid's workgroups share the compute units.
struct Occupancy {
  Occupancy(const Target &target, int64_t groups, int64_t threads,
            int64_t registers, int64_t sharedBytes);

  /// The groups that the busiest unit runs, and in how many waves.
  double groupsPerUnit, waves;
};

} // namespace weft::codegen

#endif // WEFT_CODEGEN_SCHEDULE_CANDIDATES_H
