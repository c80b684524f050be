// For libFuzzer: weft-run's reader of .npy files.

#include "Format/Error.h"
#include "Npy.h"

using namespace weft::runtime;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  try {
    parseNpy({data, size}).describeType();
  } catch (const Error &) {
    return 0;
  }
  return 0;
}
