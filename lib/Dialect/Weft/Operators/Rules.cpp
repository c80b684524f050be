#include "Rules.h"

#include "weft/Dialect/Weft/Counts.h"
#include "weft/Dialect/Weft/Limits.h"

#include "llvm/Support/InterleavedRange.h"

#include <charconv>
#include <cmath>

using namespace mlir;
using namespace weft;

std::string weft::formatList(ArrayRef<int64_t> values) {
  return llvm::interleaved_array(values).str();
}

std::string weft::formatList(ShapeRef values) {
  return llvm::interleaved_array(values).str();
}

bool ErrorEmitter::requireEqual(const Extent &lhs, const Extent &rhs,
                                const Twine &rule) const {
  if (lhs == rhs)
    return true;
  if ((lhs.isConstant() && rhs.isConstant()) || lhs.differsFrom(rhs))
    return false;
  if (require)
    require({lhs, rhs, /*isEquality=*/true}, rule);
  return true;
}

bool ErrorEmitter::requireAtLeast(const Extent &lhs, const Extent &rhs,
                                  const Twine &rule) const {
  if (lhs.isAtLeast(rhs))
    return true;
  if ((lhs.isConstant() && rhs.isConstant()) || lhs.isAtMost(rhs - 1))
    return false;
  if (require)
    require({lhs, rhs}, rule);
  return true;
}

std::string weft::formatNumber(Literal number) {
  if (std::optional<int64_t> integer = number.getInteger())
    return std::to_string(*integer);
  double value = number;
  std::array<char, 32> buffer;
  char *end = buffer.data() + buffer.size();
  std::string text(buffer.data(), std::to_chars(buffer.data(), end, value).ptr);
  // MLIR's float literals need a decimal point.
  if (std::isfinite(value) && !StringRef(text).contains('.'))
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

/// Whether `value` can be from `least` to kMaxExtent.
static bool requireRange(const Extent &value, int64_t least, const Twine &rule,
                         ErrorEmitter error) {
  return error.requireAtLeast(value, least, rule) &&
         error.requireAtLeast(kMaxExtent, value, rule);
}

LogicalResult weft::checkShape(ShapeRef shape, ErrorEmitter error) {
  constexpr size_t kMaxRank = 32;
  if (shape.size() > kMaxRank)
    return error() << "expects at most " << kMaxRank << " axes, got "
                   << shape.size();
  Bounds elements{1, 1};
  Shape filled;
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (dependsOnCounts(extent) && !extent.isAtLeast(0))
      return error()
             << "expects an extent that no count makes negative on axis "
             << axis << ", got " << extent;
  for (auto [axis, extent] : llvm::enumerate(getCapacity(shape))) {
    int64_t least = extent.isConstant() ? 0 : 1;
    if (!requireRange(extent, least,
                      "expects an extent from 1 to " + Twine(kMaxExtent) +
                          " on axis " + Twine(axis),
                      error))
      return error() << "expects extents from " << least << " to " << kMaxExtent
                     << ", got " << formatList(shape);
    if (extent == 0)
      continue;
    filled.push_back(extent);
    Bounds bounds = extent.getBounds();
    elements = elements * Bounds{std::max<int64_t>(bounds.min, 1), bounds.max};
  }
  constexpr StringLiteral kRule = "expects at most 2^40 elements";
  // The bounds saturate, where a product of constants would overflow.
  if (elements.max > kMaxElements &&
      (elements.min > kMaxElements ||
       !error.requireAtLeast(kMaxElements, product(filled), kRule)))
    return error() << kRule << ", got shape " << formatList(shape);
  return success();
}

InferredType weft::makeTensorType(ShapeRef shape, Type element,
                                  ErrorEmitter error) {
  if (failed(checkShape(shape, error)))
    return failure();
  return getTensorType(shape, element);
}

LogicalResult weft::checkTensor(Type type, ErrorEmitter error) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (tensor && !tensor.hasStaticShape() && !tensor.getEncoding())
    return error() << "expects an expression for each '?', which "
                      "--weft-infer-shapes gives, got "
                   << type;
  if (!hasKnownShape(type) || !tensor.getElementType().isIntOrFloat())
    return error() << "expects a ranked tensor of numbers, with no encoding "
                      "but its shape, got "
                   << type;
  return checkShape(shapeOf(type), error);
}

bool weft::hasKnownShapes(Operation *op) {
  return llvm::all_of(op->getOperandTypes(), hasKnownShape) &&
         llvm::all_of(op->getResultTypes(), hasKnownShape);
}

bool weft::requireElements(ShapeRef shape, const Twine &rule,
                           ErrorEmitter error, ShapeRef excuse) {
  if (isEmpty(excuse))
    return true;
  if (isEmpty(shape))
    return false;
  Extent least = 1;
  for (const Extent &extent : excuse)
    if (dependsOnCounts(extent))
      least = least.min(extent);
  return llvm::all_of(shape, [&](const Extent &extent) {
    return !dependsOnCounts(extent) ||
           error.requireAtLeast(extent, least, rule);
  });
}

std::optional<Extent> weft::unify(const Extent &a, const Extent &b,
                                  const Twine &rule, ErrorEmitter error) {
  if (!error.requireEqual(a, b, rule))
    return std::nullopt;
  // Constants come first in this order.
  return std::min(a, b, ExtentOrder());
}

std::optional<Shape> weft::unifyShapes(ShapeRef a, ShapeRef b,
                                       const Twine &rule, ErrorEmitter error) {
  if (a.size() != b.size())
    return std::nullopt;
  Shape shape;
  for (auto [x, y] : llvm::zip(a, b)) {
    std::optional<Extent> extent = unify(x, y, rule, error);
    if (!extent)
      return std::nullopt;
    shape.push_back(*extent);
  }
  return shape;
}

bool weft::requireBroadcast(ShapeRef from, ShapeRef to, const Twine &rule,
                            ErrorEmitter error) {
  auto stretches = [&](const Extent &own, const Extent &extent) {
    return own == 1 || error.requireEqual(own, extent, rule);
  };
  return from.size() <= to.size() &&
         llvm::all_of_zip(from, to.take_back(from.size()), stretches);
}

LogicalResult weft::checkFixed(StringRef name, Value value,
                               ArrayRef<int64_t> axes, ErrorEmitter error) {
  Shape shape = shapeOf(value);
  for (int64_t axis : axes)
    if (!shape[axis].isConstant())
      return error() << "expects a fixed extent on axis " << axis << " of "
                     << name << ", got " << shape[axis];
  return success();
}

LogicalResult weft::checkFixed(StringRef name, Value value,
                               ErrorEmitter error) {
  return checkFixed(name, value,
                    llvm::to_vector(llvm::seq(getTensorType(value).getRank())),
                    error);
}

LogicalResult weft::checkSameShape(StringRef name, Value value,
                                   StringRef modelName, Value model,
                                   ErrorEmitter error) {
  Shape shape = shapeOf(value), wanted = shapeOf(model);
  std::string rule =
      ("expects " + name + " to have the shape of " + modelName).str();
  if (!unifyShapes(shape, wanted, rule, error))
    return error() << rule << " (" << formatList(wanted) << "), got "
                   << formatList(shape);
  return success();
}

LogicalResult weft::checkList(StringRef name, ArrayRef<int64_t> values,
                              size_t count, int64_t least, ErrorEmitter error) {
  return checkList(name, toShape(values), count, least, error);
}

LogicalResult weft::checkList(StringRef name, ShapeRef values, size_t count,
                              int64_t least, ErrorEmitter error) {
  if (values.size() != count)
    return error() << "expects " << count << " entries in " << name << ", got "
                   << formatList(values);
  auto check = [&](const Twine &rule) -> LogicalResult {
    for (const Extent &value : values)
      if (!requireRange(value, least, rule, error))
        return error() << rule << ", got " << formatList(values);
    return success();
  };
  return check("expects entries of " + name + " from " + Twine(least) + " to " +
               Twine(kMaxExtent));
}

LogicalResult weft::checkAxis(int64_t axis, RankedTensorType type,
                              ErrorEmitter error) {
  if (axis < 0 || axis >= type.getRank())
    return error() << "expects an axis of a tensor of rank " << type.getRank()
                   << ", got " << axis;
  return success();
}

LogicalResult weft::checkRank(StringRef name, Value value, int64_t rank,
                              ErrorEmitter error) {
  RankedTensorType type = getTensorType(value);
  if (type.getRank() != rank ||
      !requireElements(shapeOf(type), "expects a non-empty " + name, error))
    return error() << "expects a non-empty " << name << " of rank " << rank
                   << ", got " << type;
  return success();
}

LogicalResult weft::checkBatch(StringRef name, Value value, int64_t rank,
                               ErrorEmitter error) {
  RankedTensorType type = getTensorType(value);
  if (type.getRank() == rank &&
      requireElements(ShapeRef(shapeOf(type)).drop_front(),
                      "expects a non-empty " + name, error))
    return success();
  return checkRank(name, value, rank, error);
}

LogicalResult weft::checkSameElementType(Value a, Value b, ErrorEmitter error) {
  Type first = getTensorType(a).getElementType();
  Type second = getTensorType(b).getElementType();
  if (first != second)
    return error() << "expects operands of one element type, got " << first
                   << " and " << second;
  return success();
}

LogicalResult weft::checkChannelParameter(StringRef name, Value parameter,
                                          const Extent &length, Type element,
                                          ErrorEmitter error) {
  RankedTensorType type = getTensorType(parameter);
  Shape shape = shapeOf(type);
  if (!unifyShapes(shape, length, "expects one " + name + " per channel",
                   error))
    return error() << "expects one " << name << " per channel (" << length
                   << "), got shape " << formatList(shape);
  if (type.getElementType() != element && !type.getElementType().isF32())
    return error() << "expects a " << name << " of the input's element type ("
                   << element << ") or f32, got " << type.getElementType();
  return success();
}

LogicalResult weft::checkBorderValue(Literal value, Type element,
                                     ErrorEmitter error) {
  auto integer = dyn_cast<IntegerType>(element);
  if (!integer || (value.getInteger() && integer.getWidth() == 64))
    return success();
  bool isSigned = !integer.isUnsigned() && integer.getWidth() > 1;
  double end = std::ldexp(1, integer.getWidth() - isSigned);
  if (value != std::trunc(value) || value < (isSigned ? -end : 0) ||
      value >= end)
    return error() << "expects a border_value that " << element
                   << " can hold, got " << formatNumber(value);
  return success();
}

LogicalResult weft::checkImage(StringRef name, Value value,
                               ErrorEmitter error) {
  RankedTensorType type = getTensorType(value);
  Shape shape = shapeOf(type);
  // A count may leave a batch without images.
  if (type.getRank() < 2 || type.getRank() > 4 || isEmpty(shape) ||
      !requireElements(ShapeRef(shape).drop_front(getRowAxis(type.getRank())),
                       "expects " + name + " to be a non-empty image", error))
    return error() << "expects " << name
                   << " to be a non-empty image of rank 2, 3 or 4, got "
                   << type;
  return success();
}

FailureOr<Shape> weft::broadcastShapes(ShapeRef a, ShapeRef b,
                                       ErrorEmitter error) {
  Shape shape(a.size() < b.size() ? b : a);
  for (auto [extent, x, y] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(a), llvm::reverse(b))) {
    if (x == 1 || y == 1) {
      extent = x * y;
      continue;
    }
    std::optional<Extent> both = unify(
        x, y, "expects equal extents, since one that varies does not broadcast",
        error);
    if (!both)
      return error() << "expects shapes that broadcast, got " << formatList(a)
                     << " and " << formatList(b);
    extent = *both;
  }
  return shape;
}

InferredType weft::inferBroadcastType(Value lhs, Value rhs,
                                      ErrorEmitter error) {
  if (failed(checkSameElementType(lhs, rhs, error)))
    return failure();
  RankedTensorType type = getTensorType(lhs);
  auto shape = broadcastShapes(shapeOf(lhs), shapeOf(rhs), error);
  if (failed(shape))
    return failure();
  return makeTensorType(*shape, type.getElementType(), error);
}
