#ifndef WEFT_RUNTIME_VULKAN_FLOATCONTROLS_H
#define WEFT_RUNTIME_VULKAN_FLOATCONTROLS_H

#include "Vulkan/Adapter.h"

namespace weft::runtime {

/// A kernel's SPIR-V, asking for IEEE arithmetic in the strongest way that the
/// device knows. Files say it in the way that nearly all know, so that one file
/// suits them all.
std::vector<uint32_t> adaptFloatControls(const format::Kernel &kernel,
                                         const Adapter &adapter);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_FLOATCONTROLS_H
