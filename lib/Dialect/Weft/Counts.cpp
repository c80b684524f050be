#include "weft/Dialect/Weft/Counts.h"
#include "weft/Dialect/Weft/Dims.h"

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
  for (unsigned result : llvm::seq(function.getNumResults()))
    if (auto dim =
            function.getResultAttrOfType<DimAttr>(result, kCountAttribute))
      counts.push_back({dim.getValue(), result,
                        function.back().getTerminator()->getOperand(result)});
  return counts;
}

std::optional<Dim> getCountOf(Value tensor) {
  for (OpOperand &use : tensor.getUses())
    if (auto returning = dyn_cast<func::ReturnOp>(use.getOwner()))
      if (auto dim = returning.getParentOp().getResultAttrOfType<DimAttr>(
              use.getOperandNumber(), kCountAttribute))
        return dim.getValue();
  return std::nullopt;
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
  SmallVector<Value> used;
  for (const Count &count : counts)
    if (llvm::is_contained(dims, count.dim))
      used.push_back(count.tensor);
  return used;
}

} // namespace weft
