// Lets each stored tensor join the kernel of its latest source, as an epilogue.
// Everything else it reads is then ready, so no cycle can form. Failing that, a
// map may join a later map of its shape that reads the same tensors.

#include "FusionGraph.h"

using namespace mlir;

namespace weft::fusion {
namespace {

/// Bounds the size of a kernel's code.
constexpr size_t kMaxPlacedNodes = 96;

using Placements = llvm::MapVector<Node *, Point>;

class Grouping {
public:
  Grouping(FusionGraph &graph, const Policy &policy)
      : graph(graph), policy(policy) {
    for (Node &node : graph.nodes)
      if (!node.inlined)
        for (Value source : node.sources)
          ++outsideReaders[source];
  }

  void run() {
    for (Node &node : graph.nodes) {
      if (node.inlined)
        continue;
      Node *latest = findLatestSource(node);
      Group *before = latest ? latest->group : nullptr;
      Refusal notEpilogue = tryEpilogue(node, before);
      if (notEpilogue && !trySibling(node, before)) {
        Group &group = startGroup(node);
        if (latest) {
          group.notInlined = latest->notInlined;
          group.notEpilogue = notEpilogue;
        }
      }
      for (Value source : node.sources)
        if (!isConstantTensor(source))
          lastReaders[source] = node.group;
    }
  }

private:
  Group *groupOf(Value tensor) const {
    Node *node = graph.lookup(tensor);
    return node ? node->group : nullptr;
  }

  Node *findLatestSource(Node &node) const {
    Node *latest = nullptr;
    for (Value source : node.sources)
      if (Group *group = groupOf(source))
        if (!latest || group->order > latest->group->order)
          latest = graph.lookup(source);
    return latest;
  }

  Group &startGroup(Node &root) {
    Group &group = graph.groups.emplace_back();
    group.order = graph.groups.size();
    group.point = graph.indices.makePoint(root.op.getExtents());
    group.placed[&root] = group.point;
    group.inputs = root.sources;
    root.group = &group;
    return group;
  }

  bool needs(Node &node, Group &group) const {
    if (!node.inlined)
      return node.group == &group;
    return llvm::any_of(
        node.sources, [&](Value source) { return groupOf(source) == &group; });
  }

  /// Finds the element of `node` that belongs to the group's point: the one
  /// that reads, of every tensor of the group, just the element at that point.
  /// The inlined nodes on the way are placed too.
  std::optional<Point> place(Node &node, Group &group,
                             Placements &added) const {
    for (Placements *known : {&group.placed, &added})
      if (auto *found = known->find(&node); found != known->end())
        return found->second;

    std::optional<Point> agreed;
    for (ReadOp read : node.reads) {
      Node *operand = graph.lookup(read.getTensor());
      if (!operand || !needs(*operand, group))
        continue;
      std::optional<Point> at;
      if (policy.mayFuse(*operand))
        at = place(*operand, group, added);
      if (at)
        at = isIdentity(read) ? at : findReader(read, *at);
      if (!at || (agreed && at != agreed))
        return std::nullopt;
      agreed = at;
    }
    if (agreed)
      added[&node] = *agreed;
    return agreed;
  }

  Refusal tryEpilogue(Node &node, Group *latest) {
    if (node.reduces)
      return "it is a reduction, with loops of its own";
    Placements added;
    if (!latest || !place(node, *latest, added))
      return policy.acrossOperators
                 ? "it does not read its source one element to one"
                 : "fusion is off";
    return tryJoin(node, *latest, added);
  }

  bool trySibling(Node &node, Group *latest) {
    return policy.acrossOperators && !node.reduces &&
           llvm::any_of(node.sources, [&](Value source) {
             Group *group = lastReaders.lookup(source);
             if (!group || (latest && group->order <= latest->order))
               return false;
             Node &root = *group->placed.front().first;
             Placements added;
             added[&node] = group->point;
             return !root.reduces &&
                    root.op.getExtents() == node.op.getExtents() &&
                    !tryJoin(node, *group, added);
           });
  }

  Refusal tryJoin(Node &node, Group &group, const Placements &added) {
    if (group.placed.size() + added.size() > kMaxPlacedNodes)
      return "the kernel would be too long";
    if (node.epoch != group.placed.front().first->epoch)
      return "a loop, a branch or an append lies between them";
    if (llvm::any_of(node.counts,
                     [&](Value count) { return groupOf(count) == &group; }))
      return "its extents depend on a count that the kernel computes";

    auto inputs = group.inputs;
    for (Value source : node.sources)
      if (groupOf(source) != &group)
        inputs.insert(source);
    // Counts as stored whatever has a reader left, though that may yet join.
    int64_t results = 1;
    for (Node *member : llvm::make_first_range(group.placed))
      if (!member->inlined &&
          (member->mustBeStored ||
           outsideReaders.lookup(member->op) > node.sources.count(member->op)))
        ++results;
    if (countBindings(inputs.getArrayRef()) + results > policy.maxBindings)
      return "the kernel would need too many buffers";

    for (Value source : node.sources)
      if (groupOf(source) == &group)
        --outsideReaders[source];
    group.inputs = inputs;
    for (auto &placement : added)
      group.placed.insert(placement);
    node.group = &group;
    return nullptr;
  }

  FusionGraph &graph;
  const Policy &policy;
  DenseMap<Value, size_t> outsideReaders;
  DenseMap<Value, Group *> lastReaders;
};

} // namespace

void formGroups(FusionGraph &graph, const Policy &policy) {
  Grouping(graph, policy).run();
}

} // namespace weft::fusion
