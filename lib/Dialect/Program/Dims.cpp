#include "Dims.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace weft {

/// An axis that is just the dimension comes first, for the plainer messages.
static std::optional<DimSource> findSource(const Dim &dim,
                                           ArrayRef<Shape> inputs) {
  std::optional<DimSource> found;
  for (auto [input, shape] : llvm::enumerate(inputs))
    for (auto [axis, extent] : llvm::enumerate(shape)) {
      ArrayRef<Extent::Term> terms = extent.getTerms();
      if (terms.size() != 1 || terms[0].atoms.size() != 1 ||
          terms[0].atoms[0]->kind != Extent::Atom::Kind::Dim ||
          terms[0].atoms[0]->dim != dim)
        continue;
      DimSource source{static_cast<uint32_t>(input),
                       static_cast<uint32_t>(axis), terms[0].factor,
                       extent.getConstantTerm()};
      if (extent.asDim())
        return source;
      found = found.value_or(source);
    }
  return found;
}

FailureOr<std::vector<DimSource>>
findSources(ArrayRef<Dim> dims, ArrayRef<Shape> inputs, Location loc) {
  std::vector<DimSource> sources;
  llvm::StringSet<> names;
  for (const Dim &dim : dims) {
    if (!names.insert(dim.name).second)
      return emitError(loc)
             << "two different dimensions are named '" << dim.name << "'";
    std::optional<DimSource> source = findSource(dim, inputs);
    if (!source)
      return emitError(loc) << "no input gives the dimension '" << dim.name
                            << "' its value: one needs an axis of the form a * "
                            << dim.name << " + b";
    sources.push_back(*source);
  }
  return sources;
}

} // namespace weft
