#ifndef WEFT_TARGET_LIMITS_H
#define WEFT_TARGET_LIMITS_H

#include "weft/Target/Target.h"

#include "mlir/IR/Diagnostics.h"

namespace weft {

/// Refuses the operator named `origin` if it needs more of `what` than `limit`.
inline mlir::LogicalResult checkLimit(mlir::Location loc,
                                      llvm::StringRef origin,
                                      llvm::StringRef what, int64_t needed,
                                      const Target &target, int64_t limit) {
  if (needed <= limit)
    return mlir::success();
  return mlir::emitError(loc)
         << "'weft." << origin << "' needs " << needed << " " << what
         << ", but target '" << target.name << "' allows " << limit
         << ": compile for the device itself, or for a profile that allows "
            "more";
}

} // namespace weft

#endif // WEFT_TARGET_LIMITS_H
