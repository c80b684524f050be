#include "Histogram.h"
#include "Schedule/Candidates.h"
#include "Schedule/SharedPackings.h"
#include "Skeletons/Skeletons.h"
#include "weft/Codegen/Passes.h"
#include "weft/Fusion/Access.h"
#include "weft/Fusion/Notes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Support/xxhash.h"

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
  constexpr int64_t kGroupsOfFullSharedMemory = 2, kSharedBytesReserved = 1024;
  resident = std::min({kGroups, kThreads / threads,
                       kRegisters / (ceilDiv(registers, 8) * 8 * threads),
                       kGroupsOfFullSharedMemory *
                           (target.maxSharedBytes + kSharedBytesReserved) /
                           (sharedBytes + kSharedBytesReserved)});
  resident = std::max<int64_t>(resident, 1);
  groupsPerUnit = ceilDiv(groups, target.computeUnits);
}

double Occupancy::estimate(double work, double wait) const {
  // Nothing fills the gaps that the barriers of a lone group leave.
  constexpr double kLoneGroupFactor = 1.05;
  if (resident == 1 && groupsPerUnit > 2)
    work *= kLoneGroupFactor;
  auto wave = [&](int64_t groups) {
    return groups ? std::hypot(real(groups) * work, wait) : 0;
  };
  return real(groupsPerUnit / resident) * wave(resident) +
         wave(groupsPerUnit % resident);
}

static std::vector<Candidate> listCandidates(KernelOp kernel,
                                             const Target &target) {
  if (findChoice(kernel))
    return {{GreedyChoiceAttr::get(kernel.getContext(),
                                   std::min<int64_t>(target.maxThreads, 256)),
             0}};
  if (std::optional<Histogram> histogram = Histogram::match(kernel);
      histogram &&
      histogram->root.getShape().back() * 4 <= target.maxSharedBytes) {
    int64_t run = std::gcd(histogram->fold.getExtents().back(),
                           target.unrollLimit < 16 ? 4 : 16);
    return {
        {SharedBinsAttr::get(kernel.getContext(),
                             std::min<int64_t>(target.maxThreads, 256), run),
         0}};
  }
  std::vector<Candidate> candidates = listAttentionTiles(kernel, target);
  if (candidates.empty())
    candidates = listMatrixTiles(kernel, target);
  if (candidates.empty())
    candidates = listThreadTiles(kernel, target);
  llvm::stable_sort(candidates, [](const Candidate &a, const Candidate &b) {
    return a.cycles < b.cycles;
  });
  return candidates;
}

/// A hash of the kernel's text, which holds its shapes but no weights or names.
static std::string makeKey(KernelOp kernel) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (Value input : kernel.getInputs())
    os << input.getType() << isConstantTensor(input);
  AsmState names(kernel, OpPrintingFlags().useLocalScope().assumeVerified());
  for (Operation &op : *kernel.getBody())
    op.print(os, names);
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true);
}

static int64_t countFlops(KernelOp kernel) {
  int64_t flops = 0;
  for (ComputeOp compute : kernel.getOps<ComputeOp>()) {
    int64_t folded = compute.getType().getNumElements();
    llvm::SmallBitVector swept = findSweptAxes(compute);
    for (unsigned axis : swept.set_bits())
      folded /= compute.getShape()[axis];
    compute.walk([&](Operation *op) {
      if (!isa<WeftDialect>(op->getDialect()) && op->getNumOperands() > 0)
        flops += countRepeats(op) * (op->getParentOp() == compute
                                         ? compute.getType().getNumElements()
                                         : folded);
    });
  }
  return flops;
}

/// A tuned schedule counts only while it is a candidate, so a file from another
/// release or another device cannot make a kernel wrong.
static Attribute choose(ArrayRef<Candidate> candidates, const std::string &key,
                        const Target &target) {
  if (auto tuned = target.schedules.find(key); tuned != target.schedules.end())
    for (const Candidate &candidate : candidates)
      if (llvm::to_string(candidate.schedule) == tuned->second)
        return candidate.schedule;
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
    Builder builder(&getContext());
    llvm::StringMap<std::vector<Candidate>> listed;
    SharedPackings packings(getOperation());
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (kernel.getSchedule())
        continue;
      std::string key = makeKey(kernel);
      std::vector<Candidate> &candidates = listed[key];
      if (candidates.empty())
        candidates = listCandidates(kernel, *resolved);
      kernel.setScheduleAttr(choose(resolved->schedules.contains(key)
                                        ? candidates
                                        : packings.narrow(kernel, candidates),
                                    key, *resolved));
      kernel->setAttr(note::kKey, builder.getStringAttr(key));
      kernel->setAttr(note::kChoices,
                      builder.getI64IntegerAttr(std::ssize(candidates)));
      kernel->setAttr(note::kFlops,
                      builder.getI64IntegerAttr(countFlops(kernel)));
    }
    packings.record();
  }
};
} // namespace

} // namespace weft
