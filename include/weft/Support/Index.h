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

/// The least and the greatest value of an index, both included.
struct Span {
  bool within(const Extent &extent) const {
    return min.isAtLeast(0) && max.isAtMost(extent - 1);
  }
  /// For all sizes.
  Bounds getBounds() const {
    return {min.getBounds().min, max.getBounds().max};
  }

  Extent min, max;
};

/// An offset plus multiples of atoms, in a canonical order: two indices that
/// compare equal always have the same value. The offset and the factors are
/// extents, and so the same for all threads.
class Index {
public:
  struct Term {
    const Atom *atom;
    Extent factor;
  };

  Index(int64_t constant = 0) : offset(constant) {}
  Index(Extent offset) : offset(std::move(offset)) {}
  explicit Index(const Atom *atom) : terms({{atom, 1}}) {}

  llvm::ArrayRef<Term> getTerms() const { return terms; }
  const Extent &getOffset() const { return offset; }
  /// The part of the offset that is known when compiling.
  int64_t getConstant() const { return offset.getConstantTerm(); }
  bool isUniform() const { return terms.empty(); }
  bool isConstant() const { return isUniform() && offset.isConstant(); }
  Index getVariablePart() const { return *this - getConstant(); }
  Span getSpan() const;
  Bounds getBounds() const { return getSpan().getBounds(); }
  bool isWithin(const Extent &extent) const { return getSpan().within(extent); }
  /// The greatest number that always divides the variable part; 0 if constant.
  int64_t getAlignment() const;

  Index operator+(const Index &other) const;
  Index operator-(const Index &other) const { return *this + other * -1; }
  Index operator*(const Extent &factor) const;
  /// These round toward minus infinity, and need a positive divisor.
  Index floorDiv(const Extent &divisor) const;
  Index mod(const Extent &divisor) const;
  Index atMost(const Extent &limit) const;
  Index atLeast(const Extent &limit) const;

  std::strong_ordering operator<=>(const Index &other) const;
  bool operator==(const Index &other) const { return (*this <=> other) == 0; }

private:
  friend Index linearize(llvm::ArrayRef<Index>, const Box &);

  /// Returns `high` and `low` such that this is `high * base + low`.
  std::pair<Index, Index> split(const Extent &base) const;
  Extent findCarryFreeFactor(const Extent &divisor) const;
  const Atom *getSoleAtom() const;
  Index rejoinDigits() const;

  llvm::SmallVector<Term, 2> terms;
  Extent offset;
};

/// A part of an index that is not linear: a variable, or `operand` combined
/// with `extent`.
struct Atom {
  enum class Kind : uint8_t { Variable, FloorDiv, Mod, Min };

  IndexContext *context;
  Kind kind;
  /// Order of creation. Variables made first are numbered from zero.
  unsigned id;
  Span span;
  Index operand;
  Extent extent;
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

  Index makeVariable(const Span &span, mlir::Value value = {});
  /// One new variable for each axis of `shape`.
  Point makePoint(const Box &shape);

private:
  friend class Index;
  Index getAtom(Atom::Kind kind, const Index &operand, const Extent &extent,
                const Span &span);

  std::deque<Atom> atoms;
  std::map<std::tuple<Atom::Kind, Index, Index>, const Atom *> uniqued;
};

/// The row-major offset of `point` in `shape`.
Index linearize(llvm::ArrayRef<Index> point, const Box &shape);
/// The inverse. An offset past the end overflows the outermost axis that has
/// more than one element.
Point delinearize(const Index &offset, const Box &shape);

/// `operands` are the map's dimensions, and then its symbols.
Point applyMap(mlir::AffineMap map, llvm::ArrayRef<Index> operands);
/// Writes `results` as a function of `dims`, which came from `makePoint`, and
/// of the extents that it puts in `symbols`.
mlir::AffineMap toAffineMap(llvm::ArrayRef<Index> results,
                            llvm::ArrayRef<Index> dims, Shape &symbols,
                            mlir::MLIRContext *context);
/// `map` without the dimensions that it does not use, and the rest of `dims`.
std::pair<mlir::AffineMap, llvm::SmallVector<mlir::Value>>
dropUnusedDims(mlir::AffineMap map, llvm::ArrayRef<mlir::Value> dims);

} // namespace weft

#endif // WEFT_SUPPORT_INDEX_H
