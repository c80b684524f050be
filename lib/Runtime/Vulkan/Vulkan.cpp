#include "Vulkan/Vulkan.h"

#include "Format/Error.h"
#include "Vulkan/Process.h"

namespace weft::runtime {

static std::string describe(VkResult result) {
  switch (result) {
  case VK_ERROR_OUT_OF_HOST_MEMORY:
    return "out of host memory";
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    return "out of device memory";
  case VK_ERROR_INITIALIZATION_FAILED:
    return blameFork() ? blameFork() : "the driver failed to initialize";
  case VK_ERROR_DEVICE_LOST:
    return "the device was lost";
  case VK_ERROR_MEMORY_MAP_FAILED:
    return "memory could not be mapped";
  case VK_ERROR_LAYER_NOT_PRESENT:
    return "a Vulkan layer that was asked for is missing";
  case VK_ERROR_TOO_MANY_OBJECTS:
    return "the driver has too many objects";
  case VK_ERROR_UNKNOWN:
    return "the driver failed and gave no reason";
  default:
    return concat("VkResult ", static_cast<int>(result));
  }
}

void check(VkResult result, std::string_view action) {
  if (result < 0)
    fail("cannot ", action, ": ", describe(result));
}

} // namespace weft::runtime
