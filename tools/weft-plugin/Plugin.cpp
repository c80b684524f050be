// Weft's dialect and passes, for stock mlir-opt.

#include "weft/Conversion/Passes.h"
#include "weft/Program/Compile.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include <mutex>

/// mlir-opt may load the file as both kinds of plugin.
static void registerPassesOnce() {
  static std::once_flag once;
  std::call_once(once, [] {
    weft::registerPasses();
    weft::registerConversionPasses();
  });
}

extern "C" {

[[gnu::visibility("default")]] mlir::DialectPluginLibraryInfo
mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Weft", WEFT_VERSION,
          [](mlir::DialectRegistry *registry) {
            weft::registerDialects(*registry);
            registerPassesOnce();
          }};
}

[[gnu::visibility("default")]] mlir::PassPluginLibraryInfo
mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Weft", WEFT_VERSION, registerPassesOnce};
}

} // extern "C"
