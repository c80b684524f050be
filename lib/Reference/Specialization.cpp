#include "Specialization.h"

#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Dialect/Weft/Dims.h"
#include "weft/Reference/Interpreter.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/InterleavedRange.h"

using namespace mlir;

namespace weft::reference {

FailureOr<Specialization>
Specialization::create(func::FuncOp function,
                       ArrayRef<ArrayRef<int64_t>> inputShapes) {
  if (!function.getBody().hasOneBlock())
    return function.emitError("expected a function with a body of one block");
  if (failed(checkStandsAlone(function)))
    return failure();
  Specialization result(function);
  FailureOr<SmallVector<InputAxis>> axes = result.listAxes(inputShapes);
  if (failed(axes))
    return failure();
  FailureOr<SmallVector<Count>> counts = sortCounts(*result.copy);
  if (failed(counts) || failed(result.findValues(*axes)))
    return failure();
  result.counts = std::move(*counts);
  // A program refuses a size before it knows which bodies will run.
  for (func::FuncOp each : withBodies(function))
    result.addRequirements(each, /*withCounts=*/each == function);
  if (failed(result.specialize()))
    return failure();
  return result;
}

FailureOr<Specialization> Specialization::enter(func::FuncOp body) const {
  Specialization result(body);
  FailureOr<SmallVector<Count>> own = sortCounts(*result.copy);
  if (failed(own))
    return failure();
  result.counts = std::move(*own);
  result.values = values;
  for (const Dim &dim : findDims(body))
    if (!isCount(dim) && !values.contains(dim))
      return error() << "expected the dimension '" << dim.name
                     << "' to follow from an axis of an input";
  result.addRequirements(body, /*withCounts=*/true);
  if (failed(result.specialize()))
    return failure();
  return result;
}

LogicalResult Specialization::specialize() {
  (*copy)->removeAttr(kRequiresAttribute);
  return failure(failed(applyValues()) ||
                 (counts.empty() && failed(verify(*copy))));
}

LogicalResult Specialization::setCount(const Dim &count, int64_t value) {
  values[count] = std::clamp(value, count.min, count.max);
  return applyValues();
}

FailureOr<SmallVector<Specialization::InputAxis>>
Specialization::listAxes(ArrayRef<ArrayRef<int64_t>> shapes) const {
  func::FuncOp function = getFunction();
  if (shapes.size() != function.getNumArguments())
    return function.emitError() << "expected " << function.getNumArguments()
                                << " inputs, got " << shapes.size();
  SmallVector<InputAxis> axes;
  for (auto [number, argument, given] :
       llvm::enumerate(function.getArguments(), shapes)) {
    if (!hasKnownShape(argument.getType()))
      return emitError(argument.getLoc())
             << "expected a tensor whose extents are known, got "
             << argument.getType();
    auto name = function.getArgAttrOfType<StringAttr>(number, kNameAttribute);
    std::string input = name ? "the input '" + name.str() + "'"
                             : "input " + std::to_string(number);
    Shape shape = shapeOf(argument);
    if (shape.size() != given.size())
      return emitError(argument.getLoc())
             << "expected the shape " << llvm::interleaved_array(shape).str()
             << " for " << input << ", got "
             << llvm::interleaved_array(given).str();
    for (size_t axis : llvm::seq(shape.size()))
      axes.push_back({shape[axis], given[axis],
                      "axis " + std::to_string(axis) + " of " + input});
  }
  return axes;
}

LogicalResult Specialization::findValues(ArrayRef<InputAxis> axes) {
  for (const InputAxis &axis : axes)
    if (failed(solve(axis)))
      return failure();
  for (const Dim &dim : findDims(*copy))
    if (!isCount(dim) && !values.contains(dim))
      return error() << "expected the dimension '" << dim.name
                     << "' to follow from an axis of an input";
  for (const InputAxis &axis : axes)
    if (int64_t expected = evaluate(axis.extent); expected != axis.given)
      return error() << "expected " << expected << " for " << axis.name
                     << explain({axis.extent}) << ", got " << axis.given;
  return success();
}

/// Takes the value of a dimension from an axis that is `a * dim + b`.
LogicalResult Specialization::solve(const InputAxis &axis) {
  ArrayRef<Extent::Term> terms = axis.extent.getTerms();
  if (terms.size() != 1 || terms[0].atoms.size() != 1 ||
      terms[0].atoms[0]->kind != Extent::Atom::Kind::Dim)
    return success();
  const Dim &dim = terms[0].atoms[0]->dim;
  if (values.contains(dim))
    return success();
  int64_t rest = axis.given - axis.extent.getConstantTerm();
  int64_t steps = rest / terms[0].factor;
  if (rest % terms[0].factor == 0 && steps >= dim.min / dim.multiple &&
      steps <= dim.max / dim.multiple) {
    values[dim] = steps * dim.multiple;
    return success();
  }
  InFlightDiagnostic diagnostic = error();
  diagnostic << "expected the dimension '" << dim.name << "' to be ";
  if (dim.multiple > 1)
    diagnostic << "a multiple of " << dim.multiple << " ";
  diagnostic << "from " << dim.min << " to " << dim.max << ", got "
             << axis.given << " for " << axis.name;
  if (!axis.extent.asDim())
    diagnostic << ", which is " << axis.extent;
  return diagnostic;
}

void Specialization::addRequirements(func::FuncOp function, bool withCounts) {
  auto add = [&](const Requirement &required, const Twine &message) {
    if (withCounts || !dependsOnCounts(required.lhs - required.rhs))
      requirements.emplace_back(required, message.str());
  };
  if (auto listed = function->getAttrOfType<ArrayAttr>(kRequiresAttribute))
    for (Attribute each : listed)
      if (auto required = dyn_cast<RequirementAttr>(each))
        add(required.getValue(), required.getMessage().getValue());
  for (Operation &op : function.front().without_terminator())
    collectRequirements(&op,
                        [&](const Requirement &required, const Twine &rule) {
                          add(required, describeOperator(&op) + rule);
                        });
}

/// Checks each requirement that the values so far decide, and puts those values
/// into the function.
LogicalResult Specialization::applyValues() {
  for (const auto &[required, rule] : requirements) {
    std::optional<int64_t> excess =
        (substitute(required.lhs) - substitute(required.rhs)).asConstant();
    if (excess && (required.isEquality ? *excess != 0 : *excess < 0))
      return error() << rule << ": needs " << required.lhs
                     << (required.isEquality ? " == " : " >= ") << required.rhs
                     << explain({required.lhs, required.rhs});
  }
  replaceDims(*copy, [&](const Dim &dim) { return substitute(Extent(dim)); });
  return success();
}

Extent Specialization::substitute(const Extent &extent) const {
  return extent.substitute([&](const Dim &dim) {
    auto known = values.find(dim);
    return known == values.end() ? Extent(dim) : Extent(known->second);
  });
}

int64_t Specialization::evaluate(const Extent &extent) const {
  return substitute(extent).getConstant();
}

/// As in " where h = 3, w = 4".
std::string Specialization::explain(ShapeRef extents) const {
  SmallVector<Dim> dims;
  for (const Extent &extent : extents)
    extent.collectDims(dims);
  SmallVector<std::string> facts;
  for (const Dim &dim : dims)
    if (auto known = values.find(dim); known != values.end())
      facts.push_back(dim.name + " = " + std::to_string(known->second));
  return facts.empty() ? "" : " where " + llvm::join(facts, ", ");
}

InFlightDiagnostic Specialization::error() const {
  return emitError(UnknownLoc::get(getFunction().getContext()));
}

FailureOr<FunctionType> findSignature(func::FuncOp function,
                                      ArrayRef<ArrayRef<int64_t>> inputShapes) {
  FailureOr<Specialization> call =
      Specialization::create(function, inputShapes);
  if (failed(call))
    return failure();
  SmallVector<Type> results;
  for (Type type : function.getResultTypes()) {
    Shape shape = getCapacity(shapeOf(type));
    for (Extent &extent : shape)
      extent = call->evaluate(extent);
    results.push_back(
        getTensorType(shape, cast<ShapedType>(type).getElementType()));
  }
  return FunctionType::get(function.getContext(),
                           call->getFunction().getArgumentTypes(), results);
}

} // namespace weft::reference
