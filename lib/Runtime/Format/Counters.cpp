#include "Format/Counters.h"

namespace weft::runtime {

static bool usesCounters(const format::Dispatch &dispatch) {
  return dispatch.waits() ||
         std::ranges::count(elementsOf(dispatch.bindings()),
                            format::Space::Counters, &format::Binding::space);
}

void checkCounters(const ProgramFile &file) {
  for (uint32_t i = 0; i < file->dispatches()->size(); ++i) {
    const format::Dispatch &dispatch = *file->dispatches()->Get(i);
    if (!usesCounters(dispatch))
      continue;
    bool repeats = std::ranges::any_of(
        elementsOf(file->loops()), [&](const format::Loop *loop) {
          return i >= loop->first() && i - loop->first() < loop->count();
        });
    if (repeats || dispatch.indirect())
      malformed("dispatch ", i,
                " uses counters, but its workgroups do not run exactly once in "
                "every run");
  }
}

} // namespace weft::runtime
