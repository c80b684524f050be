#ifndef WEFT_ANALYSIS_HISTOGRAM_H
#define WEFT_ANALYSIS_HISTOGRAM_H

#include "weft/Dialect/Element/Ops.h"

namespace weft {

/// A kernel whose root counts the terms for which some number equals the root's
/// last coordinate. Each term then needs looking at once, not once a bin.
struct Histogram {
  /// Null unless `root` is one.
  static HistogramAttr recognize(ComputeOp root);
  /// For a kernel that is named so.
  explicit Histogram(KernelOp kernel);

  mutable ComputeOp root;
  mutable ReductionOp reduction;
  mlir::Value bin;
};

} // namespace weft

#endif // WEFT_ANALYSIS_HISTOGRAM_H
