#include "FaultyLoader.h"

#include <atomic>
#include <dlfcn.h>
#include <mutex>
#include <tuple>
#include <type_traits>

namespace {

std::mutex mutex;
int callsLeft = 0;
VkResult planned = VK_SUCCESS;
std::string_view failed;
std::atomic<int> objects = 0, overlaps = 0;

/// Notices calls that make or destroy instances or devices at the same time.
class Watch {
public:
  explicit Watch(std::string_view name)
      : counts(
            (name.starts_with("vkCreate") || name.starts_with("vkDestroy")) &&
            (name.ends_with("Instance") || name.ends_with("Device"))) {
    if (counts && running++ > 0)
      ++overlaps;
  }
  ~Watch() { running -= counts; }

private:
  static inline std::atomic<int> running = 0;
  bool counts;
};

bool canGive(std::string_view name, VkResult result) {
  if (result == VK_ERROR_UNKNOWN)
    return name == "vkCreateComputePipelines";
  return result != VK_ERROR_DEVICE_LOST || name == "vkCreateDevice" ||
         name == "vkQueueSubmit" || name == "vkWaitForFences" ||
         name == "vkGetFenceStatus" || name == "vkGetQueryPoolResults";
}

VkResult decide(std::string_view name) {
  std::scoped_lock lock(mutex);
  if (!callsLeft || !canGive(name, planned))
    return VK_SUCCESS;
  if (!failed.empty())
    return planned == VK_ERROR_DEVICE_LOST ? planned : VK_SUCCESS;
  if (callsLeft > 1) {
    --callsLeft;
    return VK_SUCCESS;
  }
  failed = name;
  return planned;
}

PFN_vkVoidFunction intercept(std::string_view name, PFN_vkVoidFunction real);

/// `Number` tells apart functions of one signature.
template <int Number, typename Function>
struct Hook;

template <int Number, typename Result, typename... Arguments>
struct Hook<Number, Result (*)(Arguments...)> {
  static inline std::string_view name;
  static inline Result (*real)(Arguments...);

  static Result call(Arguments... arguments) {
    Watch watch(name);
    if constexpr (std::is_same_v<Result, PFN_vkVoidFunction>) {
      return intercept(std::get<1>(std::tie(arguments...)), real(arguments...));
    } else if constexpr (std::is_same_v<Result, VkResult>) {
      VkResult fault = decide(name);
      // Nothing runs on a device that is lost.
      if (fault == VK_ERROR_DEVICE_LOST && name == "vkWaitForFences")
        real(arguments...);
      VkResult result = fault ? fault : real(arguments...);
      if (name.starts_with("vkCreate") || name == "vkAllocateMemory")
        objects += result == VK_SUCCESS;
      return result;
    } else {
      objects -= name.starts_with("vkDestroy") || name == "vkFreeMemory";
      return real(arguments...);
    }
  }

  static PFN_vkVoidFunction install(std::string_view own,
                                    PFN_vkVoidFunction function) {
    name = own;
    real = reinterpret_cast<decltype(real)>(function);
    return function ? reinterpret_cast<PFN_vkVoidFunction>(call) : nullptr;
  }
};

/// The lists are the runtime's own, so no function that it uses is missed.
PFN_vkVoidFunction intercept(std::string_view name, PFN_vkVoidFunction real) {
#define WEFT_HOOK(function)                                                    \
  if (name == #function)                                                       \
    return Hook<__COUNTER__, PFN_##function>::install(#function, real);
  WEFT_HOOK(vkCreateInstance)
  WEFT_HOOK(vkEnumerateInstanceExtensionProperties)
  WEFT_INSTANCE_FUNCTIONS(WEFT_HOOK)
  WEFT_DEVICE_FUNCTIONS(WEFT_HOOK)
#undef WEFT_HOOK
  return real;
}

} // namespace

void faulty::plan(int call, VkResult result) {
  std::scoped_lock lock(mutex);
  callsLeft = call;
  planned = result;
  failed = {};
}

std::string_view faulty::getFailed() {
  std::scoped_lock lock(mutex);
  return failed;
}

int faulty::countObjects() { return objects; }

int faulty::countOverlaps() { return overlaps; }

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                                    const char *name) {
  // This library has taken the loader's versioned name.
  static auto lookUp = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen("libvulkan.so", RTLD_NOW), "vkGetInstanceProcAddr"));
  return intercept(name, lookUp(instance, name));
}
