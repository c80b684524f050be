#include "weft/Dialect/Weft/Counts.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Dialect/Weft/Dims.h"

#include "llvm/ADT/SetVector.h"

#include <set>

using namespace mlir;

namespace weft {

bool dependsOnCounts(const Extent &extent) {
  SmallVector<Dim> dims;
  extent.collectDims(dims);
  return llvm::any_of(dims, isCount);
}

namespace {
/// An extent's least and greatest value over all counts.
struct Interval {
  /// For a function that is monotonic in each argument.
  Interval combine(const Interval &other,
                   function_ref<Extent(Extent, Extent)> function) const {
    Extent first = function(least, other.least);
    Interval result{first, first};
    for (const Extent &corner :
         {function(least, other.most), function(most, other.least),
          function(most, other.most)})
      result = {result.least.min(corner), result.most.max(corner)};
    return result;
  }

  Extent least, most;
};
} // namespace

static Interval findInterval(const Extent &extent);

static Interval findInterval(const Extent::Atom &atom) {
  using Kind = Extent::Atom::Kind;
  if (atom.kind == Kind::Dim) {
    Extent value = Extent(atom.dim).floorDiv(atom.dim.multiple);
    return isCount(atom.dim) ? Interval{0, atom.bounds.max}
                             : Interval{value, value};
  }
  Interval lhs = findInterval(atom.lhs), rhs = findInterval(atom.rhs);
  if (atom.kind == Kind::FloorDiv)
    return lhs.combine(rhs, std::mem_fn(&Extent::floorDiv));
  auto choose = atom.kind == Kind::Min ? &Extent::min : &Extent::max;
  return {(lhs.least.*choose)(rhs.least), (lhs.most.*choose)(rhs.most)};
}

static Interval findInterval(const Extent &extent) {
  if (!dependsOnCounts(extent))
    return {extent, extent};
  Interval sum{extent.getConstantTerm(), extent.getConstantTerm()};
  for (const Extent::Term &term : extent.getTerms()) {
    Interval part{term.factor, term.factor};
    for (const Extent::AtomRef &atom : term.atoms)
      part = part.combine(findInterval(*atom), std::multiplies());
    sum = {sum.least + part.least, sum.most + part.most};
  }
  return sum;
}

Extent getCapacity(const Extent &extent) { return findInterval(extent).most; }

Shape getCapacity(ShapeRef shape) {
  return llvm::map_to_vector<4>(shape, [](const Extent &extent) {
    return dependsOnCounts(extent) ? getCapacity(extent).max(1) : extent;
  });
}

SmallVector<Count> findCounts(func::FuncOp function) {
  SmallVector<Count> counts;
  if (isBody(function))
    for (BlockArgument argument : function.getArguments())
      if (auto dim = function.getArgAttrOfType<DimAttr>(argument.getArgNumber(),
                                                        kCountAttribute))
        counts.push_back({dim.getValue(), std::nullopt, argument});
  for (unsigned result : llvm::seq(function.getNumResults()))
    if (auto dim =
            function.getResultAttrOfType<DimAttr>(result, kCountAttribute))
      counts.push_back({dim.getValue(), result,
                        function.back().getTerminator()->getOperand(result)});
  return counts;
}

static LogicalResult refuseCount(BlockArgument input) {
  return emitError(input.getOwner()->getParentOp()->getLoc())
         << "expected the dimensions of input " << input.getArgNumber()
         << " to be at least 1: only a count, which a result gives, may be 0";
}

LogicalResult checkStandsAlone(func::FuncOp function) {
  for (BlockArgument input : function.getArguments())
    if (!isBody(function) && hasKnownShape(input.getType()) &&
        llvm::any_of(shapeOf(input), dependsOnCounts))
      return refuseCount(input);
  return success();
}

static LogicalResult checkCounts(func::FuncOp function,
                                 ArrayRef<Count> counts) {
  auto error = [&] { return emitError(function.getLoc()); };
  SmallVector<DictionaryAttr> ports;
  function.getAllArgAttrs(ports);
  function.getAllResultAttrs(ports);
  for (DictionaryAttr port : ports)
    if (Attribute given = port.get(kCountAttribute))
      if (auto dim = dyn_cast<DimAttr>(given);
          !dim || !isCount(dim.getValue()) || dim.getValue().multiple != 1)
        return error() << "expected " << kCountAttribute
                       << " to be a dimension from 0 with no multiple, got "
                       << given;
  for (BlockArgument input : function.getArguments())
    if (!isBody(function) &&
        function.getArgAttr(input.getArgNumber(), kCountAttribute))
      return refuseCount(input);

  Type scalar = getTensorType({}, IntegerType::get(function.getContext(), 32));
  std::set<Dim> given;
  for (const Count &count : counts) {
    if (count.tensor.getType() != scalar)
      return error() << "expected a " << scalar << " for the count '"
                     << count.dim.name << "', got " << count.tensor.getType();
    if (!given.insert(count.dim).second)
      return error() << "two results give the count '" << count.dim.name << "'";
  }
  // A graph that will be added to another may take that one's counts.
  SmallVector<Dim> taken;
  for (BlockArgument input : function.getArguments()) {
    if (isBody(function) || !hasKnownShape(input.getType()))
      continue;
    for (const Extent &extent : shapeOf(input))
      extent.collectDims(taken);
    if (llvm::any_of(taken,
                     [&](const Dim &dim) { return given.contains(dim); }))
      return refuseCount(input);
  }
  given.insert(taken.begin(), taken.end());
  for (const Dim &dim : findDims(function))
    if (isCount(dim) && !given.contains(dim))
      return error() << "expected a result with " << kCountAttribute
                     << " to give the count '" << dim.name << "'";
  return success();
}

/// Those of the operators that `tensor` is computed with.
static std::set<Dim> findDimsBefore(Value tensor) {
  std::set<Dim> dims;
  llvm::SetVector<Value> needed;
  needed.insert(tensor);
  for (size_t next = 0; next < needed.size(); ++next)
    if (Operation *op = needed[next].getDefiningOp()) {
      needed.insert_range(op->getOperands());
      for (const Dim &dim : findDims(op))
        dims.insert(dim);
    }
  return dims;
}

FailureOr<SmallVector<Count>> sortCounts(func::FuncOp function) {
  SmallVector<Count> counts = findCounts(function), sorted;
  if (failed(checkCounts(function, counts)))
    return failure();
  DenseMap<Value, std::set<Dim>> needs;
  for (const Count &count : counts)
    needs[count.tensor] = findDimsBefore(count.tensor);
  auto findAwaited = [&](const Count &count) {
    return llvm::find_if(counts, [&](const Count &other) {
      return needs[count.tensor].contains(other.dim);
    });
  };
  while (!counts.empty()) {
    // A chain that is as long as the list has run into a cycle.
    Count *ready = counts.begin();
    for (size_t steps = 0; findAwaited(*ready) != counts.end(); ++steps) {
      if (steps == counts.size())
        return emitError(function.getLoc())
               << "the count '" << ready->dim.name << "' depends on itself";
      ready = findAwaited(*ready);
    }
    sorted.push_back(*ready);
    counts.erase(ready);
  }
  return sorted;
}

std::optional<Dim> getCountOf(Value tensor) {
  if (auto argument = dyn_cast<BlockArgument>(tensor))
    if (auto body = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()))
      if (auto dim = body.getArgAttrOfType<DimAttr>(argument.getArgNumber(),
                                                    kCountAttribute))
        return dim.getValue();
  for (OpOperand &use : tensor.getUses())
    if (auto returning = dyn_cast<func::ReturnOp>(use.getOwner()))
      if (auto dim = returning.getParentOp().getResultAttrOfType<DimAttr>(
              use.getOperandNumber(), kCountAttribute))
        return dim.getValue();
  return std::nullopt;
}

SmallVector<Value> findCountsAmong(ArrayRef<Dim> dims, ArrayRef<Count> counts) {
  SmallVector<Value> found;
  for (const Count &count : counts)
    if (llvm::is_contained(dims, count.dim))
      found.push_back(count.tensor);
  return found;
}

SmallVector<Value> findCountsUsed(Operation *op, ArrayRef<Count> counts) {
  if (counts.empty())
    return {};
  SmallVector<Dim> dims = findDims(op);
  op->walk([&](Operation *inner) {
    for (Type type : inner->getOperandTypes())
      if (hasKnownShape(type))
        for (const Extent &extent : shapeOf(type))
          extent.collectDims(dims);
  });
  return findCountsAmong(dims, counts);
}

} // namespace weft
