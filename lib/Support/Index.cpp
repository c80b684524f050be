#include "weft/Support/Index.h"

#include "llvm/ADT/SmallBitVector.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using llvm::divideFloorSigned;

namespace weft {

Bounds Index::getBounds() const {
  Bounds bounds{constant, constant};
  for (auto [atom, factor] : terms) {
    int64_t first = atom->bounds.min * factor, last = atom->bounds.max * factor;
    bounds.min += std::min(first, last);
    bounds.max += std::max(first, last);
  }
  return bounds;
}

int64_t Index::getAlignment() const {
  int64_t alignment = 0;
  for (const Term &term : terms)
    alignment = std::gcd(alignment, term.factor);
  return alignment;
}

Index Index::operator+(const Index &other) const {
  Index sum(constant + other.constant);
  const Term *left = terms.begin(), *right = other.terms.begin();
  while (left != terms.end() && right != other.terms.end()) {
    if (left->atom != right->atom) {
      sum.terms.push_back(left->atom->id < right->atom->id ? *left++
                                                           : *right++);
      continue;
    }
    if (int64_t factor = left->factor + right->factor)
      sum.terms.push_back({left->atom, factor});
    ++left;
    ++right;
  }
  sum.terms.append(left, terms.end());
  sum.terms.append(right, other.terms.end());
  return sum;
}

Index Index::operator*(int64_t factor) const {
  if (factor == 0)
    return 0;
  Index product = *this;
  product.constant *= factor;
  for (Term &term : product.terms)
    term.factor *= factor;
  return product;
}

std::strong_ordering Index::operator<=>(const Index &other) const {
  auto order = std::lexicographical_compare_three_way(
      terms.begin(), terms.end(), other.terms.begin(), other.terms.end(),
      [](const Term &a, const Term &b) {
        return std::pair(a.atom->id, a.factor) <=>
               std::pair(b.atom->id, b.factor);
      });
  return order != 0 ? order : constant <=> other.constant;
}

const Atom *Index::getSoleAtom() const {
  return terms.size() == 1 && terms[0].factor == 1 ? terms[0].atom : nullptr;
}

std::pair<Index, Index> Index::split(int64_t base) const {
  Index high, low;
  for (auto [atom, factor] : terms) {
    if (factor % base == 0)
      high.terms.push_back({atom, factor / base});
    else
      low.terms.push_back({atom, factor});
  }
  // The constant is shared out so that `low` starts in [0, base) if it can stay
  // there, and is otherwise the same for indices that differ by whole bases.
  Bounds bounds = low.getBounds();
  high.constant = divideFloorSigned(bounds.min + constant, base);
  if (divideFloorSigned(bounds.max + constant, base) != high.constant)
    high.constant = divideFloorSigned(constant, base);
  low.constant = constant - high.constant * base;
  return {high, low};
}

/// A factor of `divisor` under which the small terms never carry into the large
/// ones, so that they cannot change the quotient. One if there is none.
int64_t Index::findCarryFreeFactor(int64_t divisor) const {
  SmallVector<int64_t> factors;
  for (const Term &term : terms)
    factors.push_back(std::abs(term.factor));
  llvm::sort(factors, std::greater<>());
  int64_t common = divisor;
  for (int64_t factor : factors) {
    common = std::gcd(common, factor);
    if (common > 1 && split(common).second.getBounds().within(common))
      return common;
  }
  return 1;
}

/// Rewrites `(x floordiv d) * d + x mod d` as `x`.
Index Index::rejoinDigits() const {
  for (auto [atom, factor] : terms) {
    if (atom->kind != Atom::Kind::Mod)
      continue;
    Index upper = atom->operand.floorDiv(atom->constant) * atom->constant;
    Index rest = *this - (upper + Index(atom)) * factor;
    if (rest.terms.size() + upper.terms.size() + 1 == terms.size())
      return (rest + atom->operand * factor).rejoinDigits();
  }
  return *this;
}

Index Index::floorDiv(int64_t divisor) const {
  assert(divisor > 0 && "the divisor must be positive");
  auto [high, low] = rejoinDigits().split(divisor);
  Bounds bounds = low.getBounds();
  if (bounds.within(divisor))
    return high;
  if (int64_t factor = low.findCarryFreeFactor(divisor); factor > 1)
    return high + low.split(factor).first.floorDiv(divisor / factor);
  if (const Atom *inner = low.getSoleAtom()) {
    if (inner->kind == Atom::Kind::FloorDiv)
      return high + (inner->operand + low.constant * inner->constant)
                        .floorDiv(inner->constant * divisor);
    if (inner->kind == Atom::Kind::Mod && low.constant == 0 &&
        inner->constant % divisor == 0)
      return high +
             inner->operand.floorDiv(divisor).mod(inner->constant / divisor);
  }
  return high + low.terms[0].atom->context->getAtom(
                    Atom::Kind::FloorDiv, low, divisor,
                    {divideFloorSigned(bounds.min, divisor),
                     divideFloorSigned(bounds.max, divisor)});
}

Index Index::mod(int64_t divisor) const {
  assert(divisor > 0 && "the divisor must be positive");
  Index low = rejoinDigits().split(divisor).second;
  if (low.getBounds().within(divisor))
    return low;
  if (int64_t factor = low.findCarryFreeFactor(divisor); factor > 1) {
    auto [large, small] = low.split(factor);
    return large.mod(divisor / factor) * factor + small;
  }
  const Atom *inner = low.getSoleAtom();
  if (inner && inner->kind == Atom::Kind::Mod && inner->constant % divisor == 0)
    return (inner->operand + low.constant).mod(divisor);
  return low.terms[0].atom->context->getAtom(Atom::Kind::Mod, low, divisor,
                                             {0, divisor - 1});
}

Index Index::atMost(int64_t limit) const {
  Bounds bounds = getBounds();
  if (bounds.max <= limit)
    return *this;
  if (bounds.min >= limit)
    return limit;
  return terms[0].atom->context->getAtom(Atom::Kind::Min, *this, limit,
                                         {bounds.min, limit});
}

Index Index::atLeast(int64_t limit) const {
  return (*this * -1).atMost(-limit) * -1;
}

Index IndexContext::makeVariable(Bounds bounds, Value value) {
  if (bounds.min == bounds.max)
    return bounds.min;
  atoms.push_back({this, Atom::Kind::Variable,
                   static_cast<unsigned>(atoms.size()), bounds, 0, 0, value});
  return Index(&atoms.back());
}

Point IndexContext::makePoint(ArrayRef<int64_t> shape) {
  Point point;
  for (int64_t extent : shape)
    point.push_back(makeVariable({0, extent - 1}));
  return point;
}

Index IndexContext::getAtom(Atom::Kind kind, const Index &operand,
                            int64_t constant, Bounds bounds) {
  const Atom *&atom = uniqued[{kind, constant, operand}];
  if (!atom) {
    atoms.push_back({this, kind, static_cast<unsigned>(atoms.size()), bounds,
                     operand, constant, Value()});
    atom = &atoms.back();
  }
  return Index(atom);
}

Index linearize(ArrayRef<Index> point, ArrayRef<int64_t> shape) {
  Index offset;
  for (auto [coordinate, extent] : llvm::zip_equal(point, shape))
    offset = offset * extent + coordinate;
  return offset.rejoinDigits();
}

Point delinearize(const Index &offset, ArrayRef<int64_t> shape) {
  Point point(shape.size());
  size_t outermost = 0;
  while (outermost < shape.size() && shape[outermost] == 1)
    ++outermost;
  Index rest = offset;
  for (size_t axis = shape.size(); axis-- > outermost;) {
    point[axis] = axis == outermost ? rest : rest.mod(shape[axis]);
    rest = rest.floorDiv(shape[axis]);
  }
  return point;
}

static Index applyExpr(AffineExpr expr, ArrayRef<Index> dims) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Index lhs = applyExpr(binary.getLHS(), dims);
  Index rhs = applyExpr(binary.getRHS(), dims);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return rhs.isConstant() ? lhs * rhs.getConstant() : rhs * lhs.getConstant();
  case AffineExprKind::Mod:
    return lhs.mod(rhs.getConstant());
  case AffineExprKind::FloorDiv:
    return lhs.floorDiv(rhs.getConstant());
  case AffineExprKind::CeilDiv:
    return (lhs + rhs - 1).floorDiv(rhs.getConstant());
  default:
    llvm_unreachable("not a binary expression");
  }
}

Point applyMap(AffineMap map, ArrayRef<Index> dims) {
  Point point;
  for (AffineExpr expr : map.getResults())
    point.push_back(applyExpr(expr, dims));
  return point;
}

static AffineExpr toExpr(const Index &index, ArrayRef<Index> dims,
                         MLIRContext *context) {
  AffineExpr sum = getAffineConstantExpr(0, context);
  for (auto [atom, factor] : index.getTerms()) {
    assert(atom->kind != Atom::Kind::Min && "a minimum is not affine");
    AffineExpr term;
    if (atom->kind == Atom::Kind::Variable) {
      term = getAffineDimExpr(llvm::find(dims, Index(atom)) - dims.begin(),
                              context);
    } else {
      term = toExpr(atom->operand, dims, context);
      term = atom->kind == Atom::Kind::Mod ? term % atom->constant
                                           : term.floorDiv(atom->constant);
    }
    sum = sum + term * factor;
  }
  return sum + index.getConstant();
}

AffineMap toAffineMap(ArrayRef<Index> results, ArrayRef<Index> dims,
                      MLIRContext *context) {
  SmallVector<AffineExpr> exprs;
  for (const Index &result : results)
    exprs.push_back(toExpr(result, dims, context));
  return AffineMap::get(dims.size(), 0, exprs, context);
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
