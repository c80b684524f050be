#include "Counters.h"
#include "Hoisting.h"
#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Program/Bindings.h"

using namespace mlir;

namespace weft::kernel {

int64_t countPolls(FuncOp function, const Target &target) {
  // A second or two, which is less than watchdogs allow.
  constexpr int64_t kMaxPolls = 1 << 22;
  if (!target.maxLoopTurns)
    return kMaxPolls;
  return std::clamp<int64_t>(target.maxLoopTurns - countLoopTurns(function) - 1,
                             0, kMaxPolls);
}

static bool loadsFrom(Operation *op, const std::set<unsigned> &bindings) {
  auto buffer = isa<LoadOp, FragmentLoadOp>(op)
                    ? op->getOperand(0).getDefiningOp<BufferOp>()
                    : nullptr;
  return buffer && bindings.contains(buffer.getBinding());
}

static void makeCoherent(FuncOp function, const Role &role) {
  for (BufferOp buffer : function.getOps<BufferOp>()) {
    if (!role.awaited.contains(buffer.getBinding()) &&
        !role.released.contains(buffer.getBinding()))
      continue;
    buffer.setReadOnly(false);
    buffer.setCoherent(true);
    for (Operation *user : buffer->getUsers())
      setPinned(user, false);
  }
}

/// The first of the function's own operations that needs the wait.
static Operation *findFirstNeed(FuncOp function, const Role &role) {
  for (Operation &op : *function.getBody())
    if (op.walk([&](Operation *inner) {
            return loadsFrom(inner, role.awaited) ? WalkResult::interrupt()
                                                  : WalkResult::advance();
          }).wasInterrupted())
      return &op;
  return nullptr;
}

/// Moves the weights that the kernel starts with ahead of `wait`.
static void loadWeightsBefore(Operation *wait, const Role &role) {
  constexpr int64_t kMaxHeldRegisters = 96;
  int64_t registers = kMaxHeldRegisters;
  SmallVector<Operation *> loads;
  for (Operation &op : *wait->getBlock()) {
    if (wait->isBeforeInBlock(&op) &&
        (isa<MmaOp>(op) || op.getNumRegions() || !op.getNumResults()))
      break;
    if (loadsFrom(&op, role.constants))
      loads.push_back(&op);
  }
  Hoister hoister(wait);
  for (Operation *load : loads)
    if (countRegisters(load) <= registers && hoister.canMove(load)) {
      registers -= countRegisters(load);
      hoister.move(load->getResult(0));
      setPinned(load, true);
    }
}

/// Workgroups that share a counter add 1 each, but the first adds the rest of a
/// run's count. It is then reached only by the last of them, in any order.
static Value findAmount(KernelBuilder &builder, const Role &role) {
  if (!role.isShared)
    return builder.integer(kCountOfRun);
  Value rest = builder.apply(IntOp::Sub, builder.integer(kCountOfRun + 1),
                             builder.id(Id::GroupsX));
  return builder.select(builder.apply(IntOp::Equal, builder.id(Id::GroupX), 0),
                        rest, builder.integer(1));
}

void addCounters(FuncOp function, const Role &role, int64_t fault,
                 const Target &target) {
  makeCoherent(function, role);
  // The uniform buffer comes last.
  function.walk([](ParameterOp word) {
    word.setBinding(word.getBinding() + BindingLayout::kForCounters);
  });
  Operation *need = findFirstNeed(function, role);
  int64_t polls = countPolls(function, target);
  KernelBuilder builder(function);
  Type word = builder.getI32Type();
  Value table = builder.buffer(role.table, /*readOnly=*/true);
  Value counters = builder.buffer(role.table + 1, /*readOnly=*/false);
  counters.getDefiningOp<BufferOp>().setCoherent(true);
  Value thread = builder.id(Id::Thread), group = builder.id(Id::GroupX);

  builder.setInsertionPointAfterValue(group);
  Value row = role.isShared ? builder.integer(0)
                            : builder.apply(IntOp::Mul, group, role.waits + 1);
  Value own = builder.load(table, row, word);
  setPinned(own.getDefiningOp(), true);
  Value leads = builder.apply(IntOp::Equal, thread, 0);
  if (need) {
    Values producers;
    for (int64_t first = 0; first < role.waits; first += builder.getThreads()) {
      Value column = builder.apply(IntOp::UMin,
                                   builder.apply(IntOp::Add, thread, first + 1),
                                   role.waits);
      producers.push_back(
          builder.load(table, builder.apply(IntOp::Add, row, column), word));
      setPinned(producers.back().getDefiningOp(), true);
    }
    builder.moveTo(need);
    builder.when(builder.apply(IntOp::ULess, thread, role.waits), [&] {
      Value runs = PollOp::create(builder, counters, own);
      // It is behind while any of them has counted no more runs.
      auto poll = [&](Value, const Values &) {
        Value isBehind;
        for (Value producer : producers) {
          Value differences = builder.apply(
              IntOp::Xor, PollOp::create(builder, counters, producer), runs);
          Value same = builder.apply(IntOp::ULess, differences, kCountOfRun);
          isBehind = isBehind ? builder.apply(IntOp::Or, isBehind, same) : same;
        }
        return Values{isBehind};
      };
      Value isLate = builder.loopWhile(
          polls, poll(Value(), {}), poll,
          [](Value, const Values &carried) { return carried[0]; })[0];
      builder.when(isLate, [&] {
        builder.report(role.table + 2, builder.integer(fault));
      });
    });
    Operation *wait = need->getPrevNode();
    loadWeightsBefore(wait, role);
    AcquireOp::create(builder);
  }
  builder.setInsertionPointToEnd(function.getBody());
  Value amount = findAmount(builder, role);
  if (!role.released.empty())
    ReleaseOp::create(builder, amount, counters, own, leads);
  else
    builder.when(
        leads, [&] { builder.atomic(AtomicKind::Add, counters, own, amount); });
}

} // namespace weft::kernel
