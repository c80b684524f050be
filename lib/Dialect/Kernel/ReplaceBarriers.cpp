// A stretch is the dispatches from one barrier that stays to the next. Its
// tensors share no memory, so a workgroup only has to wait for what it reads.

#include "Counters.h"
#include "Footprints.h"
#include "weft/Analysis/Access.h"
#include "weft/Dialect/Kernel/Passes.h"
#include "weft/Dialect/Program/Bindings.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Program/Status.h"
#include "weft/Dialect/Weft/Control.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_REPLACEBARRIERS
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

/// Past this, waits cost more than the one barrier that they save.
constexpr int64_t kMaxGroupsPerUnit = 2, kMaxWaitsPerThread = 4;
/// What a stretch may write, and so add to the arena.
constexpr int64_t kMaxStretchBytes = 16 << 20;
/// Dispatches share a kernel if their numbers of waits round up alike.
constexpr int64_t kWaitGranule = 8;

/// A dispatch that waits, or is waited for.
struct Member {
  Role role;
  int64_t firstCounter = 0;
  /// For each workgroup, the producers' workgroups that it waits for.
  std::vector<SmallVector<std::pair<Operation *, int64_t>, 0>> needs;
};

class BarrierReplacer {
public:
  BarrierReplacer(func::FuncOp program, SymbolTable &symbols,
                  const Target &target)
      : program(program), symbols(symbols), target(target) {}

  void run() {
    SmallVector<DispatchOp> level;
    for (DispatchOp dispatch : program.getOps<DispatchOp>()) {
      if (dispatch.getBarrier())
        addLevel(std::exchange(level, {}));
      level.push_back(dispatch);
    }
    addLevel(level);
    if (!members.empty())
      rewrite();
  }

private:
  FuncOp getKernel(DispatchOp dispatch) const {
    return symbols.lookup<FuncOp>(dispatch.getKernel());
  }
  static int64_t countGroups(DispatchOp dispatch) {
    return product(dispatch.getGroupsAttr().getExtents()).getConstant();
  }

  bool canTakePart(DispatchOp dispatch) const {
    FuncOp kernel = getKernel(dispatch);
    auto isFixed = [](Type type) {
      return cast<ShapedType>(type).hasStaticShape();
    };
    Extent groups = product(dispatch.getGroupsAttr().getExtents());
    return kernel && !dispatch.getInto() && !dispatch.getLaunches() &&
           !dispatch.getLauncher() && !dispatch.getVariants() &&
           !dispatch.getParameters() && !dispatch.getDivisors() &&
           llvm::all_of(dispatch.getResultTypes(), isFixed) &&
           groups.isConstant() && groups == kernel.getGrid()[0] &&
           groups.isAtMost(kMaxGroupsPerUnit * target.machine.computeUnits) &&
           BindingLayout(dispatch).count + BindingLayout::kForCounters <=
               target.maxStorageBuffers &&
           countPolls(kernel, target) > 0;
  }

  static std::set<unsigned> listConstants(DispatchOp dispatch) {
    std::set<unsigned> bindings;
    for (auto [input, slot] : llvm::zip_equal(dispatch.getInputs(),
                                              BindingLayout(dispatch).operands))
      if (isConstantTensor(input))
        bindings.insert(slot.binding);
    return bindings;
  }

  ArrayRef<Interval> getFootprint(DispatchOp dispatch, unsigned binding) {
    auto [known, isNew] = footprints.try_emplace(getKernel(dispatch));
    if (isNew)
      known->second = findFootprints(
          known->first, [constants = listConstants(dispatch)](unsigned each) {
            return !constants.contains(each);
          });
    return known->second[binding];
  }

  static unsigned getBinding(OpResult result) {
    return BindingLayout(result.getOwner()).firstResult +
           result.getResultNumber();
  }

  /// Null if a barrier serves `dispatch` better.
  std::optional<Member> findNeeds(DispatchOp dispatch) {
    Member member;
    for (auto [input, slot] : llvm::zip_equal(
             dispatch.getInputs(), BindingLayout(dispatch).operands)) {
      auto producer = input.getDefiningOp<DispatchOp>();
      if (!stretch.contains(producer))
        continue;
      if (!canTakePart(producer))
        return std::nullopt;
      member.role.awaited.insert(slot.binding);
      member.needs.resize(countGroups(dispatch));
      ArrayRef<Interval> writes =
          getFootprint(producer, getBinding(cast<OpResult>(input)));
      for (auto [needs, read] :
           llvm::zip(member.needs, getFootprint(dispatch, slot.binding)))
        for (auto [group, written] : llvm::enumerate(writes))
          if (read.meets(written))
            needs.emplace_back(producer, group);
    }
    for (auto &needs : member.needs) {
      if (needs.empty())
        return std::nullopt;
      member.role.waits = std::max(member.role.waits, std::ssize(needs));
    }
    int64_t threads = getKernel(dispatch).getThreads();
    if (member.role.waits > threads * kMaxWaitsPerThread)
      return std::nullopt;
    member.role.waits = llvm::alignTo(member.role.waits, kWaitGranule);
    return member;
  }

  /// The dispatches from one barrier to the next.
  void addLevel(ArrayRef<DispatchOp> level) {
    int64_t bytes = 0;
    for (DispatchOp dispatch : level)
      for (Value result : dispatch.getResults())
        bytes += countBytes(result);
    if (stretch.empty() || stretchBytes + bytes > kMaxStretchBytes ||
        !join(level)) {
      stretch.clear();
      stretchBytes = 0;
    }
    stretch.insert_range(level);
    stretchBytes += bytes;
  }

  /// Makes the level wait in place of its barrier, if all of it can.
  bool join(ArrayRef<DispatchOp> level) {
    SmallVector<Member, 0> found;
    for (DispatchOp dispatch : level) {
      std::optional<Member> member =
          canTakePart(dispatch) ? findNeeds(dispatch) : std::nullopt;
      if (!member)
        return false;
      found.push_back(std::move(*member));
    }
    for (auto [dispatch, member] : llvm::zip_equal(level, found)) {
      for (Value input : DispatchOp(dispatch).getInputs())
        if (auto producer = input.getDefiningOp<DispatchOp>();
            stretch.contains(producer))
          members[producer].role.released.insert(
              getBinding(cast<OpResult>(input)));
      if (member.role.waits)
        members[dispatch] = std::move(member);
    }
    DispatchOp first = level.front();
    first.setBarrier(false);
    first.setOverlaps(true);
    return true;
  }

  DenseIntElementsAttr makeTable(DispatchOp dispatch, const Member &member) {
    SmallVector<int32_t> table;
    for (int64_t group : llvm::seq(countGroups(dispatch))) {
      table.push_back(static_cast<int32_t>(member.firstCounter + group));
      // A short row repeats its last.
      for (int64_t column : llvm::seq(member.role.waits)) {
        const auto &needs = member.needs[group];
        auto [producer, theirs] =
            needs[std::min(column, std::ssize(needs) - 1)];
        table.push_back(static_cast<int32_t>(
            members[cast<DispatchOp>(producer)].firstCounter + theirs));
      }
    }
    return DenseIntElementsAttr::get(
        RankedTensorType::get({countGroups(dispatch), member.role.waits + 1},
                              Builder(dispatch).getI32Type()),
        table);
  }

  void rewrite() {
    int64_t fault =
        status::addFault(program, UnknownLoc::get(program.getContext()),
                         "a kernel waited too long for an earlier one: set "
                         "WEFT_DISABLE_FEATURES=dispatch_overlap");
    int64_t counters = 0;
    for (auto &[dispatch, member] : members)
      member.firstCounter =
          std::exchange(counters, counters + countGroups(dispatch));

    std::map<std::pair<Operation *, Role>, FuncOp> copies;
    for (auto &[dispatch, member] : members) {
      member.role.constants = listConstants(dispatch);
      member.role.table = BindingLayout(dispatch).count;
      FuncOp original = getKernel(dispatch);
      FuncOp &copy = copies[{original, member.role}];
      if (!copy) {
        copy = original.clone();
        symbols.insert(copy, original->getIterator());
        addCounters(copy, member.role, fault, target);
      }
      dispatch.setKernel(copy.getSymName());
      dispatch.setCountersAttr(makeTable(dispatch, member));
    }
    llvm::SmallPtrSet<Operation *, 16> unused;
    for (const auto &[original, role] : llvm::make_first_range(copies))
      unused.insert(original);
    for (auto other :
         program->getParentOfType<ModuleOp>().getOps<func::FuncOp>())
      for (DispatchOp dispatch : other.getOps<DispatchOp>())
        unused.erase(getKernel(dispatch));
    for (Operation *original : unused)
      symbols.erase(original);
  }

  func::FuncOp program;
  SymbolTable &symbols;
  const Target &target;
  std::map<FuncOp, Footprints> footprints;
  DenseSet<DispatchOp> stretch;
  int64_t stretchBytes = 0;
  llvm::MapVector<DispatchOp, Member> members;
};

struct ReplaceBarriersPass : impl::ReplaceBarriersBase<ReplaceBarriersPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    std::optional<Target> resolved = resolveTarget(target, module);
    if (!resolved)
      return signalPassFailure();
    auto programs = llvm::to_vector(module.getOps<func::FuncOp>());
    // A body's dispatches may run any number of times, or none.
    if (!resolved->machine.quirks.overlapsDispatches ||
        !resolved->has(feature::kMemoryModel) || llvm::any_of(programs, isBody))
      return;
    SymbolTable symbols(module);
    for (func::FuncOp program : programs)
      BarrierReplacer(program, symbols, *resolved).run();
  }
};

} // namespace
} // namespace weft
