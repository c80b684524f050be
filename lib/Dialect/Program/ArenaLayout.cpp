#include "ArenaLayout.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Format/Container.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace weft {

using Ids = llvm::SmallSetVector<ExpressionId, 4>;

DenseI64ArrayAttr getOffsets(Operation *op) {
  auto branch = dyn_cast<IfOp>(op);
  return branch ? branch.getOffsetsAttr()
                : cast<DispatchOp>(op).getOffsetsAttr();
}

static int64_t getPlannedOffset(const Lifetime &lifetime) {
  auto result = cast<OpResult>(lifetime.tensor);
  return getOffsets(result.getOwner())[result.getResultNumber()];
}

ArenaLayout::ArenaLayout(std::vector<Lifetime> lifetimes, ExpressionId base,
                         ExpressionTable &table) {
  auto findHighest = [&](const Ids &ids) {
    ExpressionId highest = ids.front();
    for (ExpressionId id : llvm::drop_begin(ids))
      highest = table.combine(format::Operation::Max, highest, id);
    return highest;
  };

  // Tensors are stacked from the bottom up, each on the skyline of those before
  // it. It hides the steps that it rests on and adds at most two, so the table
  // grows in proportion to the tensors.
  struct Step {
    ExpressionId end, alignedEnd;
  };
  // By the time at which each step begins.
  std::map<size_t, Step> skyline = {{0, {base, base}}};
  auto splitAt = [&](size_t time) {
    return skyline.insert({time, std::prev(skyline.upper_bound(time))->second})
        .first;
  };
  llvm::stable_sort(lifetimes, [](const Lifetime &a, const Lifetime &b) {
    return getPlannedOffset(a) < getPlannedOffset(b);
  });
  for (const Lifetime &lifetime : lifetimes) {
    auto first = splitAt(lifetime.first), last = splitAt(lifetime.last + 1);
    Ids below;
    for (const auto &[time, step] : llvm::make_range(first, last))
      below.insert(step.alignedEnd);
    ExpressionId offset = offsets[lifetime.tensor] = findHighest(below);
    auto endAfter = [&](const Extent &size) {
      return table.combine(format::Operation::Add, offset, table.add(size));
    };
    // Even an empty tensor is bound, and its clamped loads read a vector.
    Extent bytes = lifetime.bytes.max(format::kVectorBytes);
    skyline.erase(first, last);
    skyline[lifetime.first] = {
        endAfter(bytes), endAfter(bytes.alignTo(format::kBindingAlignment))};
  }
  Ids ends;
  for (const auto &[time, step] : skyline)
    ends.insert(step.end);
  end = findHighest(ends);
}

} // namespace weft
