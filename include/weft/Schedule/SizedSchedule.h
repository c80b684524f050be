#ifndef WEFT_SCHEDULE_SIZEDSCHEDULE_H
#define WEFT_SCHEDULE_SIZEDSCHEDULE_H

#include "weft/Dialect/Element/Ops.h"

namespace weft {

/// A schedule that is faster than a kernel's own at sizes far from the typical.
struct SizedSchedule {
  /// The kernel's attribute that lists them.
  static constexpr llvm::StringLiteral kAttr = "weft.sized_schedules";

  /// Each comes before those that it overrules.
  static llvm::SmallVector<SizedSchedule, 0> listOf(KernelOp kernel);
  static void attach(KernelOp kernel, llvm::ArrayRef<SizedSchedule> schedules);
  /// The points of its root, or of its last stage's.
  static Extent countPoints(KernelOp kernel);

  /// It is 0 at just the sizes that this serves, and else positive.
  Extent measureMisfit(const Extent &points) const;

  /// It serves from so many points on, away from the typical number.
  int64_t threshold = 0;
  mlir::Attribute schedule;
};

} // namespace weft

#endif // WEFT_SCHEDULE_SIZEDSCHEDULE_H
