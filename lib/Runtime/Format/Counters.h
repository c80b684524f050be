// Counters, by which workgroups wait for those of earlier dispatches.

#ifndef WEFT_RUNTIME_FORMAT_COUNTERS_H
#define WEFT_RUNTIME_FORMAT_COUNTERS_H

#include "Format/ProgramFile.h"

namespace weft::runtime {

/// Workgroups compare their counts of runs, so this fails unless each that has
/// one runs exactly once in every run. Expressions and loops are known to be
/// sound.
void checkCounters(const ProgramFile &file);

/// Whether a barrier precedes the dispatch on every driver.
inline bool hasFirmBarrier(const format::Dispatch &dispatch) {
  return dispatch.barrier() && !dispatch.waits();
}

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_COUNTERS_H
