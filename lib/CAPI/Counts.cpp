// A graph keeps its counts beside its function, since they are not among its
// outputs. They become results only in the copy that is printed or compiled.

#include "Graph.h"
#include "Rewrite.h"

#include "weft/Dialect/Weft/Dialect.h"
#include "weft/Dialect/Weft/Dims.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

#include <map>

using namespace mlir;
using namespace weft;
using namespace weft::capi;

/// Whether the same operators compute both from the same values.
static bool areEquivalent(Value first, Value second) {
  llvm::SetVector<std::pair<Value, Value>> pairs;
  auto compareLater = [&](Value a, Value b) {
    if (a != b)
      pairs.insert({a, b});
    return success();
  };
  (void)compareLater(first, second);
  for (size_t next = 0; next < pairs.size(); ++next) {
    Operation *a = pairs[next].first.getDefiningOp();
    Operation *b = pairs[next].second.getDefiningOp();
    if (!a || !b || isControl(a) ||
        !OperationEquivalence::isEquivalentTo(
            a, b, compareLater, /*markEquivalent=*/nullptr,
            OperationEquivalence::IgnoreLocations))
      return false;
  }
  return true;
}

SmallVector<std::string> weft_graph::nameCounts(size_t number) {
  llvm::StringSet<> taken;
  for (const Dim &dim : findDims(*module))
    taken.insert(dim.name);
  for (const auto &[dim, tensor] : counts)
    taken.insert(dim.name);
  SmallVector<std::string> names;
  for (size_t serial = 0; names.size() < number; ++serial)
    if (std::string name = "count" + std::to_string(serial);
        !taken.contains(name))
      names.push_back(name);
  return names;
}

void weft_graph::detachCounts() {
  func::FuncOp function = getFunction();
  llvm::BitVector results(function.getNumResults());
  for (const Count &count : findCounts(function)) {
    counts.emplace_back(count.dim, count.tensor);
    results.set(*count.result);
  }
  if (results.none())
    return;
  getReturn()->eraseOperands(results);
  (void)function.eraseResults(results);
}

/// Those of `graph` on which no output depends.
static std::set<Dim> findUnusedCounts(weft_graph &graph) {
  std::map<Dim, Value> unused(graph.counts.begin(), graph.counts.end());
  llvm::SetVector<Value> live(llvm::from_range,
                              graph.getReturn()->getOperands());
  for (size_t next = 0; next < live.size() && !unused.empty(); ++next)
    if (Operation *op = live[next].getDefiningOp()) {
      live.insert_range(op->getOperands());
      for (const Dim &dim : findDims(op))
        if (auto count = unused.extract(dim))
          live.insert(count.mapped());
    }
  auto dims = llvm::make_first_range(unused);
  return {dims.begin(), dims.end()};
}

void weft::capi::addCountResult(func::FuncOp function, const Dim &count,
                                Value tensor) {
  Builder builder(function);
  unsigned last = function.getNumResults();
  function.front().getTerminator()->insertOperands(last, tensor);
  (void)function.insertResult(
      last, tensor.getType(),
      builder.getDictionaryAttr(
          {{kNameAttribute, builder.getStringAttr(count.name)},
           {kCountAttribute, DimAttr::get(builder.getContext(), count)}}));
}

std::set<Dim> weft_graph::attachCounts(func::FuncOp copy,
                                       const IRMapping &mapping) {
  std::set<Dim> unused = findUnusedCounts(*this);
  for (const auto &[dim, tensor] : counts)
    if (!unused.contains(dim))
      addCountResult(copy, dim, mapping.lookup(tensor));
  return unused;
}

weft_compiler_error *weft_graph_add_count(weft_graph *graph, weft_value *value,
                                          const weft_extent *most,
                                          weft_extent **count) {
  return attempt(graph, {most, count}, [&]() -> LogicalResult {
    if (failed(graph->unwrap(value)))
      return failure();
    if (value->getType().getRank() != 0 || value->elementType != "i32")
      return graph->emitError()
             << "expected a tensor<i32> for a count, got " << value->getType();
    Extent limit = most->value.max(0);
    if (limit.isAtMost(0)) {
      *count = new weft_extent(0);
      return success();
    }
    Dim dim{.name = {},
            .min = 0,
            .max = std::min<int64_t>(limit.getBounds().max, INT32_MAX)};
    auto *known = llvm::find_if(graph->counts, [&](const auto &other) {
      return other.first.max == dim.max &&
             areEquivalent(other.second, value->value);
    });
    if (known == graph->counts.end()) {
      dim.name = graph->nameCounts(1).front();
      dim.typical = std::clamp<int64_t>(limit.getTypical() / 2, 1, dim.max);
      known = &graph->counts.emplace_back(dim, value->value);
    }
    *count = new weft_extent(Extent(known->first).min(limit));
    return success();
  });
}

int weft_graph_has_counts(const weft_graph *graph) {
  return !graph->counts.empty();
}

weft_compiler_error *weft_extent_capacity(const weft_extent *extent,
                                          weft_extent **capacity) {
  return guard({}, [&]() -> weft_compiler_error * {
    if (!extent || !capacity)
      return new weft_compiler_error{"an argument is null"};
    *capacity = new weft_extent(getCapacity(extent->value));
    return nullptr;
  });
}
