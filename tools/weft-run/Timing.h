#ifndef WEFT_RUN_TIMING_H
#define WEFT_RUN_TIMING_H

#include "weft-c/runtime.h"

namespace weft::runtime {

/// Prints the time from submission to completion by the host's clock, then the
/// time of the same commands by the device's.
void printRunTimes(weft_execution *execution, int runs);

/// Prints each dispatch's median time by the device's clock.
void printProfile(const weft_program *program, weft_execution *execution,
                  int runs);

} // namespace weft::runtime

#endif // WEFT_RUN_TIMING_H
