// Gives a function with dimensions the constant extents of one call, so that no
// operator's reference code has to know of any others.

#include "weft/Dialect/Operators.h"
#include "weft/Dialect/Weft/Dialect.h"
#include "weft/Dialect/Weft/Dims.h"
#include "weft/Reference/Interpreter.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/InterleavedRange.h"

#include <map>

using namespace mlir;

namespace weft::reference {
namespace {

struct InputAxis {
  Extent extent;
  int64_t given;
  /// As in "axis 1 of the input 'image'".
  std::string name;
};

class DimValues {
public:
  explicit DimValues(func::FuncOp function) : function(function) {}

  LogicalResult find(ArrayRef<InputAxis> axes) {
    for (const InputAxis &axis : axes)
      if (failed(solve(axis)))
        return failure();
    for (const Dim &dim : findDims(function))
      if (!values.contains(dim))
        return error() << "expected the dimension '" << dim.name
                       << "' to follow from an axis of an input";
    for (const InputAxis &axis : axes)
      if (int64_t expected = evaluate(axis.extent); expected != axis.given)
        return error() << "expected " << expected << " for " << axis.name
                       << explain({axis.extent}) << ", got " << axis.given;
    return success();
  }

  LogicalResult check(const Requirement &required, const Twine &rule) const {
    int64_t lhs = evaluate(required.lhs), rhs = evaluate(required.rhs);
    if (required.isEquality ? lhs == rhs : lhs >= rhs)
      return success();
    return error() << rule << ": needs " << required.lhs
                   << (required.isEquality ? " == " : " >= ") << required.rhs
                   << explain({required.lhs, required.rhs});
  }

  Extent operator()(const Dim &dim) const { return values.at(dim); }

private:
  /// Takes the value of a dimension from an axis that is `a * dim + b`.
  LogicalResult solve(const InputAxis &axis) {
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

  int64_t evaluate(const Extent &extent) const {
    return extent.substitute(*this).getConstant();
  }

  /// As in " where h = 3, w = 4".
  std::string explain(ShapeRef extents) const {
    SmallVector<Dim> dims;
    for (const Extent &extent : extents)
      extent.collectDims(dims);
    auto facts = llvm::map_to_vector(dims, [&](const Dim &dim) {
      return dim.name + " = " + std::to_string(values.at(dim));
    });
    return dims.empty() ? "" : " where " + llvm::join(facts, ", ");
  }

  InFlightDiagnostic error() const {
    return emitError(UnknownLoc::get(function->getContext()));
  }

  func::FuncOp function;
  std::map<Dim, int64_t> values;
};

} // namespace

static FailureOr<SmallVector<InputAxis>>
listAxes(func::FuncOp function, ArrayRef<ArrayRef<int64_t>> shapes) {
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

static LogicalResult checkRequirements(func::FuncOp function,
                                       const DimValues &values) {
  bool holds = true;
  if (auto listed = function->getAttrOfType<ArrayAttr>(kRequiresAttribute))
    for (Attribute each : listed)
      if (auto required = dyn_cast<RequirementAttr>(each); required && holds)
        holds = succeeded(values.check(required.getValue(),
                                       required.getMessage().getValue()));
  for (Operation &op : function.front().without_terminator())
    collectRequirements(&op, [&](const Requirement &required,
                                 const Twine &rule) {
      holds = holds &&
              succeeded(values.check(required, describeOperator(&op) + rule));
    });
  return success(holds);
}

FailureOr<OwningOpRef<func::FuncOp>>
specialize(func::FuncOp function, ArrayRef<ArrayRef<int64_t>> inputShapes) {
  if (!function.getBody().hasOneBlock())
    return function.emitError("expected a function with a body of one block");
  FailureOr<SmallVector<InputAxis>> axes = listAxes(function, inputShapes);
  if (failed(axes))
    return failure();
  DimValues values(function);
  if (failed(values.find(*axes)) || failed(checkRequirements(function, values)))
    return failure();
  OwningOpRef<func::FuncOp> copy = function.clone();
  (*copy)->removeAttr(kRequiresAttribute);
  replaceDims(*copy, values);
  if (failed(verify(*copy)))
    return failure();
  return copy;
}

} // namespace weft::reference
