#include "Vulkan/Loader.h"

#include "Format/Error.h"

#include <set>
#include <string>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif
#ifdef __GLIBC__
#include <link.h>
#endif

namespace weft::runtime {

PFN_vkGetInstanceProcAddr openLoader() {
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

#ifdef __GLIBC__
static std::set<std::string> listLibraries() {
  std::set<std::string> names;
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t, void *list) {
        static_cast<std::set<std::string> *>(list)->insert(library->dlpi_name);
        return 0;
      },
      &names);
  return names;
}

void keepLibrariesOf(const std::function<void()> &load) {
  std::set<std::string> before = listLibraries();
  load();
  for (const std::string &name : listLibraries())
    if (!before.contains(name))
      dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}
#else
void keepLibrariesOf(const std::function<void()> &load) { load(); }
#endif

} // namespace weft::runtime
