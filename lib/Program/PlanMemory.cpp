#include "Lifetimes.h"
#include "weft/Codegen/Binary.h"
#include "weft/Dialect/KernelOps.h"
#include "weft/Format/Container.h"
#include "weft/Program/Passes.h"

#include <map>

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_PLANMEMORY
#include "weft/Program/Passes.h.inc"

std::vector<Lifetime> findLifetimes(func::FuncOp function) {
  std::vector<Lifetime> lifetimes;
  DenseMap<Value, size_t> positions;
  size_t now = 0;
  for (DispatchOp dispatch : function.getOps<DispatchOp>()) {
    now += dispatch.getBarrier() ? 1 : 0;
    for (Value input : dispatch.getInputs())
      if (auto found = positions.find(input); found != positions.end())
        lifetimes[found->second].last = now;
    for (Value result : dispatch.getResults())
      if (llvm::none_of(result.getUsers(), llvm::IsaPred<func::ReturnOp>)) {
        positions[result] = lifetimes.size();
        lifetimes.push_back(
            {result, getBufferBytes(result.getType()), now, now});
      }
  }
  return lifetimes;
}

int64_t findPeakBytes(ArrayRef<Lifetime> lifetimes) {
  std::map<size_t, int64_t> changes;
  for (const Lifetime &lifetime : lifetimes) {
    changes[lifetime.first] += lifetime.bytes;
    changes[lifetime.last + 1] -= lifetime.bytes;
  }
  int64_t alive = 0, peak = 0;
  for (int64_t change : llvm::make_second_range(changes))
    peak = std::max(peak, alive += change);
  return peak;
}

/// The start of the tightest gap for `tensor` among the placed ones.
static int64_t findGap(const Lifetime &tensor,
                       const std::multimap<int64_t, const Lifetime *> &placed) {
  int64_t free = 0, tightest = INT64_MAX;
  std::optional<int64_t> best;
  for (auto [offset, other] : placed) {
    if (!other->overlaps(tensor))
      continue;
    if (int64_t gap = offset - free; gap >= tensor.bytes && gap < tightest) {
      tightest = gap;
      best = free;
    }
    free = std::max<int64_t>(
        free, llvm::alignTo(offset + other->bytes, format::kBindingAlignment));
  }
  return best.value_or(free);
}

namespace {
struct PlanMemoryPass : impl::PlanMemoryBase<PlanMemoryPass> {
  void runOnOperation() override {
    std::vector<Lifetime> lifetimes = findLifetimes(getOperation());
    llvm::stable_sort(lifetimes, [](const Lifetime &a, const Lifetime &b) {
      return a.bytes > b.bytes;
    });
    std::multimap<int64_t, const Lifetime *> placed;
    DenseMap<Value, int64_t> offsets;
    for (const Lifetime &lifetime : lifetimes)
      offsets[lifetime.tensor] =
          placed.emplace(findGap(lifetime, placed), &lifetime)->first;

    for (DispatchOp dispatch : getOperation().getOps<DispatchOp>())
      dispatch.setOffsets(
          llvm::map_to_vector(dispatch.getResults(), [&](Value result) {
            return offsets.lookup_or(result, -1);
          }));
  }
};
} // namespace

} // namespace weft
