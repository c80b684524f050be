#ifndef WEFT_CODEGEN_HISTOGRAM_H
#define WEFT_CODEGEN_HISTOGRAM_H

#include "weft/Dialect/KernelOps.h"

namespace weft::codegen {

/// A kernel whose root counts the terms for which some number equals the root's
/// last coordinate. Each term then needs looking at once, not once a bin.
struct Histogram {
  static std::optional<Histogram> match(KernelOp kernel);

  mutable ComputeOp root;
  mutable FoldOp fold;
  mlir::Value bin;
};

} // namespace weft::codegen

#endif // WEFT_CODEGEN_HISTOGRAM_H
