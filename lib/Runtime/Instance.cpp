#include "Instance.h"

#include "Error.h"

#include <dlfcn.h>

namespace weft::runtime {

/// The loader is never closed: drivers leave threads and exit handlers behind.
static PFN_vkGetInstanceProcAddr openLoader() {
#ifdef __ANDROID__
  void *library = dlopen("libvulkan.so", RTLD_NOW | RTLD_LOCAL);
#else
  void *library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
#endif
  void *entry = library ? dlsym(library, "vkGetInstanceProcAddr") : nullptr;
  if (!entry)
    fail("no Vulkan device: the Vulkan loader is not installed (", dlerror(),
         ")");
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
}

Instance::Instance() {
  static const PFN_vkGetInstanceProcAddr lookUp = openLoader();
  if (!lookUp(nullptr, "vkEnumerateInstanceVersion"))
    fail("no Vulkan device: the Vulkan loader is older than 1.1");

  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .pEngineName = "Weft",
                                .apiVersion = kApiVersion};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  auto create = reinterpret_cast<PFN_vkCreateInstance>(
      lookUp(nullptr, "vkCreateInstance"));
  VkResult result = create(&info, nullptr, &handle);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    fail("no Vulkan device: the Vulkan loader found no driver");
  check(result, "start Vulkan");

#define WEFT_LOAD(name)                                                        \
  name = reinterpret_cast<PFN_##name>(lookUp(handle, #name));
  WEFT_INSTANCE_FUNCTIONS(WEFT_LOAD)
#undef WEFT_LOAD
}

} // namespace weft::runtime
