#include "weft/Program/Compile.h"
#include "weft/Program/Passes.h"

#include "llvm/Support/Error.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_SAVEPROGRAM
#include "weft/Program/Passes.h.inc"

namespace {
struct SaveProgramPass : impl::SaveProgramBase<SaveProgramPass> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    std::string bytes;
    llvm::raw_string_ostream program(bytes);
    if (failed(writeProgram(getOperation(), program)))
      return signalPassFailure();
    if (llvm::Error error = llvm::writeToOutput(file, [&](raw_ostream &os) {
          os << bytes;
          return llvm::Error::success();
        })) {
      emitError(getOperation().getLoc())
          << "cannot write " << llvm::toString(std::move(error));
      signalPassFailure();
    }
  }
};
} // namespace

} // namespace weft
