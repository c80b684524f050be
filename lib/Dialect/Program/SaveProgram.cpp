#include "Format/Files.h"
#include "Format/Overwriting.h"

#include "weft/Dialect/Program/Passes.h"
#include "weft/Program/Compile.h"

#include "llvm/Support/raw_ostream.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_SAVEPROGRAM
#include "weft/Dialect/Program/Passes.h.inc"

namespace {
struct SaveProgramPass : impl::SaveProgramBase<SaveProgramPass> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    std::string bytes;
    llvm::raw_string_ostream program(bytes);
    if (failed(writeProgram(getOperation(), program)) || failed(save(bytes)))
      signalPassFailure();
  }

  LogicalResult save(const std::string &bytes) {
    if (file == "-") {
      llvm::outs() << bytes;
      return success();
    }
    Location location = getOperation().getLoc();
    if (auto objection =
            runtime::objectToOverwriting(file, runtime::kProgramFile))
      return emitError(location, *objection);
    if (std::error_code error = runtime::tryWriteFileAtomically(file, {bytes}))
      return emitError(location, "cannot write '" + file + "': ")
             << error.message();
    return success();
  }
};
} // namespace

} // namespace weft
