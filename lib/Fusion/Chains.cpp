// A small window, such as a depthwise convolution, can be computed where a
// product on the matrix units fetches its left operand. That saves a dispatch
// and a tensor, but the window is computed again for each tile of columns.

#include "FusionGraph.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace weft::fusion {
namespace {

constexpr int64_t kMostWindowTerms = 25;
constexpr size_t kMostChainNodes = 8;
/// Fewer rows or columns than this stay off the matrix units.
constexpr int64_t kLeastSide = 8;
/// About the columns of a tile, and the instructions of a window's term.
constexpr double kTileColumns = 64, kCostPerTerm = 4;

int64_t countElements(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getNumElements();
}

/// How many of the reader's elements make the same `read`.
int64_t countSharers(ReadOp read, ComputeOp reader) {
  int64_t sharers = 1;
  llvm::SmallBitVector unused = ~getAxesUsed(read, reader.getBody());
  for (unsigned axis : unused.set_bits())
    sharers *= reader.getShape()[axis];
  return sharers;
}

/// The read of a product's left operand, if each element lies in just one row.
ReadOp findRowsRead(Node &product) {
  if (!product.folds || product.reads.size() < 2)
    return {};
  ReadOp left = product.reads[0], right = product.reads[1];
  int64_t columns = countSharers(left, product.op);
  int64_t rows = countElements(product.op) / columns;
  bool suits = left->getParentOp() == right->getParentOp() &&
               std::min(rows, columns) >= kLeastSide &&
               countSharers(right, product.op) == rows &&
               left.getTensor().getType().getElementType().isF16() &&
               rows * countRepeats(left) == countElements(left.getTensor());
  return suits ? left : ReadOp();
}

/// A small fold whose first read is not shared along its innermost axis.
bool isWindow(Node &node) {
  return !node.reads.empty() &&
         llvm::hasSingleElement(node.op.getOps<FoldOp>()) &&
         countRepeats(node.reads[0]) <= kMostWindowTerms &&
         countSharers(node.reads[0], node.op) == 1;
}

/// The nodes from `last` back to one window, if only `reader` needs any of
/// them.
SmallVector<Node *> findChain(FusionGraph &graph, Node *last, Node &reader) {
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
  auto isPrivate = [&](Node *node) {
    return !node->returned &&
           llvm::all_of(node->op->getUsers(), [&](Operation *user) {
             Node *owner = graph.lookup(user->getParentOfType<ComputeOp>());
             return owner == &reader ? user == reader.reads[0]
                                     : chain.contains(owner);
           });
  };
  SmallVector<Node *> ordered(chain.getArrayRef());
  llvm::sort(ordered, [](Node *a, Node *b) { return a->order < b->order; });
  if (ordered.size() > kMostChainNodes ||
      llvm::count_if(ordered, std::mem_fn(&Node::folds)) != 1 ||
      !isWindow(*ordered[0]) || !llvm::all_of(ordered, isPrivate))
    return {};
  return ordered;
}

std::string makeKey(Node &window, Node &product) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (Node *node : {&window, &product}) {
    os << node->op.getType();
    for (ReadOp read : node->reads)
      os << read.getTensor().getType() << read.getMap();
  }
  return "window-" +
         llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true);
}

bool isWorthwhile(Node &window, Node &product, const Policy &policy) {
  auto elements = static_cast<double>(countElements(window.op));
  auto columns =
      static_cast<double>(countSharers(product.reads[0], product.op));
  // Even once, it costs more than in a kernel whose threads share their taps.
  double extra = std::ceil(columns / kTileColumns) - 0.5;
  return extra * elements * static_cast<double>(countRepeats(window.reads[0])) *
             kCostPerTerm <=
         2 * policy.estimateStoring(window.op.getType());
}

} // namespace

void chooseChains(FusionGraph &graph, const Policy &policy) {
  const Target &target = policy.target;
  if (!policy.acrossOperators || !target.findMatrixShape("f16", "f32"))
    return;
  for (Node &product : graph.nodes) {
    ReadOp read = findRowsRead(product);
    Node *last = read ? graph.lookup(read.getTensor()) : nullptr;
    SmallVector<Node *> chain =
        last ? findChain(graph, last, product) : SmallVector<Node *>();
    if (chain.empty())
      continue;
    std::string key = product.fusion = chain[0]->fusion =
        makeKey(*chain[0], product);
    auto tuned = target.fusions.find(key);
    if (tuned != target.fusions.end()
            ? tuned->second
            : target.fuseOptional.value_or(
                  isWorthwhile(*chain[0], product, policy)))
      for (Node *node : chain)
        node->chained = true;
  }
}

} // namespace weft::fusion
