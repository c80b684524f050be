// What a kernel does to wait on counters, and to count.

#ifndef WEFT_DIALECT_KERNEL_COUNTERS_H
#define WEFT_DIALECT_KERNEL_COUNTERS_H

#include "weft/Dialect/Kernel/Ops.h"
#include "weft/Target/Target.h"

#include <set>

namespace weft::kernel {

/// What a run adds to each counter. Less than this stands for the workgroups of
/// an unfinished run, if they share the counter.
inline constexpr int64_t kCountOfRun = 1 << 24;

/// A dispatch's part in the waiting.
struct Role {
  auto operator<=>(const Role &) const = default;

  /// The bindings that dispatches at the same time write, or read.
  std::set<unsigned> awaited, released;
  /// The bindings of constants, which need no wait.
  std::set<unsigned> constants;
  /// That of the table, which the counters and the status word follow.
  unsigned table = 0;
  /// The counters that each workgroup waits for.
  int64_t waits = 0;
  /// Whether all workgroups share one counter, and one row of the table.
  bool isShared = false;
};

/// How often a thread may poll. Zero if the driver leaves no loop turns for it.
int64_t countPolls(FuncOp function, const Target &target);

void addCounters(FuncOp function, const Role &role, int64_t fault,
                 const Target &target);

} // namespace weft::kernel

#endif // WEFT_DIALECT_KERNEL_COUNTERS_H
