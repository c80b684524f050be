#include "Instance.h"

#include "Error.h"

#include <algorithm>
#include <vector>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace weft::runtime {

/// The loader is never closed: drivers leave threads and exit handlers behind.
static PFN_vkGetInstanceProcAddr openLoader() {
#ifdef _WIN32
  HMODULE library = LoadLibraryExW(L"vulkan-1.dll", nullptr,
                                   LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  auto *entry = reinterpret_cast<void *>(
      library ? GetProcAddress(library, "vkGetInstanceProcAddr") : nullptr);
  const char *cause = "vulkan-1.dll is missing";
#else
#if defined(__ANDROID__)
  constexpr const char *kLoader = "libvulkan.so";
#elif defined(__APPLE__)
  constexpr const char *kLoader = "libvulkan.1.dylib";
#else
  constexpr const char *kLoader = "libvulkan.so.1";
#endif
  void *library = dlopen(kLoader, RTLD_NOW | RTLD_LOCAL);
  void *entry = library ? dlsym(library, "vkGetInstanceProcAddr") : nullptr;
  const char *cause = entry ? "" : dlerror();
#endif
  if (!entry)
    fail("no Vulkan device: the Vulkan loader is not installed (", cause, ")");
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
}

static bool offers(PFN_vkGetInstanceProcAddr lookUp, std::string_view name) {
  auto enumerate = reinterpret_cast<PFN_vkEnumerateInstanceExtensionProperties>(
      lookUp(nullptr, "vkEnumerateInstanceExtensionProperties"));
  uint32_t count = 0;
  check(enumerate(nullptr, &count, nullptr), "start Vulkan");
  std::vector<VkExtensionProperties> extensions(count);
  check(enumerate(nullptr, &count, extensions.data()), "start Vulkan");
  return std::ranges::any_of(extensions, [&](const auto &extension) {
    return extension.extensionName == name;
  });
}

std::mutex &getLifetimeMutex() {
  static std::mutex mutex;
  return mutex;
}

std::shared_ptr<const Instance> Instance::getOwn() {
  static std::weak_ptr<const Instance> shared;
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  std::shared_ptr<const Instance> instance = shared.lock();
  if (!instance) {
    instance.reset(new Instance);
    shared = instance;
  }
  return instance;
}

Instance::Instance() {
  std::scoped_lock lock(getLifetimeMutex());
  static const PFN_vkGetInstanceProcAddr lookUp = openLoader();
  if (!lookUp(nullptr, "vkEnumerateInstanceVersion"))
    fail("no Vulkan device: the Vulkan loader is older than 1.1");

  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .pEngineName = "Weft",
                                .apiVersion = apiVersion};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  // Unless asked, the loader hides drivers such as MoltenVK.
  const char *portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
  if (offers(lookUp, portability)) {
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    info.enabledExtensionCount = 1;
    info.ppEnabledExtensionNames = &portability;
  }
  auto create = reinterpret_cast<PFN_vkCreateInstance>(
      lookUp(nullptr, "vkCreateInstance"));
  VkResult result = create(&info, nullptr, &handle);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    fail("no Vulkan device: the Vulkan loader found no driver");
  check(result, "start Vulkan");
  loadFunctions(lookUp);
}

Instance::Instance(PFN_vkGetInstanceProcAddr lookUp, VkInstance borrowed,
                   uint32_t version)
    : handle(borrowed), isBorrowed(true) {
  if (version < VK_API_VERSION_1_1)
    fail("the instance's api_version must be Vulkan 1.1 or later");
  apiVersion = std::min(apiVersion, version);
  loadFunctions(lookUp);
}

Instance::~Instance() {
  std::scoped_lock lock(getLifetimeMutex());
  if (!isBorrowed)
    vkDestroyInstance(handle, nullptr);
}

void Instance::loadFunctions(PFN_vkGetInstanceProcAddr lookUp) {
#define WEFT_LOAD(name)                                                        \
  name = reinterpret_cast<PFN_##name>(lookUp(handle, #name));
  WEFT_INSTANCE_FUNCTIONS(WEFT_LOAD)
#undef WEFT_LOAD
}

} // namespace weft::runtime
