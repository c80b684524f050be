#ifndef WEFT_TOOLS_WEFT_COMPILE_VALIDATE_H
#define WEFT_TOOLS_WEFT_COMPILE_VALIDATE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace weft {

/// Runs SPIRV-Tools' validator on every kernel in the bytes of a .weft file.
llvm::Error validateKernels(llvm::StringRef program);

} // namespace weft

#endif // WEFT_TOOLS_WEFT_COMPILE_VALIDATE_H
