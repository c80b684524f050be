#include "weft/Reference/Tensor.h"

#include "mlir/IR/Diagnostics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>

using namespace mlir;

namespace weft::reference {

// APFloat is too slow for a network's weights. A normal half is a double with
// a smaller bias and 42 fewer bits of fraction.
constexpr int kDroppedBits = 52 - 10;
constexpr uint64_t kBiasDifference = uint64_t{1023 - 15} << 10;
constexpr uint16_t kHalfSign = 0x8000, kHalfLeastNormal = 0x0400,
                   kHalfInfinity = 0x7C00, kHalfNaN = 0x7E00;

double halfToDouble(uint16_t bits) {
  uint64_t magnitude = bits & ~kHalfSign;
  double value;
  if (magnitude >= kHalfInfinity)
    value = magnitude == kHalfInfinity ? INFINITY : NAN;
  else if (magnitude < kHalfLeastNormal)
    value = static_cast<double>(magnitude) * 0x1p-24;
  else
    value =
        std::bit_cast<double>((magnitude + kBiasDifference) << kDroppedBits);
  return bits & kHalfSign ? -value : value;
}

uint16_t doubleToHalf(double value) {
  uint16_t sign = std::signbit(value) ? kHalfSign : 0;
  double magnitude = std::abs(value);
  if (std::isnan(value))
    return sign | kHalfNaN;
  if (magnitude >= 65520)
    return sign | kHalfInfinity;
  if (magnitude < 0x1p-14)
    return sign | static_cast<uint16_t>(std::nearbyint(magnitude * 0x1p24));
  auto bits = std::bit_cast<uint64_t>(magnitude);
  uint64_t isOdd = (bits >> kDroppedBits) & 1;
  bits += (uint64_t{1} << (kDroppedBits - 1)) - 1 + isOdd;
  return sign | ((bits >> kDroppedBits) - kBiasDifference);
}

Tensor::Tensor(RankedTensorType type)
    : type(type), count(type.getNumElements()) {
  Type element = type.getElementType();
  unsigned bits = element.getIntOrFloatBitWidth();
  width = llvm::divideCeil(bits, 8);
  if (isa<FloatType>(element)) {
    assert((element.isF16() || element.isF32()) && "unknown element type");
    kind = element.isF16() ? Kind::F16 : Kind::F32;
    return;
  }
  bool isUnsigned = bits == 1 || element.isUnsignedInteger();
  lowest = isUnsigned ? 0 : llvm::minIntN(bits);
  highest = isUnsigned ? llvm::maxUIntN(bits) : llvm::maxIntN(bits);
  switch (bits) {
  case 1:
    kind = Kind::I1;
    break;
  case 8:
    kind = isUnsigned ? Kind::U8 : Kind::I8;
    break;
  case 16:
    kind = isUnsigned ? Kind::U16 : Kind::I16;
    break;
  case 32:
    kind = isUnsigned ? Kind::U32 : Kind::I32;
    break;
  default:
    assert(element.isSignlessInteger(64) && "unknown element type");
    kind = Kind::I64;
  }
}

FailureOr<Tensor> Tensor::allocate(RankedTensorType type, Location loc) {
  Tensor tensor(type);
  void *memory = std::calloc(std::max<int64_t>(tensor.count, 1), tensor.width);
  if (!memory)
    return emitError(loc) << "not enough memory to compute a " << type;
  tensor.storage.reset(static_cast<char *>(memory), std::free);
  tensor.data = tensor.storage.get();
  return tensor;
}

Tensor Tensor::borrow(RankedTensorType type, ArrayRef<char> bytes) {
  Tensor tensor(type);
  tensor.data = bytes.data();
  assert(bytes.size() == tensor.getBytes().size() && "bytes of another type");
  return tensor;
}

Tensor Tensor::reshape(RankedTensorType newType) const {
  assert(newType.getElementType() == type.getElementType() &&
         newType.getNumElements() == count && "not the same elements");
  Tensor tensor = *this;
  tensor.type = newType;
  return tensor;
}

int64_t Tensor::getInteger(int64_t at) const {
  switch (kind) {
  case Kind::I1:
    return load<uint8_t>(at) != 0;
  case Kind::U8:
    return load<uint8_t>(at);
  case Kind::I8:
    return load<int8_t>(at);
  case Kind::U16:
    return load<uint16_t>(at);
  case Kind::I16:
    return load<int16_t>(at);
  case Kind::U32:
    return load<uint32_t>(at);
  case Kind::I32:
    return load<int32_t>(at);
  case Kind::I64:
    return load<int64_t>(at);
  case Kind::F16:
  case Kind::F32:
    break;
  }
  llvm_unreachable("read a float as an integer");
}

void Tensor::setReal(int64_t at, double value) {
  if (kind == Kind::F32)
    store(at, static_cast<float>(value));
  else if (kind == Kind::F16)
    store(at, doubleToHalf(value));
  else if (kind == Kind::I1)
    setInteger(at, value != 0);
  else if (std::isnan(value))
    setInteger(at, 0);
  else if (value <= static_cast<double>(lowest))
    setInteger(at, lowest);
  else if (value >= static_cast<double>(highest))
    setInteger(at, highest);
  else
    setInteger(at, static_cast<int64_t>(value));
}

void Tensor::setInteger(int64_t at, int64_t value) {
  assert(!isFloat() && "wrote a float as an integer");
  if (width == 1)
    store<uint8_t>(at, kind == Kind::I1 ? value & 1 : value);
  else if (width == 2)
    store<uint16_t>(at, value);
  else if (width == 4)
    store<uint32_t>(at, value);
  else
    store(at, value);
}

void Tensor::setSaturated(int64_t at, int64_t value) {
  setInteger(at, std::clamp(value, lowest, highest));
}

void Tensor::setLiteral(int64_t at, Literal value) {
  if (std::optional<int64_t> exact = value.getInteger(); exact && !isFloat())
    setSaturated(at, *exact);
  else
    setReal(at, value);
}

void Tensor::copyElement(int64_t at, const Tensor &source, int64_t from) {
  assert(kind == source.kind && "copied between element types");
  if (width == 1)
    store(at, source.load<uint8_t>(from));
  else if (width == 2)
    store(at, source.load<uint16_t>(from));
  else if (width == 4)
    store(at, source.load<uint32_t>(from));
  else
    store(at, source.load<uint64_t>(from));
}

} // namespace weft::reference
