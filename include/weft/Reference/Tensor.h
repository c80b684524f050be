#ifndef WEFT_REFERENCE_TENSOR_H
#define WEFT_REFERENCE_TENSOR_H

#include "weft/Dialect/Weft/Literal.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Location.h"

#include <cstring>
#include <memory>

namespace weft::reference {

double halfToDouble(uint16_t bits);
/// Rounds once, to nearest even.
uint16_t doubleToHalf(double value);

/// A tensor in host memory: dense and row-major, with one byte an i1. Copies
/// share their elements. Elements are addressed by their row-major position.
class Tensor {
public:
  /// A tensor of zeros. Fails, with a diagnostic, when memory runs out.
  static mlir::FailureOr<Tensor> allocate(mlir::RankedTensorType type,
                                          mlir::Location loc);
  /// A read-only view of `bytes`, which must outlive it.
  static Tensor borrow(mlir::RankedTensorType type, llvm::ArrayRef<char> bytes);
  /// The same elements in another shape.
  Tensor reshape(mlir::RankedTensorType newType) const;

  mlir::RankedTensorType getType() const { return type; }
  llvm::ArrayRef<int64_t> getShape() const { return type.getShape(); }
  int64_t size() const { return count; }
  llvm::ArrayRef<char> getBytes() const {
    return {data, static_cast<size_t>(count * width)};
  }
  bool isFloat() const { return kind == Kind::F16 || kind == Kind::F32; }

  /// Exact, except for an i64 beyond 2^53.
  double getReal(int64_t at) const {
    if (kind == Kind::F32)
      return load<float>(at);
    if (kind == Kind::F16)
      return halfToDouble(load<uint16_t>(at));
    return static_cast<double>(getInteger(at));
  }
  int64_t getInteger(int64_t at) const;

  /// A float rounds to nearest even. An integer truncates and saturates, and
  /// takes NaN as zero. An i1 is whether `value` differs from zero.
  void setReal(int64_t at, double value);
  /// Keeps the low bits.
  void setInteger(int64_t at, int64_t value);
  void setSaturated(int64_t at, int64_t value);
  void setLiteral(int64_t at, Literal value);
  /// Copies the bits of an element of the same type.
  void copyElement(int64_t at, const Tensor &source, int64_t from);

private:
  enum class Kind { I1, U8, I8, U16, I16, U32, I32, I64, F16, F32 };

  explicit Tensor(mlir::RankedTensorType type);

  template <typename T>
  T load(int64_t at) const {
    assert(at >= 0 && at < count && "read outside a tensor");
    T value;
    std::memcpy(&value, data + at * sizeof(T), sizeof(T));
    return value;
  }
  template <typename T>
  void store(int64_t at, T value) {
    assert(at >= 0 && at < count && "write outside a tensor");
    assert(storage && "a borrowed tensor is read-only");
    std::memcpy(storage.get() + at * sizeof(T), &value, sizeof(T));
  }

  mlir::RankedTensorType type;
  Kind kind;
  int64_t count, width;
  /// The range of an integer type.
  int64_t lowest = 0, highest = 0;
  const char *data = nullptr;
  /// Null when `data` is borrowed.
  std::shared_ptr<char> storage;
};

} // namespace weft::reference

#endif // WEFT_REFERENCE_TENSOR_H
