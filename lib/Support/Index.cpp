#include "weft/Support/Index.h"

#include "llvm/ADT/SmallBitVector.h"

#include <numeric>

using namespace mlir;

namespace weft {

Span Index::getSpan() const {
  Span span{offset, offset};
  for (const auto &[atom, factor] : terms) {
    bool rises = factor.isAtLeast(0);
    if (rises || factor.isAtMost(0)) {
      span.min += (rises ? atom->span.min : atom->span.max) * factor;
      span.max += (rises ? atom->span.max : atom->span.min) * factor;
    } else {
      Bounds bounds = atom->span.getBounds() * factor.getBounds();
      span.min += bounds.min;
      span.max += bounds.max;
    }
  }
  return span;
}

int64_t Index::getAlignment() const {
  int64_t alignment = (offset - getConstant()).getAlignment();
  for (const Term &term : terms)
    alignment = std::gcd(alignment, term.factor.getAlignment());
  return alignment;
}

Index Index::operator+(const Index &other) const {
  Index sum(offset + other.offset);
  const Term *left = terms.begin(), *right = other.terms.begin();
  while (left != terms.end() && right != other.terms.end()) {
    if (left->atom != right->atom) {
      sum.terms.push_back(left->atom->id < right->atom->id ? *left++
                                                           : *right++);
      continue;
    }
    if (Extent factor = left->factor + right->factor; factor != 0)
      sum.terms.push_back({left->atom, factor});
    ++left;
    ++right;
  }
  sum.terms.append(left, terms.end());
  sum.terms.append(right, other.terms.end());
  return sum;
}

Index Index::operator*(const Extent &factor) const {
  if (factor == 0)
    return 0;
  Index product = *this;
  product.offset *= factor;
  for (Term &term : product.terms)
    term.factor *= factor;
  return product;
}

std::strong_ordering Index::operator<=>(const Index &other) const {
  auto order = std::lexicographical_compare_three_way(
      terms.begin(), terms.end(), other.terms.begin(), other.terms.end(),
      [](const Term &a, const Term &b) {
        return a.atom != b.atom ? a.atom->id <=> b.atom->id
                                : a.factor.compare(b.factor);
      });
  return order != 0 ? order : offset.compare(other.offset);
}

const Atom *Index::getSoleAtom() const {
  return terms.size() == 1 && terms[0].factor == 1 ? terms[0].atom : nullptr;
}

std::pair<Index, Index> Index::split(const Extent &base) const {
  Index high, low;
  for (const auto &[atom, factor] : terms) {
    if (std::optional<Extent> multiple = factor.divideExactly(base))
      high.terms.push_back({atom, *multiple});
    else
      low.terms.push_back({atom, factor});
  }
  // The offset is shared out so that `low` starts in [0, base) if it can stay
  // there, and is otherwise the same for indices that differ by whole bases.
  std::tie(high.offset, low.offset) = offset.divide(base);
  Span span = low.getSpan();
  if (Extent carry = span.min.floorDiv(base);
      carry != 0 && carry.isConstant() &&
      span.max.isAtMost((carry + 1) * base - 1)) {
    high.offset += carry;
    low.offset += -carry * base;
  }
  return {high, low};
}

/// A factor of `divisor` under which the small terms never carry into the large
/// ones, so that they cannot change the quotient. One if there is none.
Extent Index::findCarryFreeFactor(const Extent &divisor) const {
  auto isCarryFree = [&](const Extent &base) {
    return base != 1 && split(base).second.isWithin(base);
  };
  SmallVector<int64_t> factors;
  for (const Term &term : terms) {
    if (!term.factor.isConstant() && term.factor.getTypical() > 0 &&
        divisor.divideExactly(term.factor) && isCarryFree(term.factor))
      return term.factor;
    factors.push_back(term.factor.getAlignment());
  }
  llvm::sort(factors, std::greater<>());
  int64_t common = divisor.getAlignment();
  for (int64_t factor : factors)
    if (isCarryFree(common = std::gcd(common, factor)))
      return common;
  return 1;
}

/// Rewrites `(x floordiv d) * d + x mod d` as `x`.
Index Index::rejoinDigits() const {
  for (const auto &[atom, factor] : terms) {
    if (atom->kind != Atom::Kind::Mod)
      continue;
    Index upper = atom->operand.floorDiv(atom->extent) * atom->extent;
    Index rest = *this - (upper + Index(atom)) * factor;
    if (rest.terms.size() + upper.terms.size() + 1 == terms.size())
      return (rest + atom->operand * factor).rejoinDigits();
  }
  return *this;
}

Index Index::floorDiv(const Extent &divisor) const {
  assert(divisor.getBounds().max > 0 && "the divisor must be positive");
  if (isUniform())
    return offset.floorDiv(divisor);
  auto [high, low] = rejoinDigits().split(divisor);
  if (low.isUniform())
    return high + low.offset.floorDiv(divisor);
  Span span = low.getSpan();
  if (span.within(divisor))
    return high;
  if (Extent factor = low.findCarryFreeFactor(divisor); factor != 1)
    return high + low.split(factor).first.floorDiv(divisor.floorDiv(factor));
  if (const Atom *inner = low.getSoleAtom()) {
    if (inner->kind == Atom::Kind::FloorDiv)
      return high + (inner->operand + low.offset * inner->extent)
                        .floorDiv(inner->extent * divisor);
    if (inner->kind == Atom::Kind::Mod && low.offset == 0)
      if (std::optional<Extent> rest = inner->extent.divideExactly(divisor))
        return high + inner->operand.floorDiv(divisor).mod(*rest);
  }
  return high + low.terms[0].atom->context->getAtom(
                    Atom::Kind::FloorDiv, low, divisor,
                    {span.min.floorDiv(divisor), span.max.floorDiv(divisor)});
}

Index Index::mod(const Extent &divisor) const {
  assert(divisor.getBounds().max > 0 && "the divisor must be positive");
  Index low = isUniform() ? *this : rejoinDigits().split(divisor).second;
  if (low.isUniform())
    return low.offset.mod(divisor);
  if (low.isWithin(divisor))
    return low;
  if (Extent factor = low.findCarryFreeFactor(divisor); factor != 1) {
    auto [large, small] = low.split(factor);
    return large.mod(divisor.floorDiv(factor)) * factor + small;
  }
  const Atom *inner = low.getSoleAtom();
  if (inner && inner->kind == Atom::Kind::Mod &&
      inner->extent.divideExactly(divisor))
    return (inner->operand + low.offset).mod(divisor);
  return low.terms[0].atom->context->getAtom(Atom::Kind::Mod, low, divisor,
                                             {0, divisor - 1});
}

Index Index::atMost(const Extent &limit) const {
  if (isUniform())
    return offset.min(limit);
  Span span = getSpan();
  if (span.max.isAtMost(limit))
    return *this;
  if (span.min.isAtLeast(limit))
    return limit;
  return terms[0].atom->context->getAtom(Atom::Kind::Min, *this, limit,
                                         {span.min.min(limit), limit});
}

Index Index::atLeast(const Extent &limit) const {
  return (*this * -1).atMost(-limit) * -1;
}

Index IndexContext::makeVariable(const Span &span, Value value) {
  if (span.min == span.max)
    return span.min;
  atoms.push_back({this, Atom::Kind::Variable,
                   static_cast<unsigned>(atoms.size()), span, 0, 0, value});
  return Index(&atoms.back());
}

Point IndexContext::makePoint(const Box &shape) {
  Point point;
  for (const Extent &extent : shape.extents)
    point.push_back(makeVariable({0, extent - 1}));
  return point;
}

Index IndexContext::getAtom(Atom::Kind kind, const Index &operand,
                            const Extent &extent, const Span &span) {
  const Atom *&atom = uniqued[{kind, extent, operand}];
  if (!atom) {
    atoms.push_back({this, kind, static_cast<unsigned>(atoms.size()), span,
                     operand, extent, Value()});
    atom = &atoms.back();
  }
  return Index(atom);
}

Index linearize(ArrayRef<Index> point, const Box &shape) {
  Index offset;
  for (auto [coordinate, extent] : llvm::zip_equal(point, shape.extents))
    offset = offset * extent + coordinate;
  return offset.rejoinDigits();
}

Point delinearize(const Index &offset, const Box &shape) {
  ShapeRef extents = shape.extents;
  Point point(extents.size());
  size_t outermost = 0;
  while (outermost < extents.size() && extents[outermost] == 1)
    ++outermost;
  Index rest = offset;
  for (size_t axis = extents.size(); axis-- > outermost;) {
    point[axis] = axis == outermost ? rest : rest.mod(extents[axis]);
    rest = rest.floorDiv(extents[axis]);
  }
  return point;
}

static Index applyExpr(AffineExpr expr, ArrayRef<Index> dims,
                       ArrayRef<Index> symbols) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Index lhs = applyExpr(binary.getLHS(), dims, symbols);
  Index rhs = applyExpr(binary.getRHS(), dims, symbols);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return rhs.isUniform() ? lhs * rhs.getOffset() : rhs * lhs.getOffset();
  case AffineExprKind::Mod:
    return lhs.mod(rhs.getOffset());
  case AffineExprKind::FloorDiv:
    return lhs.floorDiv(rhs.getOffset());
  case AffineExprKind::CeilDiv:
    return (lhs + rhs - 1).floorDiv(rhs.getOffset());
  default:
    llvm_unreachable("not a binary expression");
  }
}

Point applyMap(AffineMap map, ArrayRef<Index> operands) {
  Point point;
  for (AffineExpr expr : map.getResults())
    point.push_back(
        applyExpr(expr, operands, operands.take_back(map.getNumSymbols())));
  return point;
}

namespace {
struct MapWriter {
  AffineExpr write(const Extent &extent) const {
    if (extent.isConstant())
      return getAffineConstantExpr(extent.getConstant(), context);
    if (!llvm::is_contained(symbols, extent))
      symbols.push_back(extent);
    return getAffineSymbolExpr(llvm::find(symbols, extent) - symbols.begin(),
                               context);
  }

  AffineExpr write(const Atom *atom) const {
    assert(atom->kind != Atom::Kind::Min && "a minimum is not affine");
    if (atom->kind == Atom::Kind::Variable)
      return getAffineDimExpr(llvm::find(dims, Index(atom)) - dims.begin(),
                              context);
    AffineExpr operand = write(atom->operand), divisor = write(atom->extent);
    return atom->kind == Atom::Kind::Mod ? operand % divisor
                                         : operand.floorDiv(divisor);
  }

  AffineExpr write(const Index &index) const {
    AffineExpr sum = getAffineConstantExpr(0, context);
    for (const auto &[atom, factor] : index.getTerms()) {
      AffineExpr term = write(atom);
      sum = sum + term * write(factor);
    }
    return sum + write(index.getOffset());
  }

  ArrayRef<Index> dims;
  Shape &symbols;
  MLIRContext *context;
};
} // namespace

AffineMap toAffineMap(ArrayRef<Index> results, ArrayRef<Index> dims,
                      Shape &symbols, MLIRContext *context) {
  SmallVector<AffineExpr> exprs;
  for (const Index &result : results)
    exprs.push_back(MapWriter{dims, symbols, context}.write(result));
  return AffineMap::get(dims.size(), symbols.size(), exprs, context);
}

std::pair<AffineMap, SmallVector<Value>> dropUnusedDims(AffineMap map,
                                                        ArrayRef<Value> dims) {
  llvm::SmallBitVector unused = getUnusedDimsBitVector({map});
  SmallVector<Value> used;
  for (auto [position, dim] : llvm::enumerate(dims))
    if (!unused[position])
      used.push_back(dim);
  return {compressDims(map, unused), used};
}

} // namespace weft
