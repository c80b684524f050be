#include "Lifetimes.h"
#include "weft/Dialect/Program/Bindings.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Program/Passes.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Dialect/Weft/Counts.h"
#include "weft/Format/Container.h"

#include "llvm/ADT/AddressRanges.h"

#include <map>

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_PLANMEMORY
#include "weft/Dialect/Program/Passes.h.inc"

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

std::vector<Lifetime> findLifetimes(func::FuncOp function) {
  DenseSet<Value> ports = findPorts(function);
  std::vector<Lifetime> lifetimes;
  DenseMap<Value, size_t> positions;
  size_t now = 0;
  for (Operation &op : function.getOps()) {
    auto dispatch = dyn_cast<DispatchOp>(op);
    if (!dispatch && !isControl(&op))
      continue;
    now += !dispatch || dispatch.getBarrier() ? 1 : 0;
    for (Value operand : op.getOperands())
      if (auto found = positions.find(findRoot(operand));
          found != positions.end())
        lifetimes[found->second].last = now;
    if (dispatch && dispatch.getLauncher())
      continue;
    for (Value result : op.getResults())
      if (findRoot(result) == result && !ports.contains(result)) {
        positions[result] = lifetimes.size();
        lifetimes.push_back(
            {result, getBufferBytes(result.getType()), now, now});
      }
  }
  return lifetimes;
}

DenseI64ArrayAttr getOffsets(Operation *op) {
  auto branch = dyn_cast<IfOp>(op);
  return branch ? branch.getOffsetsAttr()
                : cast<DispatchOp>(op).getOffsetsAttr();
}

/// The typical size may be one that the program refuses, and is planned even
/// so.
static int64_t getTypicalBytes(const Lifetime &lifetime) {
  constexpr int64_t kMaxBytes = int64_t{1} << 44;
  return std::clamp<int64_t>(lifetime.bytes.getTypical(), format::kVectorBytes,
                             kMaxBytes);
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

struct PlanMemoryPass : impl::PlanMemoryBase<PlanMemoryPass> {
  void runOnOperation() override {
    std::vector<Lifetime> lifetimes = findLifetimes(getOperation());
    llvm::stable_sort(lifetimes, [](const Lifetime &a, const Lifetime &b) {
      return getTypicalBytes(a) > getTypicalBytes(b);
    });
    size_t times = 1;
    for (const Lifetime &lifetime : lifetimes)
      times = std::max(times, lifetime.last + 1);
    Arena arena(times);
    DenseMap<Value, int64_t> offsets;
    for (const Lifetime &lifetime : lifetimes)
      offsets[lifetime.tensor] = arena.place(lifetime);

    auto place = [&](auto op) {
      op.setOffsets(llvm::map_to_vector(op.getResults(), [&](Value result) {
        return offsets.lookup_or(result, -1);
      }));
    };
    llvm::for_each(getOperation().getOps<DispatchOp>(), place);
    llvm::for_each(getOperation().getOps<IfOp>(), place);
  }
};
} // namespace

} // namespace weft
