#include "ShapeStorage.h"

#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;

namespace weft {

LogicalResult DimAttr::verify(function_ref<InFlightDiagnostic()> error,
                              Dim value) {
  auto [name, min, max, multiple, typical] = std::move(value);
  if (name.empty())
    return error() << "expects a dimension to have a name";
  if (min < 0 || typical < 1 || min > typical || typical > max ||
      max > INT32_MAX)
    return error() << "expects 1 <= min <= typical <= max < 2^31 for the "
                   << "dimension '" << name << "', got " << min << ", "
                   << typical << " and " << max;
  if (multiple < 1 || min % multiple || max % multiple || typical % multiple)
    return error() << "expects the bounds and the typical value of the "
                   << "dimension '" << name << "' to be multiples of "
                   << multiple << ", got " << min << ", " << max << " and "
                   << typical;
  return success();
}

ShapeAttr ShapeAttr::get(MLIRContext *context, ShapeRef extents) {
  return Base::get(context, Shape(extents));
}

ShapeRef ShapeAttr::getExtents() const { return getImpl()->extents; }
ArrayRef<int64_t> ShapeAttr::getSizes() const { return getImpl()->sizes; }

ExtentsAttr ExtentsAttr::get(MLIRContext *context, ShapeRef extents) {
  if (isConstant(extents))
    return DenseI64ArrayAttr::get(context, getTypical(extents));
  return cast<ExtentsAttr>(ShapeAttr::get(context, extents));
}

Shape ExtentsAttr::getExtents() const {
  auto shape = dyn_cast<ShapeAttr>(*this);
  return shape ? Shape(shape.getExtents()) : toShape(asArrayRef());
}

ArrayRef<int64_t> ExtentsAttr::asArrayRef() const {
  auto shape = dyn_cast<ShapeAttr>(*this);
  return shape ? shape.getSizes() : cast<DenseI64ArrayAttr>(*this).asArrayRef();
}

bool hasKnownShape(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return false;
  if (tensor.hasStaticShape())
    return !tensor.getEncoding();
  auto shape = dyn_cast_if_present<ShapeAttr>(tensor.getEncoding());
  return shape && shape.getSizes() == tensor.getShape();
}

Shape shapeOf(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  assert(hasKnownShape(type) && "an extent has no expression");
  if (Attribute encoding = type.getEncoding())
    return Shape(cast<ShapeAttr>(encoding).getExtents());
  return toShape(type.getShape());
}

Extent extentOf(Value tensor, int64_t axis) { return shapeOf(tensor)[axis]; }

RankedTensorType getTensorType(ShapeRef shape, Type element) {
  if (isConstant(shape))
    return RankedTensorType::get(getTypical(shape), element);
  auto encoding = ShapeAttr::get(element.getContext(), shape);
  return RankedTensorType::get(encoding.getSizes(), element, encoding);
}

template <typename T>
static T substituteIn(T root, DimReplacement replacement) {
  auto replaceAll = [&](ShapeAttr shape) {
    return llvm::map_to_vector<4>(shape.getExtents(), [&](const Extent &each) {
      return each.substitute(replacement);
    });
  };
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](RankedTensorType type) {
    if (auto shape = dyn_cast_if_present<ShapeAttr>(type.getEncoding()))
      type = getTensorType(replaceAll(shape), type.getElementType());
    return std::pair<Type, WalkResult>(type, WalkResult::skip());
  });
  replacer.addReplacement([&](ShapeAttr shape) {
    return std::pair<Attribute, WalkResult>(
        ExtentsAttr::get(shape.getContext(), replaceAll(shape)),
        WalkResult::skip());
  });
  replacer.addReplacement([&](RequirementAttr required) {
    Requirement value = required.getValue();
    value.lhs = value.lhs.substitute(replacement);
    value.rhs = value.rhs.substitute(replacement);
    return RequirementAttr::get(required.getContext(), value,
                                required.getMessage());
  });
  return replacer.replace(root);
}

Type substitute(Type type, DimReplacement replacement) {
  return substituteIn(type, replacement);
}

Attribute substitute(Attribute attribute, DimReplacement replacement) {
  return substituteIn(attribute, replacement);
}

} // namespace weft
