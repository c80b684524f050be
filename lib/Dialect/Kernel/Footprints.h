// Which bytes of its buffers each workgroup may touch, by interval arithmetic
// on a kernel's indices.

#ifndef WEFT_DIALECT_KERNEL_FOOTPRINTS_H
#define WEFT_DIALECT_KERNEL_FOOTPRINTS_H

#include "weft/Dialect/Kernel/Ops.h"

#include <map>

namespace weft::kernel {

/// Both ends are included. By default it is empty.
struct Interval {
  bool meets(const Interval &other) const {
    return std::max(min, other.min) <= std::min(max, other.max);
  }

  int64_t min = INT64_MAX, max = INT64_MIN;
};

/// For each binding, an interval of bytes for each workgroup. It leaves out
/// what a load finds when it is clamped from below its buffer, since no result
/// depends on that.
using Footprints = std::map<unsigned, std::vector<Interval>>;

/// For a kernel whose grid is one constant row, and the bindings that are
/// `wanted`.
Footprints findFootprints(FuncOp function,
                          llvm::function_ref<bool(unsigned)> wanted);

} // namespace weft::kernel

#endif // WEFT_DIALECT_KERNEL_FOOTPRINTS_H
