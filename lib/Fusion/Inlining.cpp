// Decides which tensors are computed where they are read, and never stored.

#include "FusionGraph.h"

#include "llvm/ADT/BitVector.h"

using namespace mlir;

namespace weft::fusion {
namespace {

// Costs are in instructions, summed over all threads.

/// What one compute unit gets done in the time that a dependent dispatch takes.
constexpr double kDispatchCostPerUnit = 100'000;
constexpr double kCostPerByte = 4;
constexpr double kCostPerRead = 4;
/// About how many elements of a tile share one read of a fold's operand.
constexpr int64_t kTileReuse = 32;

// These bound the size of a kernel's code.
constexpr size_t kMostCopiesOfMoves = 16;
constexpr size_t kMostCopiesOfWork = 2;
constexpr size_t kMostInlinedNodes = 48;

/// The copies of a node's code that inlining would make. A copy is named by the
/// last read on its way that changes coordinates, and by the copy that this
/// read belongs to. Each has a number of evaluations.
using Copies = llvm::SmallMapVector<unsigned, double, 2>;

class InliningChoice {
public:
  InliningChoice(FusionGraph &graph, const Policy &policy)
      : graph(graph), policy(policy), copies(graph.nodes.size()) {}

  void run() {
    llvm::BitVector anchored = findAnchored();
    for (Node &node : llvm::reverse(graph.nodes)) {
      node.inlined = shouldInline(node, anchored[node.order]);
      passCopiesToSources(node);
    }
    std::vector<llvm::SmallPtrSet<Node *, 4>> absorbed(graph.nodes.size());
    // Storing a node after all changes the sources of its earlier readers too.
    for (bool changed = true; changed;) {
      changed = false;
      for (Node &node : graph.nodes)
        while (storeOperandOverLimits(node, absorbed))
          changed = true;
    }
  }

private:
  /// The nodes that can ride on a fold's kernel as its epilogue.
  llvm::BitVector findAnchored() const {
    llvm::BitVector anchored(graph.nodes.size());
    for (Node &node : graph.nodes)
      anchored[node.order] =
          node.folds || llvm::any_of(node.reads, [&](ReadOp read) {
            Node *source = graph.lookup(read.getTensor());
            return source && anchored[source->order] &&
                   source->depth == node.depth && isOneToOne(read);
          });
    return anchored;
  }

  bool shouldInline(Node &node, bool anchored) const {
    if (node.folds || node.returned || !policy.mayFuse(node))
      return false;
    const Copies &own = copies[node.order];
    auto work = static_cast<double>(estimateArithmetic(node.op));
    if (anchored && work > 0)
      return false;
    if (node.reads.size() > 1)
      work += kCostPerRead * static_cast<double>(node.reads.size() - 1);
    if (own.size() > (work > 0 ? kMostCopiesOfWork : kMostCopiesOfMoves))
      return false;

    RankedTensorType type = node.op.getType();
    auto elements = static_cast<double>(type.getNumElements());
    double evaluations = llvm::sum_of(llvm::make_second_range(own), 0.0);
    double bytes = elements * type.getElementTypeBitWidth() / 8;
    return (evaluations - elements) * work <=
           kDispatchCostPerUnit * static_cast<double>(policy.computeUnits) +
               2 * bytes * kCostPerByte;
  }

  /// How often `read` runs for each element of its reader.
  static double countEvaluations(ReadOp read, ComputeOp reader) {
    int64_t repeats = countRepeats(read);
    if (repeats == 1)
      return 1;
    int64_t sharers = 1;
    llvm::SmallBitVector unused = ~getAxesUsed(read, reader.getBody());
    for (unsigned axis : unused.set_bits())
      sharers *= reader.getShape()[axis];
    return static_cast<double>(repeats) /
           static_cast<double>(std::min(sharers, kTileReuse));
  }

  void passCopiesToSources(Node &node) {
    Copies &own = copies[node.order];
    if (!node.inlined) {
      own.clear();
      own[nextCopy++] = static_cast<double>(node.op.getType().getNumElements());
    }
    for (ReadOp read : node.reads) {
      Node *source = graph.lookup(read.getTensor());
      if (!source)
        continue;
      bool identity = isIdentity(read);
      double factor = countEvaluations(read, node.op);
      for (auto [copy, evaluations] : own)
        copies[source->order][identity ? copy : nextCopy++] =
            evaluations * factor;
    }
  }

  /// Collects `node`'s sources. If a kernel for it would have too many buffers
  /// or too much code, stores its largest inlined operand and returns true.
  bool storeOperandOverLimits(
      Node &node, std::vector<llvm::SmallPtrSet<Node *, 4>> &absorbed) const {
    auto &own = absorbed[node.order];
    own.clear();
    node.sources.clear();
    Node *largest = nullptr;
    auto size = [&](Node *operand) {
      return std::pair(countBindings(operand->sources.getArrayRef()),
                       absorbed[operand->order].size());
    };
    for (ReadOp read : node.reads) {
      Node *operand = graph.lookup(read.getTensor());
      if (!operand || !operand->inlined) {
        node.sources.insert(read.getTensor());
        continue;
      }
      node.sources.insert_range(operand->sources);
      own.insert(operand);
      own.insert_range(absorbed[operand->order]);
      if (!largest || size(operand) > size(largest))
        largest = operand;
    }
    if (!largest ||
        (countBindings(node.sources.getArrayRef()) < policy.maxBindings &&
         own.size() <= kMostInlinedNodes))
      return false;
    largest->inlined = false;
    return true;
  }

  FusionGraph &graph;
  const Policy &policy;
  std::vector<Copies> copies;
  unsigned nextCopy = 0;
};

} // namespace

void chooseInlining(FusionGraph &graph, const Policy &policy) {
  InliningChoice(graph, policy).run();
}

} // namespace weft::fusion
