#include "Dims.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace weft {

namespace {
/// An input's axis whose extent is `step * (dim / multiple) + base`.
struct DimSource {
  uint32_t input, axis;
  int64_t step, base;
};
} // namespace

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

FailureOr<DimList> writeDims(flatbuffers::FlatBufferBuilder &builder,
                             ArrayRef<Dim> dims, ArrayRef<Shape> inputs,
                             Location loc) {
  std::vector<flatbuffers::Offset<format::Dim>> written;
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
    written.push_back(format::CreateDim(
        builder, builder.CreateSharedString(dim.name), dim.min, dim.max,
        dim.multiple, dim.typical, source->input, source->axis, source->step,
        source->base));
  }
  return written.empty() ? DimList() : builder.CreateVector(written);
}

} // namespace weft
