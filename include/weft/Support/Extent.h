// The length of an axis, as an expression over named dimensions whose values a
// program learns when it runs. A constant is the simplest one.

#ifndef WEFT_SUPPORT_EXTENT_H
#define WEFT_SUPPORT_EXTENT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/raw_ostream.h"

#include <compare>
#include <optional>
#include <string>

namespace weft {

/// The least and the greatest value, both included. Arithmetic saturates.
struct Bounds {
  bool within(int64_t extent) const { return min >= 0 && max < extent; }
  Bounds operator+(Bounds other) const;
  Bounds operator*(Bounds other) const;
  /// A divisor of zero counts as one.
  Bounds floorDiv(Bounds divisor) const;

  int64_t min = 0, max = 0;
};

/// A named dimension. Its bounds and its typical value are multiples too.
struct Dim {
  auto operator<=>(const Dim &) const = default;
  /// For a dimension that has none given: half the greatest value.
  static int64_t chooseTypical(int64_t min, int64_t max, int64_t multiple) {
    multiple = std::max<int64_t>(multiple, 1);
    return std::max(min, max / 2 / multiple * multiple);
  }

  std::string name;
  int64_t min = 1, max = 1, multiple = 1, typical = 1;
};

/// A polynomial in dimensions, quotients, minima and maxima, in a normal form.
/// Every question about it is answered for all values of its dimensions, so
/// "no" means "not provably". There is no `<`, since neither `a < b` nor
/// `a >= b` need hold.
class Extent {
public:
  struct Atom;
  using AtomRef = llvm::IntrusiveRefCntPtr<const Atom>;
  /// `factor` times the product of `atoms`.
  struct Term {
    llvm::SmallVector<AtomRef, 2> atoms;
    int64_t factor = 0;
  };

  Extent(int64_t constant = 0) : constant(constant) {}
  explicit Extent(const Dim &dim);

  bool isConstant() const { return !sum; }
  std::optional<int64_t> asConstant() const {
    return sum ? std::nullopt : std::optional(constant);
  }
  /// For an extent that is known to be constant.
  int64_t getConstant() const {
    assert(isConstant() && "the extent depends on a dimension");
    return constant;
  }
  /// The dimension, if the extent is just that.
  const Dim *asDim() const;
  /// The extent is this number plus its terms.
  int64_t getConstantTerm() const { return constant; }
  llvm::ArrayRef<Term> getTerms() const {
    return sum ? sum->terms : llvm::ArrayRef<Term>();
  }

  /// Its value at the dimensions' typical values. This may decide what is fast,
  /// and never what is right.
  int64_t getTypical() const { return constant + (sum ? sum->typical : 0); }
  Bounds getBounds() const {
    return sum ? sum->bounds + Bounds{constant, constant}
               : Bounds{constant, constant};
  }
  /// The greatest number known to divide it; 0 for zero.
  int64_t getAlignment() const;
  bool isMultipleOf(int64_t divisor) const {
    return getAlignment() % divisor == 0;
  }
  bool isAtLeast(const Extent &other) const;
  bool isAtMost(const Extent &other) const { return other.isAtLeast(*this); }
  /// Whether the two can never be equal.
  bool differsFrom(const Extent &other) const;

  friend Extent operator+(const Extent &a, const Extent &b) {
    return a.sum || b.sum ? a.add(b) : a.constant + b.constant;
  }
  friend Extent operator*(const Extent &a, const Extent &b) {
    return a.sum || b.sum ? a.multiply(b) : a.constant * b.constant;
  }
  friend Extent operator-(const Extent &a, const Extent &b) { return a + -b; }
  Extent operator-() const { return *this * -1; }
  Extent &operator+=(const Extent &other) { return *this = *this + other; }
  Extent &operator*=(const Extent &other) { return *this = *this * other; }
  /// These round toward minus infinity. A divisor is never negative, and one
  /// that is zero at run time counts as one.
  Extent floorDiv(const Extent &divisor) const;
  Extent ceilDiv(const Extent &divisor) const {
    return (*this + divisor - 1).floorDiv(divisor);
  }
  Extent mod(const Extent &divisor) const {
    return *this - floorDiv(divisor) * divisor;
  }
  Extent alignTo(int64_t multiple) const {
    return ceilDiv(multiple) * multiple;
  }
  /// The quotient and the rest of a division of polynomials. The rest may be
  /// any size.
  std::pair<Extent, Extent> divide(const Extent &divisor) const;
  /// The quotient, if there is never a remainder.
  std::optional<Extent> divideExactly(const Extent &divisor) const;
  Extent min(const Extent &other) const;
  Extent max(const Extent &other) const;

  Extent substitute(llvm::function_ref<Extent(const Dim &)> replacement) const;
  /// Appends the dimensions in it that `dims` does not have yet.
  void collectDims(llvm::SmallVectorImpl<Dim> &dims) const;

  /// An arbitrary but fixed order, for sorted containers.
  std::strong_ordering compare(const Extent &other) const;
  friend bool operator==(const Extent &a, const Extent &b) {
    return a.constant == b.constant && (a.sum == b.sum || a.compare(b) == 0);
  }
  friend llvm::hash_code hash_value(const Extent &extent) {
    return llvm::hash_combine(extent.constant, extent.getTypical(),
                              extent.getTerms().size());
  }

  /// As in `(h + 1) floordiv 2 * 3`.
  void print(llvm::raw_ostream &out,
             llvm::function_ref<void(const Dim &)> printDim = nullptr) const;
  std::string str() const;

private:
  struct Sum : llvm::ThreadSafeRefCountedBase<Sum> {
    llvm::SmallVector<Term, 1> terms;
    Bounds bounds;
    int64_t typical = 0;
  };

  Extent(llvm::SmallVector<Term, 1> terms, int64_t constant);
  static Extent of(Atom atom);
  Extent add(const Extent &other) const;
  Extent multiply(const Extent &other) const;
  Extent floorDivByConstant(int64_t divisor) const;
  bool isNeverNegative(int depth, int64_t &budget) const;

  int64_t constant;
  llvm::IntrusiveRefCntPtr<const Sum> sum;
};

/// A part of an extent that is no polynomial: `lhs` combined with `rhs`, or a
/// dimension *divided by its multiple*.
struct Extent::Atom : llvm::ThreadSafeRefCountedBase<Atom> {
  enum class Kind : uint8_t { Dim, FloorDiv, Min, Max };

  Kind kind = Kind::Dim;
  Dim dim;
  Extent lhs, rhs;
  Bounds bounds;
  int64_t typical = 0;
};

inline llvm::raw_ostream &operator<<(llvm::raw_ostream &out,
                                     const Extent &extent) {
  extent.print(out);
  return out;
}

/// For sorted containers.
struct ExtentOrder {
  bool operator()(const Extent &a, const Extent &b) const {
    return a.compare(b) < 0;
  }
};

using Shape = llvm::SmallVector<Extent, 4>;
using ShapeRef = llvm::ArrayRef<Extent>;

inline Shape toShape(llvm::ArrayRef<int64_t> sizes) {
  return {sizes.begin(), sizes.end()};
}

/// A parameter that takes one number or extent, or a list of either.
struct Box {
  Box(std::initializer_list<Extent> extents) : extents(extents) {}
  template <std::convertible_to<llvm::ArrayRef<int64_t>> List>
  Box(const List &sizes) : extents(toShape(sizes)) {}
  template <std::convertible_to<ShapeRef> List>
    requires(!std::is_arithmetic_v<List>)
  Box(const List &extents) : extents(ShapeRef(extents)) {}
  template <std::integral Integer>
    requires(!std::convertible_to<Integer, llvm::ArrayRef<int64_t>>)
  Box(Integer size) : extents{Extent(static_cast<int64_t>(size))} {}

  Shape extents;
};

Extent product(ShapeRef shape);
bool isConstant(ShapeRef shape);
llvm::SmallVector<int64_t, 6> getTypical(ShapeRef shape);

} // namespace weft

#endif // WEFT_SUPPORT_EXTENT_H
