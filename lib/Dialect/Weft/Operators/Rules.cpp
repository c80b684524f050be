#include "Rules.h"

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
  if (lhs.differsFrom(rhs))
    return false;
  if (require)
    require({lhs, rhs, /*isEquality=*/true}, rule);
  return true;
}

bool ErrorEmitter::requireAtLeast(const Extent &lhs, const Extent &rhs,
                                  const Twine &rule) const {
  if (lhs.isAtLeast(rhs))
    return true;
  if (lhs.isAtMost(rhs - 1))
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

LogicalResult weft::checkShape(ArrayRef<int64_t> shape, ErrorEmitter error) {
  constexpr size_t kMaxRank = 32;
  if (shape.size() > kMaxRank)
    return error() << "expects at most " << kMaxRank << " axes, got "
                   << shape.size();
  uint64_t elements = 1;
  for (int64_t extent : shape) {
    if (extent < 0 || extent > kMaxExtent)
      return error() << "expects extents from 0 to " << kMaxExtent << ", got "
                     << formatList(shape);
    elements = llvm::SaturatingMultiply<uint64_t>(elements,
                                                  std::max<int64_t>(extent, 1));
  }
  if (elements > kMaxElements)
    return error() << "expects at most 2^40 elements, got shape "
                   << formatList(shape);
  return success();
}

InferredType weft::makeTensorType(ArrayRef<int64_t> shape, Type element,
                                  ErrorEmitter error) {
  if (failed(checkShape(shape, error)))
    return failure();
  return RankedTensorType::get(shape, element);
}

LogicalResult weft::checkTensor(Type type, ErrorEmitter error) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape() || tensor.getEncoding() ||
      !tensor.getElementType().isIntOrFloat())
    return error() << "expects a statically shaped tensor of numbers, got "
                   << type;
  return checkShape(tensor.getShape(), error);
}

LogicalResult weft::checkList(StringRef name, ArrayRef<int64_t> values,
                              size_t count, int64_t least, ErrorEmitter error) {
  if (values.size() != count)
    return error() << "expects " << count << " entries in " << name << ", got "
                   << formatList(values);
  for (int64_t value : values)
    if (value < least || value > kMaxExtent)
      return error() << "expects entries of " << name << " from " << least
                     << " to " << kMaxExtent << ", got " << formatList(values);
  return success();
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
  if (type.getRank() != rank || type.getNumElements() == 0)
    return error() << "expects a non-empty " << name << " of rank " << rank
                   << ", got " << type;
  return success();
}

LogicalResult weft::checkBatch(StringRef name, Value value, int64_t rank,
                               ErrorEmitter error) {
  RankedTensorType type = getTensorType(value);
  if (type.getRank() == rank &&
      !llvm::is_contained(type.getShape().drop_front(), 0))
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
                                          int64_t length, Type element,
                                          ErrorEmitter error) {
  RankedTensorType type = getTensorType(parameter);
  if (type.getShape() != ArrayRef(length))
    return error() << "expects one " << name << " per channel (" << length
                   << "), got shape " << formatList(type.getShape());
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
  if (type.getRank() < 2 || type.getRank() > 4 || type.getNumElements() == 0)
    return error() << "expects " << name
                   << " to be a non-empty image of rank 2, 3 or 4, got "
                   << type;
  return success();
}

FailureOr<SmallVector<int64_t>> weft::broadcastShapes(ArrayRef<int64_t> a,
                                                      ArrayRef<int64_t> b,
                                                      ErrorEmitter error) {
  SmallVector<int64_t> shape(a.size() < b.size() ? b : a);
  for (auto [extent, x, y] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(a), llvm::reverse(b))) {
    if (x != y && x != 1 && y != 1)
      return error() << "expects shapes that broadcast, got " << formatList(a)
                     << " and " << formatList(b);
    extent = x == 1 ? y : x;
  }
  return shape;
}

InferredType weft::inferBroadcastType(Value lhs, Value rhs,
                                      ErrorEmitter error) {
  if (failed(checkSameElementType(lhs, rhs, error)))
    return failure();
  RankedTensorType type = getTensorType(lhs);
  auto shape =
      broadcastShapes(type.getShape(), getTensorType(rhs).getShape(), error);
  if (failed(shape))
    return failure();
  return makeTensorType(*shape, type.getElementType(), error);
}
