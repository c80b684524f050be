// Windows, and amdgpu on Linux, reset a GPU whose submission takes about two
// seconds. Nothing tells how long one will take, so this estimates it for a
// slow device of the same kind.

#ifndef WEFT_RUNTIME_VULKAN_WATCHDOG_H
#define WEFT_RUNTIME_VULKAN_WATCHDOG_H

#include "Format/Sizes.h"
#include "Vulkan/Adapter.h"

namespace weft::runtime {

/// The share of one submission that a dispatch takes. It may be more than 1.
double estimateLoad(const Adapter &adapter, const Sizes &sizes,
                    uint32_t dispatch);

/// Into how many submissions the longest axis of its grid is cut.
uint64_t countParts(const Adapter &adapter, const SizedDispatch &dispatch,
                    double load);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_WATCHDOG_H
