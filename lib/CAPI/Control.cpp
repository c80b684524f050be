// Adding loops, branches and appends to a graph.

#include "Bodies.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace weft::capi {

using enum Scope::Kind;

static LogicalResult checkCondition(weft_graph &graph, Value condition) {
  Type truth = getTensorType({}, IntegerType::get(&graph.context, 1));
  if (condition.getType() != truth)
    return graph.emitError() << "expected a " << truth
                             << " for a condition, got " << condition.getType();
  return success();
}

static LogicalResult checkOpen(weft_graph &graph, Scope::Kind kind,
                               StringRef opener) {
  if (graph.scopes.empty() || graph.scopes.back().kind != kind)
    return graph.emitError()
           << "expected the innermost body to have begun with " << opener;
  return success();
}

static LogicalResult checkAlike(Location loc, TypeRange got, TypeRange wanted,
                                StringRef what) {
  if (got.size() != wanted.size())
    return emitError(loc) << "expected " << wanted.size() << " values " << what
                          << ", got " << got.size();
  for (auto [number, a, b] : llvm::enumerate(got, wanted))
    if (a != b)
      return emitError(loc) << "expected value " << number << " to be a " << b
                            << " " << what << ", got " << a;
  return success();
}

/// Ends the innermost scope, and gives its operands.
static SmallVector<Value> takeOperands(weft_graph &graph) {
  auto operands = llvm::map_to_vector(graph.scopes.back().operands,
                                      std::mem_fn(&Capture::tensor));
  graph.scopes.pop_back();
  return operands;
}

static SmallVector<Value> wrapResults(weft_graph &graph, Operation *op) {
  for (Value result : op->getResults())
    graph.wrap(result);
  return op->getResults();
}

Values beginWhile(weft_graph &graph, Value condition, ValueRange initial) {
  if (failed(checkCondition(graph, condition)))
    return failure();
  Scope &scope = openScope(graph, Loop, condition);
  SmallVector<Value> carried;
  for (Value first : initial) {
    scope.operands.push_back({first});
    carried.push_back(
        scope.retired->addArgument(first.getType(), first.getLoc()));
    graph.wrap(carried.back());
  }
  return carried;
}

Values endWhile(weft_graph &graph, Location loc, Value condition,
                ValueRange next, int64_t maxSteps) {
  if (failed(checkOpen(graph, Loop, "weft_graph_begin_while")) ||
      failed(checkCondition(graph, condition)))
    return failure();
  Scope &scope = graph.scopes.back();
  if (failed(checkAlike(loc, next.getTypes(), scope.retired->getArgumentTypes(),
                        "as before the loop")))
    return failure();
  if (maxSteps < 0 || maxSteps > INT32_MAX)
    return emitError(loc) << "expected max_steps to be below 2^31 and not "
                          << "negative, got " << maxSteps;

  // What no step changes is not carried, so weights among it stay constants.
  SmallVector<Value> last = {Value()}, carried, results = {condition};
  llvm::append_range(results, next);
  SmallVector<Capture> changing = {scope.operands[0]};
  for (auto [inner, given, first] :
       llvm::zip_equal(scope.retired->getArguments(), next,
                       llvm::drop_begin(scope.operands))) {
    last.push_back(inner == given ? first.tensor : Value());
    if (inner == given) {
      inner.replaceAllUsesWith(first.tensor);
      llvm::replace(results, Value(inner), first.tensor);
      for (auto &[dim, tensor] : graph.counts)
        tensor = tensor == inner ? first.tensor : tensor;
    } else {
      carried.push_back(inner);
      changing.push_back(first);
    }
  }
  for (size_t number : llvm::reverse(llvm::seq(last.size())))
    if (last[number])
      results.erase(results.begin() + number);
  scope.operands = changing;

  func::FuncOp body = outlineScope(graph, loc, carried, results);
  OpBuilder builder(graph.getReturn());
  auto loop = WhileOp::create(
      builder, loc, body.getResultTypes().take_front(results.size()),
      body.getSymName(), takeOperands(graph),
      maxSteps ? builder.getI64IntegerAttr(maxSteps) : nullptr);
  SmallVector<Value> changed = wrapResults(graph, loop);
  for (Value *result = changed.begin(); Value &value : last)
    value = value ? value : *result++;
  return last;
}

LogicalResult beginIf(weft_graph &graph, Value condition) {
  if (failed(checkCondition(graph, condition)))
    return failure();
  openScope(graph, IfTrue, condition);
  return success();
}

LogicalResult beginElse(weft_graph &graph, ValueRange ifTrue) {
  if (failed(checkOpen(graph, IfTrue, "weft_graph_begin_if")))
    return failure();
  if (ifTrue.empty())
    return graph.emitError() << "expected a branch to have a result";
  Scope &scope = graph.scopes.back();
  scope.results = llvm::to_vector(ifTrue.getTypes());
  scope.ifTrue =
      outlineScope(graph, UnknownLoc::get(&graph.context), {}, ifTrue);
  scope.kind = IfFalse;
  return success();
}

Values endIf(weft_graph &graph, Location loc, ValueRange ifFalse) {
  if (failed(checkOpen(graph, IfFalse, "weft_graph_begin_else")))
    return failure();
  Scope &scope = graph.scopes.back();
  if (failed(checkAlike(loc, ifFalse.getTypes(), scope.results,
                        "as in the other branch")))
    return failure();
  func::FuncOp first = scope.ifTrue;
  func::FuncOp second = outlineScope(graph, loc, {}, ifFalse);
  addArguments(first, scope.operands);
  OpBuilder builder(graph.getReturn());
  return wrapResults(
      graph, IfOp::create(builder, loc,
                          first.getResultTypes().take_front(ifFalse.size()),
                          first.getSymName(), second.getSymName(),
                          takeOperands(graph), /*offsets=*/nullptr));
}

Values addAppend(weft_graph &graph, Location loc, ValueRange operands) {
  OpBuilder builder(&graph.context);
  OwningOpRef<Operation *> op(
      AppendOp::create(builder, loc, operands[0].getType(), operands));
  weft_value *result = nullptr;
  if (failed(verify(*op)) || failed(graph.insert(std::move(op), result)))
    return failure();
  return SmallVector<Value>{result->value};
}

} // namespace weft::capi

using namespace weft::capi;

/// Hands out the last `count` of `values`.
static LogicalResult give(weft_graph &graph, const Values &values,
                          weft_value **handles, size_t count) {
  if (failed(values))
    return failure();
  for (Value value : ArrayRef(*values).take_back(count))
    *handles++ = graph.handles.at(value);
  return success();
}

weft_compiler_error *weft_graph_begin_while(weft_graph *graph,
                                            weft_value *condition,
                                            weft_value *const *initial,
                                            size_t count,
                                            weft_value **carried) {
  return attempt(graph, {listOf(initial, count), listOf(carried, count)}, [&] {
    Values values = graph->unwrap({initial, count});
    if (failed(values) || failed(graph->unwrap(condition)))
      return failure();
    return give(*graph, beginWhile(*graph, condition->value, *values), carried,
                count);
  });
}

weft_compiler_error *weft_graph_end_while(weft_graph *graph, const char *node,
                                          weft_value *condition,
                                          weft_value *const *next, size_t count,
                                          int64_t maxSteps,
                                          weft_value **results) {
  return attempt(graph, {listOf(next, count), listOf(results, count)}, [&] {
    Values values = graph->unwrap({next, count});
    if (failed(values) || failed(graph->unwrap(condition)))
      return failure();
    return give(*graph,
                endWhile(*graph, locate(&graph->context, node),
                         condition->value, *values, maxSteps),
                results, count);
  });
}

weft_compiler_error *weft_graph_begin_if(weft_graph *graph,
                                         weft_value *condition) {
  return attempt(graph, {}, [&] {
    return failure(failed(graph->unwrap(condition)) ||
                   failed(beginIf(*graph, condition->value)));
  });
}

weft_compiler_error *weft_graph_begin_else(weft_graph *graph,
                                           weft_value *const *ifTrue,
                                           size_t count) {
  return attempt(graph, {listOf(ifTrue, count)}, [&] {
    Values values = graph->unwrap({ifTrue, count});
    return failure(failed(values) || failed(beginElse(*graph, *values)));
  });
}

weft_compiler_error *weft_graph_end_if(weft_graph *graph, const char *node,
                                       weft_value *const *ifFalse, size_t count,
                                       weft_value **results) {
  return attempt(graph, {listOf(ifFalse, count), listOf(results, count)}, [&] {
    Values values = graph->unwrap({ifFalse, count});
    if (failed(values))
      return failure();
    return give(*graph, endIf(*graph, locate(&graph->context, node), *values),
                results, count);
  });
}

weft_compiler_error *weft_graph_cancel_body(weft_graph *graph) {
  return attempt(graph, {}, [&]() -> LogicalResult {
    if (graph->scopes.empty())
      return graph->emitError() << "no loop or branch has begun";
    cancelScope(*graph);
    return success();
  });
}

weft_compiler_error *weft_graph_add_append(weft_graph *graph, const char *node,
                                           weft_value *storage,
                                           weft_value *rows, weft_value *length,
                                           weft_value **result) {
  return attempt(graph, {result}, [&] {
    Values values = graph->unwrap({storage, rows, length});
    if (failed(values))
      return failure();
    return give(*graph,
                addAppend(*graph, locate(&graph->context, node), *values),
                result, 1);
  });
}
