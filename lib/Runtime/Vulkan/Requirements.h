#ifndef WEFT_RUNTIME_VULKAN_REQUIREMENTS_H
#define WEFT_RUNTIME_VULKAN_REQUIREMENTS_H

#include "Format/Sizes.h"
#include "Vulkan/Device.h"

namespace weft::runtime {

/// Fails, by name, on a feature, matrix shape or limit that the device lacks.
void checkRequirements(const ProgramFile &program, const Adapter &adapter);
/// The same for the limits that depend on the size.
void checkRequirements(const Sizes &sizes, const Adapter &adapter);
/// Fails unless the device has every lane layout that the program relies on.
void compareLaneLayouts(const ProgramFile &program, const Device &device);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_REQUIREMENTS_H
