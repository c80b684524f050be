#include "Histogram.h"
#include "Schedule/Candidates.h"
#include "weft/Codegen/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <numeric>

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_SCHEDULEKERNELS
#include "weft/Codegen/Passes.h.inc"

using namespace codegen;

Occupancy::Occupancy(const Target &target, int64_t groups, int64_t threads,
                     int64_t registers, int64_t sharedBytes) {
  // Vulkan does not tell what a unit holds. These are typical.
  constexpr int64_t kRegisters = 65536, kThreads = 2048, kGroups = 32;
  constexpr int64_t kGroupsOfFullSharedMemory = 4;
  int64_t resident =
      std::min({kGroups, kThreads / threads, kRegisters / (registers * threads),
                kGroupsOfFullSharedMemory * target.maxSharedBytes /
                    (sharedBytes + 1024)});
  groupsPerUnit = static_cast<double>(ceilDiv(groups, target.computeUnits));
  waves = std::max(
      1.0, groupsPerUnit / static_cast<double>(std::max<int64_t>(resident, 1)));
}

static Attribute chooseSchedule(KernelOp kernel, const Target &target) {
  if (std::optional<Histogram> histogram = Histogram::match(kernel);
      histogram &&
      histogram->root.getShape().back() * 4 <= target.maxSharedBytes)
    return SharedBinsAttr::get(kernel.getContext(),
                               std::min<int64_t>(target.maxThreads, 256),
                               std::gcd(histogram->fold.getExtents().back(),
                                        target.unrollLimit < 16 ? 4 : 16));

  std::vector<Candidate> candidates = listMatrixTiles(kernel, target);
  if (candidates.empty())
    candidates = listThreadTiles(kernel, target);
  llvm::stable_sort(candidates, [](const Candidate &a, const Candidate &b) {
    return a.cycles < b.cycles;
  });
  return candidates[llvm::mod(target.scheduleRank, std::ssize(candidates))]
      .schedule;
}

namespace {
struct ScheduleKernelsPass : impl::ScheduleKernelsBase<ScheduleKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Target> resolved = resolveTarget(target, getOperation());
    if (!resolved)
      return signalPassFailure();
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (!kernel.getSchedule())
        kernel.setScheduleAttr(chooseSchedule(kernel, *resolved));
  }
};
} // namespace

} // namespace weft
