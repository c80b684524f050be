#include "Validate.h"

#include "weft-c/runtime.h"
#include "weft/Format/Container.h"
#include "weft/Format/Program_generated.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace weft {

static Error checkContainer(StringRef program) {
  char *description = nullptr;
  weft_error *error =
      weft_describe_program(program.data(), program.size(), &description);
  if (!error) {
    weft_json_destroy(description);
    return Error::success();
  }
  Error result = createStringError(Twine(weft_error_message(error)));
  weft_error_destroy(error);
  return result;
}

static Error validate(StringRef validator, const format::Kernel &kernel) {
  SmallString<128> code, log;
  if (std::error_code error = sys::fs::createTemporaryFile("weft", "spv", code))
    return createFileError(code, error);
  FileRemover removeCode(code);
  if (std::error_code error = sys::fs::createTemporaryFile("weft", "log", log))
    return createFileError(log, error);
  FileRemover removeLog(log);

  if (Error error = writeToOutput(code, [&](raw_ostream &os) {
        os.write(reinterpret_cast<const char *>(kernel.spirv()->data()),
                 kernel.spirv()->size() * sizeof(uint32_t));
        return Error::success();
      }))
    return error;

  std::string problem;
  int status = sys::ExecuteAndWait(
      validator, {validator, "--target-env", "vulkan1.1", code},
      /*Env=*/std::nullopt, /*Redirects=*/{"", log.str(), log.str()},
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &problem);
  if (status == 0)
    return Error::success();
  if (auto text = MemoryBuffer::getFile(log); text && problem.empty())
    problem = (*text)->getBuffer().trim();
  return createStringError("spirv-val rejects kernel '" +
                           Twine(kernel.name()->str()) + "': " + problem);
}

Error validateKernels(StringRef program) {
  if (Error error = checkContainer(program))
    return error;
  ErrorOr<std::string> validator = sys::findProgramByName("spirv-val");
  if (!validator)
    return createStringError("--validate needs spirv-val, from SPIRV-Tools, "
                             "which is not on PATH");
  const format::Program *root =
      format::GetProgram(program.data() + sizeof(format::Header));
  SmallVector<const format::Program *> variants = {root};
  if (const auto *others = root->other_variants())
    for (const format::Program *other : *others)
      variants.push_back(other);
  for (const format::Program *variant : variants)
    for (const format::Kernel *kernel : *variant->kernels())
      if (Error error = validate(*validator, *kernel))
        return error;
  return Error::success();
}

} // namespace weft
