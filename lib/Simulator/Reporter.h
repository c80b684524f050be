// Puts faults into words, with the kernel and the nodes that it came from.

#ifndef WEFT_SIMULATOR_REPORTER_H
#define WEFT_SIMULATOR_REPORTER_H

#include "Format/Error.h"
#include "Format/Sizes.h"
#include "Kernel.h"

namespace weft::simulator {

using runtime::concat;

namespace fault {
inline constexpr const char *kOutOfBounds = "an access out of bounds",
                            *kMisaligned = "a misaligned access",
                            *kReadOnly = "a write to read-only memory",
                            *kUnwritten = "a read of memory never written",
                            *kUndefined = "an undefined result",
                            *kIncomplete = "an incomplete result",
                            *kRace = "a data race",
                            *kOutOfStep = "a counter out of step",
                            *kDivergence = "divergent control flow";
} // namespace fault

class Reporter {
public:
  Reporter(const runtime::Sizes &sizes, std::span<const Kernel> kernels)
      : sizes(sizes), file(sizes.file), kernels(kernels) {}

  [[noreturn]] void report(const char *fault, uint32_t dispatch,
                           const std::string &detail) const;
  /// An undefined value has reached `sink`, where it can be observed. The
  /// fault is laid to the dispatch that made the value.
  [[noreturn]] void reportUndefined(const Origin &origin,
                                    const std::string &sink) const;

  std::string describeDispatch(uint32_t dispatch) const;
  std::string describeArray(uint32_t dispatch, uint32_t array) const;
  std::string describeSpace(format::Space space, uint32_t index) const;

private:
  const runtime::Sizes &sizes;
  const runtime::ProgramFile &file;
  std::span<const Kernel> kernels;
};

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_REPORTER_H
