// Index arithmetic that knows ranges and alignment, so that guards, divisions
// and remainders fold away and neighbouring elements are seen to share a word.

#ifndef WEFT_SUPPORT_INDEX_H
#define WEFT_SUPPORT_INDEX_H

#include "weft/Support/Extent.h"

#include "mlir/IR/AffineMap.h"
#include "mlir/IR/Value.h"

#include <compare>
#include <deque>
#include <map>

namespace weft {

struct Atom;
class IndexContext;

/// A constant plus multiples of atoms, in a canonical order: two indices that
/// compare equal always have the same value.
class Index {
public:
  struct Term {
    const Atom *atom;
    int64_t factor;
  };

  Index(int64_t constant = 0) : constant(constant) {}
  explicit Index(const Atom *atom) : terms({{atom, 1}}) {}

  llvm::ArrayRef<Term> getTerms() const { return terms; }
  int64_t getConstant() const { return constant; }
  bool isConstant() const { return terms.empty(); }
  Index getVariablePart() const { return *this - constant; }
  Bounds getBounds() const;
  /// The greatest number that always divides the variable part; 0 if constant.
  int64_t getAlignment() const;

  Index operator+(const Index &other) const;
  Index operator-(const Index &other) const { return *this + other * -1; }
  Index operator*(int64_t factor) const;
  /// These round toward minus infinity, and need a positive divisor.
  Index floorDiv(int64_t divisor) const;
  Index mod(int64_t divisor) const;
  Index atMost(int64_t limit) const;
  Index atLeast(int64_t limit) const;

  std::strong_ordering operator<=>(const Index &other) const;
  bool operator==(const Index &other) const { return (*this <=> other) == 0; }

private:
  friend Index linearize(llvm::ArrayRef<Index>, llvm::ArrayRef<int64_t>);

  /// Returns `high` and `low` such that this is `high * base + low`.
  std::pair<Index, Index> split(int64_t base) const;
  int64_t findCarryFreeFactor(int64_t divisor) const;
  const Atom *getSoleAtom() const;
  Index rejoinDigits() const;

  llvm::SmallVector<Term, 2> terms;
  int64_t constant = 0;
};

/// A part of an index that is not linear: a variable, or `operand` combined
/// with `constant`.
struct Atom {
  enum class Kind : uint8_t { Variable, FloorDiv, Mod, Min };

  IndexContext *context;
  Kind kind;
  /// Order of creation. Variables made first are numbered from zero.
  unsigned id;
  Bounds bounds;
  Index operand;
  int64_t constant;
  /// What a variable stands for in generated code; null during analysis.
  mlir::Value value;
};

using Point = llvm::SmallVector<Index, 4>;

/// Owns and uniques atoms.
class IndexContext {
public:
  IndexContext() = default;
  IndexContext(const IndexContext &) = delete;
  IndexContext &operator=(const IndexContext &) = delete;

  Index makeVariable(Bounds bounds, mlir::Value value = {});
  /// One new variable for each axis of `shape`.
  Point makePoint(llvm::ArrayRef<int64_t> shape);

private:
  friend class Index;
  Index getAtom(Atom::Kind kind, const Index &operand, int64_t constant,
                Bounds bounds);

  std::deque<Atom> atoms;
  std::map<std::tuple<Atom::Kind, int64_t, Index>, const Atom *> uniqued;
};

/// The row-major offset of `point` in `shape`.
Index linearize(llvm::ArrayRef<Index> point, llvm::ArrayRef<int64_t> shape);
/// The inverse. An offset past the end overflows the outermost axis that has
/// more than one element.
Point delinearize(const Index &offset, llvm::ArrayRef<int64_t> shape);

Point applyMap(mlir::AffineMap map, llvm::ArrayRef<Index> dims);
/// Writes `results` as a function of `dims`, which came from `makePoint`.
mlir::AffineMap toAffineMap(llvm::ArrayRef<Index> results,
                            llvm::ArrayRef<Index> dims,
                            mlir::MLIRContext *context);
/// `map` without the dimensions that it does not use, and the rest of `dims`.
std::pair<mlir::AffineMap, llvm::SmallVector<mlir::Value>>
dropUnusedDims(mlir::AffineMap map, llvm::ArrayRef<mlir::Value> dims);

} // namespace weft

#endif // WEFT_SUPPORT_INDEX_H
