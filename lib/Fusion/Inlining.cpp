// Decides which tensors are computed where they are read, and never stored.

#include "FusionGraph.h"
#include "weft/Support/Numbers.h"

#include "llvm/ADT/BitVector.h"

using namespace mlir;

namespace weft::fusion {
namespace {

// Costs are in instructions, summed over all threads.

constexpr double kCostPerRead = 4;
/// More, for an element that is loaded by itself instead of in a vector.
constexpr double kCostPerScatteredRead = 8;
constexpr double kMaxGathers = 2;
/// As much as dequantizing takes.
constexpr int64_t kMaxWideningWork = 3;
/// About how many elements of a tile share one read of a reduction's operand.
constexpr int64_t kTileReuse = 32;

/// About the side of the tile in which a thread shares a stencil's elements.
constexpr double kTileSide = 8;

// These bound a kernel's code and registers.
constexpr double kMaxCopies = 20;
constexpr double kMaxCopiedWork = 256;
constexpr int64_t kMaxHaloSpan = 6;
constexpr size_t kMaxInlinedNodes = 64;
constexpr int64_t kMaxRepeatedChoices = 3;

/// A copy of a node's code that inlining would make. Reads that differ only by
/// a shift share one, which then has a halo.
struct Copy {
  /// The elements that are computed for each one that a reader asks for.
  double getGrowth() const {
    double growth = 1;
    for (int64_t span : halo.getSpans())
      growth *= 1 + real(span) / (tiled ? kTileSide : 1);
    return growth;
  }

  /// How often the code stands in its kernel, for one element of a tile.
  double countInstances() const {
    return tiled ? repeats : repeats * getGrowth();
  }

  Halo halo;
  double requests = 0;
  /// Whether its kernel takes neighbouring elements together.
  bool tiled = false;
  /// The instances of the read that names it.
  double repeats = 1;
};

/// A copy is named by the last read on its way that is not a shift, and by the
/// copy that this read belongs to.
using Copies = llvm::SmallMapVector<unsigned, Copy, 2>;

class InliningChoice {
public:
  InliningChoice(FusionGraph &graph, const Policy &policy)
      : graph(graph), policy(policy), copies(graph.nodes.size()) {}

  void run() {
    llvm::BitVector anchored = findAnchored();
    for (Node &node : llvm::reverse(graph.nodes)) {
      node.notInlined =
          node.chained ? nullptr : refuseInlining(node, anchored[node.order]);
      node.inlined = !node.notInlined;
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
  /// The nodes that can ride on a reduction's kernel as its epilogue.
  llvm::BitVector findAnchored() const {
    llvm::BitVector anchored(graph.nodes.size());
    for (Node &node : graph.nodes)
      anchored[node.order] =
          node.reduces || llvm::any_of(node.reads, [&](ReadOp read) {
            Node *source = graph.lookup(read.getTensor());
            return source && anchored[source->order] &&
                   source->depth == node.depth && isOneToOne(read);
          });
    return anchored;
  }

  Refusal refuseInlining(Node &node, bool anchored) const {
    if (!policy.mayFuse(node))
      return "fusion is off";
    if (node.reduces)
      return "its source is a reduction, which each read would repeat";
    if (node.mustBeStored)
      return "its source is an output, or is taken by a loop or a branch";
    const Copies &own = copies[node.order];
    double work = real(estimateArithmetic(node.op));
    if (anchored && work > 0 && !onlyWidens(node))
      return "its source is cheaper as the epilogue of a reduction";
    llvm::SmallDenseSet<Value> operands;
    for (ReadOp read : node.reads)
      if (!operands.insert(read.getTensor()).second ? !getShift(read)
                                                    : operands.size() > 1)
        work += kCostPerRead;
    double count = 0;
    for (const Copy &copy : llvm::make_second_range(own)) {
      count += copy.countInstances();
      if (work > 0 && copy.tiled && !fitsRegisters(copy.halo))
        return "the chain of stencils would need too wide a halo";
    }
    if (count > kMaxCopies || (count > 2 && count * work > kMaxCopiedWork))
      return "its source's code would be copied too often";

    if (llvm::any_of(node.reads, breaksVectors) &&
        !llvm::all_of(node.op->getUsers(), reducesAlongVectors)) {
      // As a stage, it is gathered once for all the windows of a tile.
      if (isRepeated(node))
        return "its source would be gathered again for each window";
      work += kCostPerScatteredRead;
    }
    if ((countEvaluations(node) - real(countElements(node.op))) * work >
        policy.estimateStoring(node.op))
      return "repeating its source would cost more than storing it";
    return nullptr;
  }

  /// Whether a few instructions make `node` of one narrower tensor, which is
  /// then the better one to store.
  bool onlyWidens(Node &node) const {
    int64_t work = 0;
    for (Node *step = &node; step && !step->reduces;) {
      auto varying = llvm::filter_to_vector(step->reads, [](ReadOp read) {
        return !isConstantTensor(read.getTensor());
      });
      work += std::max<int64_t>(estimateArithmetic(step->op), 1);
      if (varying.size() != 1 || work > kMaxWideningWork)
        return false;
      if (varying[0].getTensor().getType().getElementTypeBitWidth() <
          node.op.getType().getElementTypeBitWidth())
        return true;
      step = graph.lookup(varying[0].getTensor());
    }
    return false;
  }

  static bool fillsVectors(const Extent &elements, RankedTensorType type) {
    return (elements * type.getElementTypeBitWidth()).isMultipleOf(128);
  }

  /// Whether the reader's rows are whole vectors, but what it reads for one is
  /// not.
  static bool breaksVectors(ReadOp read) {
    auto reader = read->getParentOfType<ComputeOp>();
    Shape shape = reader.getExtents();
    if (shape.empty() || !fillsVectors(shape.back(), reader.getType()))
      return false;
    int64_t stride =
        measureStride(read, reader.getBody()->getArguments().back())
            .getTypical();
    return stride != 0 &&
           (stride != 1 || !shapeOf(read.getTensor()).back().isMultipleOf(4));
  }

  /// As a product does with an operand that is transposed for it.
  static bool reducesAlongVectors(Operation *user) {
    auto read = dyn_cast<ReadOp>(user);
    auto reduction = dyn_cast<ReductionOp>(user->getParentOp());
    return read && reduction && reduction.getExtents().size() == 1 &&
           fillsVectors(reduction.getBox()[0], read.getTensor().getType()) &&
           measureStride(read, reduction.getTerms().getArgument(0))
                   .getTypical() == 1;
  }

  static bool fitsRegisters(const Halo &halo) {
    return llvm::all_of(halo.getSpans(),
                        [](int64_t span) { return span <= kMaxHaloSpan; });
  }

  /// How often `read` runs for each element of its reader.
  static double countEvaluations(ReadOp read) {
    int64_t repeats = countRepeats(read);
    if (repeats == 1)
      return 1;
    return real(repeats) / real(std::min(countSharers(read), kTileReuse));
  }

  void passCopiesToSources(Node &node) {
    Copies &own = copies[node.order];
    if (!node.inlined || node.chained) {
      // Maps of one shape that share a source will share a kernel too.
      unsigned name = nextCopy++;
      bool isMap = !node.reduces && !node.chained;
      if (isMap)
        name = mapCopies
                   .try_emplace(ExtentsAttr::get(node.op.getContext(),
                                                 node.op.getExtents()),
                                name)
                   .first->second;
      own.clear();
      own[name] = {Halo(node.op.getRank()), real(countElements(node.op)),
                   isMap};
    }
    for (ReadOp read : node.reads) {
      Node *source = graph.lookup(read.getTensor());
      if (!source)
        continue;
      std::optional<SmallVector<int64_t>> shift = getShift(read);
      double factor = countEvaluations(read);
      for (auto &[name, copy] : own) {
        if (!shift) {
          copies[source->order][nextCopy++] = {Halo(source->op.getRank()),
                                               copy.requests *
                                                   copy.getGrowth() * factor,
                                               false, copy.countInstances()};
          continue;
        }
        Copy &shared = copies[source->order][name];
        shared = {shared.halo.united(copy.halo.shifted(*shift)),
                  std::max(shared.requests, copy.requests), copy.tiled,
                  copy.repeats};
      }
    }
  }

  /// Collects `node`'s sources. If a kernel for it would have too many buffers
  /// or too much code, stores its largest inlined operand and returns true.
  bool storeOperandOverLimits(
      Node &node, std::vector<llvm::SmallPtrSet<Node *, 4>> &absorbed) const {
    auto &own = absorbed[node.order];
    own.clear();
    node.sources.clear();
    node.sources.insert_range(node.counts);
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
      node.counts.insert_range(operand->counts);
      own.insert(operand);
      own.insert_range(absorbed[operand->order]);
      if (!largest || size(operand) > size(largest))
        largest = operand;
    }
    Refusal refusal = largest ? refuseAbsorbing(node, own) : nullptr;
    if (refusal) {
      largest->inlined = false;
      largest->notInlined = refusal;
    }
    return refusal;
  }

  Refusal refuseAbsorbing(Node &node,
                          const llvm::SmallPtrSet<Node *, 4> &absorbed) const {
    if (absorbed.size() > kMaxInlinedNodes)
      return "the kernel would be too long";
    if (countBindings(node.sources.getArrayRef()) >= policy.maxBindings)
      return "the kernel would need too many buffers";
    int64_t choices = countChoices(node.op);
    if (!choices || !node.inlined || !isRepeated(node))
      return nullptr;
    for (Node *operand : absorbed)
      choices += countChoices(operand->op);
    return choices > kMaxRepeatedChoices
               ? "each read would choose among too many tensors"
               : nullptr;
  }

  double countEvaluations(Node &node) const {
    double evaluations = 0;
    for (const Copy &copy : llvm::make_second_range(copies[node.order]))
      evaluations += copy.requests * copy.getGrowth();
    return evaluations;
  }

  bool isRepeated(Node &node) const {
    return countEvaluations(node) > kMaxGathers * real(countElements(node.op));
  }

  FusionGraph &graph;
  const Policy &policy;
  std::vector<Copies> copies;
  DenseMap<Attribute, unsigned> mapCopies;
  unsigned nextCopy = 0;
};

} // namespace

void chooseInlining(FusionGraph &graph, const Policy &policy) {
  InliningChoice(graph, policy).run();
}

} // namespace weft::fusion
