// Adding one graph to another, whose operands give its dimensions their values.

#include "Graph.h"

#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Weft/Dialect.h"
#include "weft/Dialect/Weft/Dims.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

#include <map>

using namespace mlir;
using namespace weft;
using namespace weft::capi;

namespace {

/// The callee's dimensions, as extents of the caller's.
class Binding {
public:
  Binding(weft_graph &caller, func::FuncOp callee)
      : caller(caller), callee(callee), counts(findCounts(callee)) {
    for (auto [count, name] :
         llvm::zip(counts, caller.nameCounts(counts.size()))) {
      Dim &own = renamed.emplace_back(count.dim);
      own.name = name;
      values.try_emplace(count.dim, own);
    }
  }

  LogicalResult bind(ValueRange operands) {
    for (auto [argument, operand] : llvm::zip(callee.getArguments(), operands))
      for (auto [own, given] : llvm::zip(shapeOf(argument), shapeOf(operand)))
        solve(own, given);
    for (auto [argument, operand] : llvm::zip(callee.getArguments(), operands))
      if (getElementTypeOrSelf(argument) != getElementTypeOrSelf(operand) ||
          getTensorType(argument).getRank() != getTensorType(operand).getRank())
        return caller.emitError() << describeMismatch(argument, operand);
    for (const Dim &dim : findDims(callee))
      if (failed(checkRange(dim)))
        return failure();
    for (auto [argument, operand] : llvm::zip(callee.getArguments(), operands))
      for (auto [own, given] : llvm::zip(shapeOf(argument), shapeOf(operand)))
        if (Extent wanted = own.substitute(*this);
            wanted != given &&
            failed(check({wanted, given, /*isEquality=*/true},
                         describeMismatch(argument, operand))))
          return failure();
    return checkRequirements();
  }

  Extent operator()(const Dim &dim) const { return values.at(dim); }

  void addCounts(const IRMapping &mapping) {
    for (auto [count, own] : llvm::zip(counts, renamed))
      caller.counts.emplace_back(own, mapping.lookup(count.tensor));
  }

  /// What the caller's runs have to check.
  SmallVector<std::pair<Requirement, std::string>> unproved;

private:
  /// Takes the value of a dimension from an axis that is `a * dim + b`.
  void solve(const Extent &own, const Extent &given) {
    ArrayRef<Extent::Term> terms = own.getTerms();
    if (terms.size() != 1 || terms[0].factor < 1 ||
        terms[0].atoms.size() != 1 ||
        terms[0].atoms[0]->kind != Extent::Atom::Kind::Dim)
      return;
    const Dim &dim = terms[0].atoms[0]->dim;
    Extent steps = (given - own.getConstantTerm()).floorDiv(terms[0].factor);
    values.try_emplace(dim, steps * dim.multiple);
  }

  LogicalResult checkRange(const Dim &dim) {
    if (!values.contains(dim))
      return caller.emitError() << "expected the dimension '" << dim.name
                                << "' to follow from an axis of an input";
    const Extent &value = values.at(dim);
    std::string rule = "expected the dimension '" + dim.name + "' to be from " +
                       std::to_string(dim.min) + " to " +
                       std::to_string(dim.max) + ", got " + value.str();
    int64_t least =
        dim.min == 1 && dependsOnCounts(value) && emptiesResults(dim) ? 0
                                                                      : dim.min;
    return failure(failed(check({value, least}, rule)) ||
                   failed(check({dim.max, value}, rule)));
  }

  /// If so, nothing that the callee assumes of `dim` matters when it is 0.
  bool emptiesResults(const Dim &dim) {
    auto zero = [&](const Dim &each) {
      return each == dim ? Extent(0) : Extent(each);
    };
    return llvm::all_of(callee.getResultTypes(), [&](Type type) {
      return product(shapeOf(type)).substitute(zero) == 0;
    });
  }

  LogicalResult checkRequirements() {
    bool holds = true;
    auto carry = [&](Requirement required, const Twine &rule) {
      required.lhs = required.lhs.substitute(*this);
      required.rhs = required.rhs.substitute(*this);
      holds = holds && succeeded(check(required, rule));
    };
    if (auto listed = callee->getAttrOfType<ArrayAttr>(kRequiresAttribute))
      for (auto required : listed.getAsRange<RequirementAttr>())
        carry(required.getValue(), required.getMessage().getValue());
    if (!values.empty())
      for (Operation &op : callee.front().without_terminator())
        collectRequirements(&op, [&](const Requirement &x, const Twine &rule) {
          carry(x, describeOperator(&op) + rule);
        });
    return success(holds);
  }

  LogicalResult check(const Requirement &required, const Twine &rule) {
    return caller.check(required, rule,
                        [&](const Requirement &open, const Twine &message) {
                          unproved.emplace_back(open, message.str());
                        });
  }

  std::string describeMismatch(BlockArgument argument, Value operand) {
    auto name = callee.getArgAttrOfType<StringAttr>(argument.getArgNumber(),
                                                    kNameAttribute);
    std::string text;
    llvm::raw_string_ostream(text)
        << "input '" << name.getValue() << "' is a '" << argument.getType()
        << "', got a '" << operand.getType() << "'";
    return text;
  }

  weft_graph &caller;
  func::FuncOp callee;
  SmallVector<Count> counts;
  /// Those counts, as the caller has them.
  SmallVector<Dim> renamed;
  std::map<Dim, Extent> values;
};

} // namespace

/// A shape rule may give another form of an extent than substituting does, so
/// the results are inferred again.
static LogicalResult copyOperators(weft_graph &graph, Block &from,
                                   const Binding &binding, IRMapping &mapping,
                                   Block &into) {
  for (Operation &op : from.without_terminator()) {
    OperationState state(op.getLoc(), op.getName());
    for (Value operand : op.getOperands())
      state.addOperands(mapping.lookup(operand));
    for (NamedAttribute attribute : op.getAttrDictionary())
      state.addAttribute(attribute.getName(),
                         isa<ShapeAttr>(attribute.getValue())
                             ? substitute(attribute.getValue(), binding)
                             : attribute.getValue());
    OwningOpRef<Operation *> copy = graph.create(state);
    if (!copy)
      return failure();
    mapping.map(op.getResults(), copy->getResults());
    into.push_back(copy.release());
  }
  return success();
}

weft_compiler_error *weft_graph_add_graph(weft_graph *graph, weft_graph *other,
                                          weft_value *const *operands,
                                          size_t operandCount,
                                          weft_value **results,
                                          size_t resultCount) {
  std::array required{Required(other), listOf(operands, operandCount),
                      listOf(results, resultCount)};
  return attempt(graph, required, [&]() -> LogicalResult {
    auto values = graph->unwrap({operands, operandCount});
    if (failed(values) ||
        failed(checkCounts(*graph, *other, operandCount, resultCount)))
      return failure();
    // Operators can only pass between contexts in serialized form.
    OwningOpRef<ModuleOp> parsed = graph->parse(other->print(), "<graph>");
    if (!parsed)
      return failure();
    auto callee = cast<func::FuncOp>(parsed->getBody()->front());
    Binding binding(*graph, callee);
    IRMapping mapping;
    mapping.map(callee.getArguments(), *values);
    Block copies;
    if (failed(binding.bind(*values)) ||
        failed(copyOperators(*graph, callee.front(), binding, mapping, copies)))
      return failure();

    for (Operation &op : llvm::make_early_inc_range(copies)) {
      op.moveBefore(graph->getReturn());
      for (Value result : op.getResults())
        graph->wrap(result);
    }
    for (const auto &[requirement, message] : binding.unproved)
      require(graph->getFunction(), requirement, message);
    binding.addCounts(mapping);
    for (auto [i, output] : llvm::enumerate(
             callee.front().getTerminator()->getOperands().take_front(
                 resultCount)))
      results[i] = graph->handles.at(mapping.lookup(output));
    return success();
  });
}
