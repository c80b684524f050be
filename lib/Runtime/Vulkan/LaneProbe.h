#ifndef WEFT_RUNTIME_VULKAN_LANEPROBE_H
#define WEFT_RUNTIME_VULKAN_LANEPROBE_H

#include "Vulkan/Device.h"

namespace weft::runtime {

/// Vulkan promises no layout, so this runs a kernel to find those of the shapes
/// that the compiler uses. A shape whose fragments are not laid out by bits, or
/// not alike in every instruction, is left out.
std::vector<LaneLayouts> measureLaneLayouts(const Device &device);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_LANEPROBE_H
