#include "weft/Dialect/Program/Arena.h"
#include "weft/Dialect/Program/Bindings.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Dialect/Weft/Counts.h"
#include "weft/Format/Container.h"

#include "llvm/ADT/AddressRanges.h"

#include <map>

using namespace mlir;

namespace weft {

/// The roots of the results that the function's caller gives a place.
static DenseSet<Value> findPorts(func::FuncOp function) {
  DenseSet<Value> ports;
  for (auto returning : function.getOps<func::ReturnOp>())
    for (OpOperand &result : returning->getOpOperands())
      if (!isBody(function) ||
          !function.getResultAttr(result.getOperandNumber(), kCountAttribute))
        ports.insert(findRoot(result.get()));
  return ports;
}

namespace {
/// Is told of reads and writes in their order.
struct Timeline {
  explicit Timeline(func::FuncOp function) : ports(findPorts(function)) {}

  void read(ValueRange tensors) {
    for (Value tensor : tensors)
      if (auto found = positions.find(findRoot(tensor));
          found != positions.end())
        lifetimes[found->second].last = now;
  }

  void write(Value tensor) {
    if (findRoot(tensor) != tensor || ports.contains(tensor))
      return;
    positions[tensor] = lifetimes.size();
    lifetimes.push_back({tensor, getBufferBytes(tensor.getType()), now, now});
  }

  DenseSet<Value> ports;
  std::vector<Lifetime> lifetimes;
  DenseMap<Value, size_t> positions;
  size_t now = 0;
};
} // namespace

std::vector<Lifetime> findLifetimes(func::FuncOp function) {
  Timeline timeline(function);
  for (Operation &op : function.getOps()) {
    auto dispatch = dyn_cast<DispatchOp>(op);
    if (!dispatch && !isControl(&op))
      continue;
    timeline.now += !dispatch || dispatch.getBarrier() ? 1 : 0;
    timeline.read(op.getOperands());
    if (!dispatch || !dispatch.getLauncher())
      for (Value result : op.getResults())
        timeline.write(result);
  }
  return std::move(timeline.lifetimes);
}

std::vector<Lifetime>
findLifetimesInOrder(func::FuncOp function,
                     ArrayRef<SmallVector<Operation *>> runs) {
  DenseMap<Operation *, ArrayRef<Operation *>> runOf;
  for (ArrayRef<Operation *> run : runs)
    for (Operation *stage : run)
      runOf[stage] = run;
  Timeline timeline(function);
  for (Operation &each : function.front().without_terminator()) {
    Operation *op = &each;
    ArrayRef<Operation *> run = runOf.lookup_or(op, op);
    if (op != run.back() || op->hasTrait<OpTrait::ConstantLike>())
      continue;
    ++timeline.now;
    auto isInside = [&](Operation *user) {
      return llvm::is_contained(run, user);
    };
    for (Operation *stage : run) {
      timeline.read(stage->getOperands());
      for (Value result : stage->getResults())
        if (run.size() == 1 || !llvm::all_of(result.getUsers(), isInside))
          timeline.write(result);
    }
  }
  return std::move(timeline.lifetimes);
}

/// The typical size may be one that the program refuses, and is planned even
/// so.
static int64_t getTypicalBytes(const Lifetime &lifetime) {
  constexpr int64_t kMaxBytes = int64_t{1} << 44;
  return std::clamp<int64_t>(lifetime.bytes.getTypical(), format::kVectorBytes,
                             kMaxBytes);
}

LogicalResult refuseBudget(func::FuncOp program, int64_t needed, int64_t budget,
                           bool isGiven) {
  constexpr int64_t kMebibyte = 1 << 20;
  auto obstacle = program->getAttrOfType<NameLoc>(kObstacleAttr);
  InFlightDiagnostic error =
      emitError(obstacle ? obstacle.getChildLoc() : program.getLoc());
  if (obstacle)
    error << "'weft." << obstacle.getName().getValue()
          << "' needs more than the " << budget << " bytes of memory that "
          << (isGiven ? "were given" : "the target has left")
          << ", even in strips: ";
  error << "the program needs " << needed << " bytes";
  if (needed > kMebibyte)
    error << " (" << llvm::divideCeilSigned(needed, kMebibyte) << " MiB)";
  error << " at its greatest size";
  if (!obstacle)
    error << ", but may take " << budget;
  return error;
}

int64_t findPeakBytes(ArrayRef<Lifetime> lifetimes) {
  std::map<size_t, int64_t> changes;
  for (const Lifetime &lifetime : lifetimes) {
    changes[lifetime.first] += getTypicalBytes(lifetime);
    changes[lifetime.last + 1] -= getTypicalBytes(lifetime);
  }
  int64_t alive = 0, peak = 0;
  for (int64_t change : llvm::make_second_range(changes))
    peak = std::max(peak, alive += change);
  return peak;
}

namespace {

/// Which bytes are taken at which times. A segment tree over time keeps each
/// question to a few lists of ranges, in which neighbours have merged.
class Arena {
public:
  explicit Arena(size_t times) : times(llvm::bit_ceil(times)) {}

  /// Takes the tightest gap among the tensors that are alive with this one.
  int64_t place(const Lifetime &tensor) {
    SmallVector<llvm::AddressRange> taken;
    visit(tensor, [&](Node &node, bool isCovered) {
      llvm::append_range(taken, isCovered ? node.sometime : node.throughout);
    });
    llvm::sort(taken);
    uint64_t free = 0, tightest = UINT64_MAX, bytes = getTypicalBytes(tensor);
    std::optional<uint64_t> best;
    for (llvm::AddressRange range : taken) {
      if (range.start() >= free + bytes && range.start() - free < tightest) {
        tightest = range.start() - free;
        best = free;
      }
      free = std::max(free, range.end());
    }

    uint64_t start = best.value_or(free);
    llvm::AddressRange own(
        start, llvm::alignTo(start + bytes, format::kBindingAlignment));
    visit(tensor, [&](Node &node, bool isCovered) {
      node.sometime.insert(own);
      if (isCovered)
        node.throughout.insert(own);
    });
    return static_cast<int64_t>(start);
  }

private:
  /// A span of time. It leaves out what its ancestors have `throughout`.
  struct Node {
    llvm::AddressRanges throughout, sometime;
  };
  using Visitor = function_ref<void(Node &, bool isCovered)>;

  /// Visits the widest spans that `tensor` covers, and their ancestors.
  void visit(const Lifetime &tensor, Visitor visitor, size_t number = 1) {
    size_t level = llvm::bit_floor(number), length = times / level;
    size_t first = (number - level) * length, last = first + length - 1;
    if (last < tensor.first || tensor.last < first)
      return;
    bool isCovered = tensor.first <= first && last <= tensor.last;
    visitor(nodes[number], isCovered);
    if (!isCovered)
      for (size_t child : {2 * number, 2 * number + 1})
        visit(tensor, visitor, child);
  }

  size_t times;
  std::vector<Node> nodes{2 * times};
};

} // namespace

ArenaPlan::ArenaPlan(std::vector<Lifetime> lifetimes) {
  llvm::stable_sort(lifetimes, [](const Lifetime &a, const Lifetime &b) {
    return getTypicalBytes(a) > getTypicalBytes(b);
  });
  size_t times = 1;
  for (const Lifetime &lifetime : lifetimes)
    times = std::max(times, lifetime.last + 1);
  Arena arena(times);
  for (const Lifetime &lifetime : lifetimes) {
    int64_t offset = offsets[lifetime.tensor] = arena.place(lifetime);
    bytes = std::max(bytes, offset + getTypicalBytes(lifetime));
  }
}

int64_t ArenaPlan::measureGreatest(std::vector<Lifetime> lifetimes) {
  for (Lifetime &lifetime : lifetimes)
    lifetime.bytes = lifetime.bytes.getBounds().max;
  return ArenaPlan(std::move(lifetimes)).bytes;
}

} // namespace weft
