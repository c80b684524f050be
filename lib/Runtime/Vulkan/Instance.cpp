#include "Vulkan/Instance.h"

#include "Format/Error.h"
#include "Vulkan/Loader.h"

#include <algorithm>
#include <vector>

namespace weft::runtime {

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

static std::weak_ptr<const Instance> own;

std::shared_ptr<const Instance> Instance::getOwn() {
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  std::shared_ptr<const Instance> instance = own.lock();
  if (!instance) {
    keepLibrariesOf([&] { instance.reset(new Instance); });
    own = instance;
    watchExitAfter(Milestone::Instance);
  }
  return instance;
}

void Instance::destroyOwn() {
  if (std::shared_ptr<const Instance> instance = own.lock())
    instance->vkDestroyInstance(instance->handle, nullptr);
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
  if (result < 0 && blameFork())
    fail(blameFork());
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
