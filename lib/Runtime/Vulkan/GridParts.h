// Launching a dispatch's workgroups in parts. vkCmdDispatchBase is made for
// that, but on NVIDIA's driver 580 the later parts' workgroups never ran, and
// it cannot tell a kernel the size of the whole grid.

#ifndef WEFT_RUNTIME_VULKAN_GRIDPARTS_H
#define WEFT_RUNTIME_VULKAN_GRIDPARTS_H

#include "Vulkan/SpirvModule.h"

#include <array>

namespace weft::runtime {

/// The push constants of such a kernel.
struct GridPart {
  alignas(16) std::array<uint32_t, 3> first;
  alignas(16) std::array<uint32_t, 3> whole;
};

/// Makes the kernel add a `GridPart`'s first workgroup to its own, and take the
/// size of its grid from there.
void readGridPart(spirv::Module &module);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_GRIDPARTS_H
