#include "FieldWriter.h"
#include "weft/Dialect/Weft/Counts.h"
#include "weft/Dialect/Weft/Dialect.h"
#include "weft/Support/Constants.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using flatbuffers::Offset;

namespace weft {

format::ElementType getElementType(Type type) {
  using enum format::ElementType;
  if (isa<FloatType>(type))
    return type.isF16() ? F16 : F32;
  bool isUnsigned = type.isUnsignedInteger();
  switch (type.getIntOrFloatBitWidth()) {
  case 1:
    return Bool;
  case 8:
    return isUnsigned ? U8 : I8;
  case 16:
    return isUnsigned ? U16 : I16;
  case 32:
    return isUnsigned ? U32 : I32;
  default:
    return I64;
  }
}

ListOffset<ExpressionId> FieldWriter::addExpressions(ShapeRef extents) {
  if (extents.empty())
    return {};
  return addEach(extents,
                 [&](const Extent &extent) { return table.add(extent); });
}

ListOffset<int64_t> FieldWriter::addTypical(ShapeRef extents) {
  return addEach(extents, [&](const Extent &extent) -> int64_t {
    return getTypical(table.add(extent));
  });
}

Offset<format::Axis> FieldWriter::addAxis(const Extent &extent,
                                          const Extent &capacity) {
  Bounds bounds = extent.getBounds();
  int64_t least = extent.isConstant() || extent != capacity ? 0 : 1;
  flatbuffers::Optional<ExpressionId> counted;
  if (extent != capacity)
    counted = table.add(extent);
  ExpressionId allocated = table.add(capacity);
  return format::CreateAxis(builder, allocated, addString(extent.str()),
                            std::max(bounds.min, least), bounds.max, counted);
}

Offset<format::Tensor> FieldWriter::addTensor(Type type,
                                              DictionaryAttr attributes,
                                              const State *state) {
  auto tensor = cast<RankedTensorType>(type);
  StringAttr given =
      attributes ? attributes.getAs<StringAttr>(kNameAttribute) : nullptr;
  auto name = addString(given ? given.getValue() : "");
  Shape extents = shapeOf(tensor), capacity = getCapacity(extents);
  auto shape = addTypical(capacity);
  ListOffset<uint8_t> first;
  if (state && state->initial) {
    std::vector<char> storage;
    ArrayRef<char> bytes = getBytes(state->initial, storage);
    auto [known, isNew] = initials.try_emplace(llvm::toStringRef(bytes));
    if (isNew)
      known->second = builder.CreateVector(
          reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size());
    first = known->second;
  }
  ListOffset<int64_t> region;
  ListOffset<ExpressionId> regionExpressions;
  if (auto bounds = attributes
                        ? attributes.getAs<ExtentsAttr>(kValidRegionAttribute)
                        : nullptr) {
    // Like the shape, it is stored for the capacity.
    Shape ends = bounds.getExtents();
    for (size_t axis = 0; axis < ends.size() / 2; ++axis)
      ends[2 * axis + 1] += capacity[axis] - extents[axis];
    region = addTypical(ends);
    if (!isConstant(ends))
      regionExpressions = addExpressions(ends);
  }
  auto axes = isConstant(extents)
                  ? 0
                  : addEach(llvm::seq(extents.size()), [&](size_t axis) {
                      return addAxis(extents[axis], capacity[axis]);
                    });
  std::optional<format::Growth> growth;
  if (state && state->length)
    growth.emplace(*state->length, state->axis);
  return format::CreateTensor(
      builder, name, getElementType(tensor.getElementType()), shape, first,
      region, axes, regionExpressions, growth ? &*growth : nullptr);
}

} // namespace weft
