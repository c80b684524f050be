#ifndef WEFT_SUPPORT_NESTING_H
#define WEFT_SUPPORT_NESTING_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace weft {

/// Refuses MLIR or JSON whose brackets nest so deep that a recursive parser
/// could run out of stack.
llvm::Error checkNesting(llvm::StringRef text);

} // namespace weft

#endif // WEFT_SUPPORT_NESTING_H
