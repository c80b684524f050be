#include "Graph.h"
#include "weft/Target/Target.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

weft_compiler_error *weft_target_describe_machine(const char *target,
                                                  weft_compiler_bytes **json) {
  return weft::capi::guard({}, [&]() -> weft_compiler_error * {
    if (!json)
      return new weft_compiler_error{"an argument is null"};
    llvm::Expected<weft::Target> resolved =
        weft::Target::resolve(target ? target : "baseline");
    if (!resolved)
      return new weft_compiler_error{toString(resolved.takeError())};
    *json = new weft_compiler_bytes{
        llvm::formatv("{0:2}", toJSON(resolved->machine)).str()};
    return nullptr;
  });
}
