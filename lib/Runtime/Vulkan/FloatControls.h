#ifndef WEFT_RUNTIME_VULKAN_FLOATCONTROLS_H
#define WEFT_RUNTIME_VULKAN_FLOATCONTROLS_H

#include "Vulkan/Adapter.h"
#include "Vulkan/SpirvModule.h"

namespace weft::runtime {

/// Makes a kernel ask for IEEE arithmetic in the strongest way that the device
/// knows. Files say it in the way that nearly all know, so that one file suits
/// them all.
void adaptFloatControls(spirv::Module &module, const Adapter &adapter);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_FLOATCONTROLS_H
