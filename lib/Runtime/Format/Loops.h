// Indirect dispatches, and the loops that are made of them.

#ifndef WEFT_RUNTIME_FORMAT_LOOPS_H
#define WEFT_RUNTIME_FORMAT_LOOPS_H

#include "Format/ProgramFile.h"

namespace weft::runtime {

/// Fails unless they are sound. The dispatches' bindings are known to be.
void checkLoops(const ProgramFile &file);

/// Whether it writes the workgroup counts of others.
bool isLauncher(const format::Dispatch &dispatch);
/// The loop that starts at a dispatch, or null.
const format::Loop *findLoopAt(const ProgramFile &file, uint32_t dispatch);
/// Where in Launches each step says whether the loop goes on.
uint64_t locateFlag(const ProgramFile &file, const format::Loop &loop);

inline uint32_t getMostSteps(const format::Loop &loop) {
  return loop.max_steps() ? loop.max_steps() : format::kMaxLoopSteps;
}
/// "a loop", or "the loop of node 'name'".
std::string describeLoop(const ProgramFile &file, const format::Loop &loop);
/// The error of a loop with no bound that has taken its most steps.
std::string describeOverrun(const ProgramFile &file, const format::Loop &loop);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_LOOPS_H
