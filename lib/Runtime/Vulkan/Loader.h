// The Vulkan loader and the drivers, as shared libraries.

#ifndef WEFT_RUNTIME_VULKAN_LOADER_H
#define WEFT_RUNTIME_VULKAN_LOADER_H

#include "Vulkan/Vulkan.h"

#include <functional>

namespace weft::runtime {

/// The loader is never closed: drivers leave threads and exit handlers behind.
PFN_vkGetInstanceProcAddr openLoader();

/// Calls `load`, and keeps the libraries that it loads until the process ends.
/// The loader unloads a driver with the last instance, but a driver may have
/// left destructors with the threads that used it, which run when those end.
void keepLibrariesOf(const std::function<void()> &load);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_LOADER_H
