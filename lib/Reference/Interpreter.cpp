#include "weft/Reference/Interpreter.h"

#include "Compute.h"
#include "Control.h"
#include "Specialization.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Dialect/Weft/Dims.h"
#include "weft/Support/Constants.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft::reference {

template <typename Op>
static FailureOr<Tensor> evaluateOperator(Op op, Operands in) {
  FailureOr<Tensor> out = Tensor::allocate(op.getType(), op.getLoc());
  if (succeeded(out) && out->size() > 0)
    compute(op, in, *out);
  return out;
}

static FailureOr<Tensor> evaluateOperator(ReshapeOp op, Operands in) {
  return in[0].reshape(op.getType());
}

static FailureOr<Tensor> evaluateOperator(CheckIndexOp op, Operands in) {
  for (int64_t i = 0; i < in[0].size(); ++i)
    if (int64_t index = in[0].getInteger(i);
        index < op.getMin() || index > op.getMax())
      return emitError(op.getLoc())
             << op.describeFault()
             << (op.getMin() || op.getMax() ? ", got " + std::to_string(index)
                                            : "");
  return Tensor(in[0]);
}

static FailureOr<Tensor> evaluateOperator(ConstantOp op, Operands) {
  // A splat is expanded here, where running out of memory is only an error.
  ElementsAttr value = op.getValue();
  auto splat = dyn_cast<SplatElementsAttr>(value);
  if (splat)
    value = splat.resizeSplat(op.getType().clone(Shape()));
  std::vector<char> storage;
  Tensor stored = Tensor::borrow(cast<RankedTensorType>(value.getType()),
                                 getBytes(value, storage));
  if (!splat && storage.empty())
    return stored;
  FailureOr<Tensor> out = Tensor::allocate(op.getType(), op.getLoc());
  for (int64_t i = 0; succeeded(out) && i < out->size(); ++i)
    out->copyElement(i, stored, splat ? 0 : i);
  return out;
}

FailureOr<Tensor> evaluate(Operation *op, ArrayRef<Tensor> operands) {
  assert(
      llvm::equal(op->getOperandTypes(),
                  llvm::map_range(operands, std::mem_fn(&Tensor::getType))) &&
      "operands of other types");
  // An operator that lacks a `compute` function does not build.
  return llvm::TypeSwitch<Operation *, FailureOr<Tensor>>(op)
      .Case<
#define GET_OP_LIST
#include "weft/Dialect/Weft/Operators.cpp.inc"
          >([&](auto named) { return evaluateOperator(named, operands); })
      .Default([](Operation *other) {
        return other->emitOpError("is not one of Weft's named operators");
      });
}

using Tensors = llvm::DenseMap<Value, Tensor>;

/// The operators that `wanted` depends on, each after its operands'. Depth
/// first, so that few intermediates are alive at once. What it needs of
/// `earlier` is added to `known`.
static FailureOr<SmallVector<Operation *>> schedule(ValueRange wanted,
                                                    Tensors &known,
                                                    const Tensors *earlier,
                                                    bool hasCounts) {
  SmallVector<Operation *> order;
  llvm::DenseSet<Operation *> seen;
  // A stack rather than recursion: a chain may be longer than a thread's stack.
  SmallVector<std::pair<Operation *, unsigned>> path;
  auto visit = [&](Value value) -> LogicalResult {
    if (earlier && earlier->contains(value)) {
      known.try_emplace(value, earlier->at(value));
      return success();
    }
    Operation *op = value.getDefiningOp();
    if (!op && !known.contains(value))
      return emitError(value.getLoc(),
                       "expected a constant, got a value that depends on an "
                       "input");
    if (!op || !seen.insert(op).second)
      return success();
    if (!hasCounts && hasVaryingExtents(op))
      return emitError(value.getLoc(),
                       "expected a constant, got a value that depends on a "
                       "dimension");
    path.emplace_back(op, 0);
    return success();
  };
  for (Value value : wanted) {
    if (failed(visit(value)))
      return failure();
    while (!path.empty()) {
      auto &[op, visited] = path.back();
      if (visited == op->getNumOperands())
        order.push_back(path.pop_back_val().first);
      else if (failed(visit(op->getOperand(visited++))))
        return failure();
    }
  }
  return order;
}

/// Unfused operations have no place among constants, which have no `callBody`.
static Results evaluateAny(Operation *op, ArrayRef<Tensor> operands,
                           Caller callBody) {
  if (callBody && isUnfused(op))
    return evaluateUnfused(op, operands, callBody);
  FailureOr<Tensor> tensor = evaluate(op, operands);
  if (failed(tensor))
    return failure();
  return SmallVector<Tensor>{std::move(*tensor)};
}

/// With a `call`, `wanted` starts with its counts, so that each is set before
/// an operator that has it is computed.
static LogicalResult evaluateAll(ValueRange wanted, Tensors known,
                                 const Tensors *earlier, Receiver receive,
                                 Specialization *call = nullptr,
                                 Caller callBody = nullptr) {
  ArrayRef<Count> counts = call ? call->getCounts() : ArrayRef<Count>();
  FailureOr<SmallVector<Operation *>> order =
      schedule(wanted, known, earlier, !counts.empty());
  if (failed(order))
    return failure();
  llvm::DenseMap<Value, int64_t> usesLeft;
  for (Operation *op : *order)
    for (Value operand : op->getOperands())
      ++usesLeft[operand];
  llvm::DenseSet<Value> awaited(wanted.begin(), wanted.end());
  auto deliver = [&](Value value, const Tensor &tensor) {
    if (awaited.contains(value))
      receive(value, tensor);
    return success(llvm::all_of(counts, [&](const Count &count) {
      return count.tensor != value ||
             succeeded(call->setCount(count.dim, tensor.getInteger(0)));
    }));
  };
  for (auto &[value, tensor] : known)
    if (failed(deliver(value, tensor)))
      return failure();

  for (Operation *op : *order) {
    SmallVector<Tensor> operands;
    for (Value operand : op->getOperands()) {
      operands.push_back(known.at(operand));
      if (--usesLeft[operand] == 0)
        known.erase(operand);
    }
    Results tensors = evaluateAny(op, operands, callBody);
    if (failed(tensors))
      return failure();
    operands.clear();
    for (auto [result, tensor] : llvm::zip(op->getResults(), *tensors)) {
      if (failed(deliver(result, tensor)))
        return failure();
      if (usesLeft.contains(result))
        known.try_emplace(result, std::move(tensor));
    }
  }
  return success();
}

FailureOr<Tensor> evaluateConstant(Value value, const Tensors *earlier) {
  FailureOr<Tensor> result = failure();
  if (failed(evaluateAll(
          value, Tensors(), earlier,
          [&](Value, const Tensor &tensor) { result = Tensor(tensor); })))
    return failure();
  return result;
}

LogicalResult evaluateConstants(ValueRange values, Receiver receive) {
  return evaluateAll(values, Tensors(), nullptr, receive);
}

/// `call` is that of `function`, or null if no function around has dimensions.
static Results runAs(func::FuncOp function, Specialization *call,
                     ArrayRef<Tensor> inputs) {
  auto callBody = [&, caller = function](StringRef name,
                                         ArrayRef<Tensor> operands) -> Results {
    auto body = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        caller, StringAttr::get(caller->getContext(), name));
    if (!call)
      return runAs(body, nullptr, operands);
    FailureOr<Specialization> inner = call->enter(body);
    if (failed(inner))
      return failure();
    return runAs(body, &*inner, operands);
  };
  SmallVector<Value> wanted;
  if (call) {
    function = call->getFunction();
    for (const Count &count : call->getCounts())
      wanted.push_back(count.tensor);
  }
  if (inputs.size() != function.getNumArguments())
    return function.emitError() << "expected " << function.getNumArguments()
                                << " inputs, got " << inputs.size();
  Tensors known;
  for (auto [argument, input] : llvm::zip(function.getArguments(), inputs)) {
    if (argument.getType() != input.getType())
      return emitError(argument.getLoc()) << "expected a " << argument.getType()
                                          << ", got a " << input.getType();
    known.try_emplace(argument, input);
  }
  ValueRange returned = function.front().getTerminator()->getOperands();
  llvm::append_range(wanted, returned);
  Tensors results;
  auto keep = [&](Value value, const Tensor &tensor) {
    results.try_emplace(value, tensor);
  };
  if (failed(
          evaluateAll(wanted, std::move(known), nullptr, keep, call, callBody)))
    return failure();
  SmallVector<Tensor> ordered;
  for (Value value : returned)
    ordered.push_back(results.at(value));
  return ordered;
}

FailureOr<SmallVector<Tensor>> run(func::FuncOp function,
                                   ArrayRef<Tensor> inputs) {
  if (!function.getBody().hasOneBlock())
    return function.emitError("expected a function with a body of one block");
  if (llvm::all_of(withBodies(function),
                   [](func::FuncOp each) { return findDims(each).empty(); }))
    return runAs(function, nullptr, inputs);
  FailureOr<Specialization> call = Specialization::create(
      function, llvm::map_to_vector(inputs, std::mem_fn(&Tensor::getShape)));
  if (failed(call))
    return failure();
  return runAs(function, &*call, inputs);
}

} // namespace weft::reference
