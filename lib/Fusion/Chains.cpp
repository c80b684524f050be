// The optional fusions, which put folds into the left operand of a product on
// the matrix units: a small window, such as a depthwise convolution, or the
// scores and softmax of an attention. Either may lose, so the tuner can choose.

#include "FusionGraph.h"
#include "weft/Fusion/Attention.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace weft::fusion {
namespace {

constexpr int64_t kMostWindowTerms = 25;
constexpr size_t kMostChainNodes = 8;
/// Fewer rows or columns than this stay off the matrix units.
constexpr int64_t kLeastSide = 8;
/// With more columns, small tiles compute the window too often, and large ones
/// are too few to fill a device.
constexpr int64_t kMostCheapColumns = 32;
constexpr int64_t kCostPerTerm = 4;
/// Attention's kernel is large, however small its tiles.
constexpr int64_t kLeastAttentionUnrollLimit = 16;

int64_t countElements(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getNumElements();
}

/// The read of a product's left operand, if each element lies in just one row.
ReadOp findRowsRead(Node &product) {
  if (!product.folds || product.reads.size() < 2)
    return {};
  ReadOp left = product.reads[0], right = product.reads[1];
  int64_t columns = countSharers(left);
  int64_t rows = countElements(product.op) / columns;
  bool suits = left->getParentOp() == right->getParentOp() &&
               std::min(rows, columns) >= kLeastSide &&
               countSharers(right) == rows &&
               left.getTensor().getType().getElementType().isF16() &&
               rows * countRepeats(left) == countElements(left.getTensor());
  return suits ? left : ReadOp();
}

/// A small fold whose first read is not shared along its innermost axis.
bool isWindow(Node &node) {
  return !node.reads.empty() &&
         llvm::hasSingleElement(node.op.getOps<FoldOp>()) &&
         countRepeats(node.reads[0]) <= kMostWindowTerms &&
         countSharers(node.reads[0]) == 1;
}

/// Whether only the left operand of `product` needs any node of `chain`.
bool isPrivate(FusionGraph &graph, ArrayRef<Node *> chain, Node &product) {
  return llvm::all_of(chain, [&](Node *node) {
    return !node->returned &&
           llvm::all_of(node->op->getUsers(), [&](Operation *user) {
             Node *owner = graph.lookup(user->getParentOfType<ComputeOp>());
             return owner == &product ? user == product.reads[0]
                                      : llvm::is_contained(chain, owner);
           });
  });
}

/// The nodes from one window to the left operand of `product`.
SmallVector<Node *> findWindowChain(FusionGraph &graph, Node &product) {
  ReadOp rows = findRowsRead(product);
  Node *last = rows ? graph.lookup(rows.getTensor()) : nullptr;
  if (!last)
    return {};
  SetVector<Node *> chain;
  chain.insert(last);
  for (size_t next = 0; next < chain.size() && chain.size() <= kMostChainNodes;
       ++next)
    if (!chain[next]->folds)
      for (ReadOp read : chain[next]->reads)
        if (Node *operand = graph.lookup(read.getTensor());
            operand && operand->depth == last->depth) {
          if (!isIdentity(read))
            return {};
          chain.insert(operand);
        }
  SmallVector<Node *> ordered(chain.getArrayRef());
  llvm::sort(ordered, [](Node *a, Node *b) { return a->order < b->order; });
  if (ordered.size() > kMostChainNodes ||
      llvm::count_if(ordered, std::mem_fn(&Node::folds)) != 1 ||
      !isWindow(*ordered[0]))
    return {};
  return ordered;
}

std::string makeKey(Node &first, Node &product) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (Node *node : {&first, &product}) {
    os << node->op.getType();
    for (ReadOp read : node->reads)
      os << read.getTensor().getType() << read.getMap();
  }
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true);
}

/// Threads of the product share no taps, so only a small window pays.
bool isWorthwhile(Node &window, Node &product, const Policy &policy) {
  int64_t cost =
      countElements(window.op) * countRepeats(window.reads[0]) * kCostPerTerm;
  return countSharers(product.reads[0]) <= kMostCheapColumns &&
         static_cast<double>(cost) <=
             policy.estimateStoring(window.op.getType());
}

} // namespace

void chooseChains(FusionGraph &graph, const Policy &policy) {
  const Target &target = policy.target;
  if (!policy.acrossOperators || !target.findMatrixShape("f16", "f32"))
    return;
  for (Node &product : graph.nodes) {
    std::optional<Attention> attention = Attention::match(product.op, target);
    SmallVector<Node *> chain =
        attention ? llvm::map_to_vector(
                        attention->inner,
                        [&](ComputeOp op) { return graph.lookup(op); })
                  : findWindowChain(graph, product);
    // A chain inside another would be computed again for each of its terms.
    if (chain.empty() || !chain[0]->fusion.empty() ||
        !isPrivate(graph, chain, product))
      continue;
    bool pays = attention ? target.unrollLimit >= kLeastAttentionUnrollLimit
                          : isWorthwhile(*chain[0], product, policy);
    std::string key = product.fusion = chain[0]->fusion =
        makeKey(*chain[0], product);
    auto tuned = target.fusions.find(key);
    if (tuned != target.fusions.end() ? tuned->second
                                      : target.fuseOptional.value_or(pays))
      for (Node *node : chain)
        node->chained = true;
  }
}

} // namespace weft::fusion
