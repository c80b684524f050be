#include "weft/Support/Extent.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using llvm::ArrayRef;
using llvm::divideFloorSigned;
using llvm::SmallVector;

namespace weft {

using Kind = Extent::Atom::Kind;
using Term = Extent::Term;

/// Far beyond any real size, and the sum of two still fits.
constexpr int64_t kUnbounded = int64_t{1} << 61;

static int64_t multiplySaturating(int64_t a, int64_t b) {
  int64_t result = 0;
  if (llvm::MulOverflow(a, b, result))
    return (a < 0) == (b < 0) ? kUnbounded : -kUnbounded;
  return std::clamp(result, -kUnbounded, kUnbounded);
}

Bounds Bounds::operator+(Bounds other) const {
  bool low = std::min(min, other.min) <= -kUnbounded;
  bool high = std::max(max, other.max) >= kUnbounded;
  return {
      low ? -kUnbounded : std::clamp(min + other.min, -kUnbounded, kUnbounded),
      high ? kUnbounded : std::clamp(max + other.max, -kUnbounded, kUnbounded)};
}

Bounds Bounds::operator*(Bounds other) const {
  auto [low, high] = std::minmax(
      {multiplySaturating(min, other.min), multiplySaturating(min, other.max),
       multiplySaturating(max, other.min), multiplySaturating(max, other.max)});
  return {low, high};
}

Bounds Bounds::floorDiv(Bounds divisor) const {
  int64_t least = std::max<int64_t>(divisor.min, 1);
  int64_t most = std::max<int64_t>(divisor.max, 1);
  return {
      min <= -kUnbounded ? min : divideFloorSigned(min, min < 0 ? least : most),
      max >= kUnbounded ? max : divideFloorSigned(max, max < 0 ? most : least)};
}

static std::strong_ordering compareAtoms(const Extent::AtomRef &a,
                                         const Extent::AtomRef &b) {
  if (a == b)
    return std::strong_ordering::equal;
  if (a->kind != b->kind)
    return a->kind <=> b->kind;
  if (a->kind == Kind::Dim)
    return a->dim <=> b->dim;
  auto order = a->lhs.compare(b->lhs);
  return order != 0 ? order : a->rhs.compare(b->rhs);
}

static bool precedes(const Extent::AtomRef &a, const Extent::AtomRef &b) {
  return compareAtoms(a, b) < 0;
}

/// The graded lexicographic order, under which long division ends.
static std::strong_ordering compareProducts(const Term &a, const Term &b) {
  if (a.atoms.size() != b.atoms.size())
    return b.atoms.size() <=> a.atoms.size();
  return std::lexicographical_compare_three_way(a.atoms.begin(), a.atoms.end(),
                                                b.atoms.begin(), b.atoms.end(),
                                                compareAtoms);
}

Extent::Extent(SmallVector<Term, 1> terms, int64_t constant)
    : constant(constant) {
  llvm::sort(terms, [](const Term &a, const Term &b) {
    return compareProducts(a, b) < 0;
  });
  auto made = llvm::makeIntrusiveRefCnt<Sum>();
  for (Term &term : terms) {
    if (term.atoms.empty())
      this->constant += term.factor;
    else if (!made->terms.empty() &&
             compareProducts(made->terms.back(), term) == 0)
      made->terms.back().factor += term.factor;
    else
      made->terms.push_back(std::move(term));
  }
  llvm::erase_if(made->terms, [](const Term &term) { return !term.factor; });
  for (const Term &term : made->terms) {
    Bounds bounds{term.factor, term.factor};
    int64_t typical = term.factor;
    for (const AtomRef &atom : term.atoms) {
      bounds = bounds * atom->bounds;
      typical = multiplySaturating(typical, atom->typical);
    }
    made->bounds = made->bounds + bounds;
    made->typical =
        std::clamp(made->typical + typical, -kUnbounded, kUnbounded);
  }
  if (!made->terms.empty())
    sum = made;
}

Extent Extent::of(Atom atom) {
  if (atom.bounds.min == atom.bounds.max)
    return atom.bounds.min;
  return {{Term{{llvm::makeIntrusiveRefCnt<Atom>(std::move(atom))}, 1}}, 0};
}

Extent::Extent(const Dim &dim) : constant(0) {
  Atom atom;
  atom.dim = dim;
  atom.bounds = {dim.min / dim.multiple, dim.max / dim.multiple};
  atom.typical = dim.typical / dim.multiple;
  *this = of(std::move(atom)) * dim.multiple;
}

const Dim *Extent::asDim() const {
  if (constant || getTerms().size() != 1 || getTerms()[0].atoms.size() != 1)
    return nullptr;
  const Atom &atom = *getTerms()[0].atoms[0];
  return atom.kind == Kind::Dim && getTerms()[0].factor == atom.dim.multiple
             ? &atom.dim
             : nullptr;
}

int64_t Extent::getAlignment() const {
  int64_t alignment = std::abs(constant);
  for (const Term &term : getTerms())
    alignment = std::gcd(alignment, term.factor);
  return alignment;
}

std::strong_ordering Extent::compare(const Extent &other) const {
  if (sum != other.sum) {
    ArrayRef<Term> ours = getTerms(), theirs = other.getTerms();
    auto order = std::lexicographical_compare_three_way(
        ours.begin(), ours.end(), theirs.begin(), theirs.end(),
        [](const Term &a, const Term &b) {
          auto order = compareProducts(a, b);
          return order != 0 ? order : a.factor <=> b.factor;
        });
    if (order != 0)
      return order;
  }
  return constant <=> other.constant;
}

Extent Extent::add(const Extent &other) const {
  if (!sum || !other.sum) {
    Extent result = sum ? *this : other;
    result.constant = constant + other.constant;
    return result;
  }
  SmallVector<Term, 1> terms(getTerms());
  llvm::append_range(terms, other.getTerms());
  return {std::move(terms), constant + other.constant};
}

Extent Extent::multiply(const Extent &other) const {
  if (other == 1)
    return *this;
  auto withConstant = [](const Extent &extent) {
    SmallVector<Term, 2> terms(extent.getTerms());
    terms.push_back({{}, extent.constant});
    return terms;
  };
  SmallVector<Term, 1> terms;
  for (const Term &a : withConstant(*this))
    for (const Term &b : withConstant(other)) {
      Term term{{}, multiplySaturating(a.factor, b.factor)};
      std::ranges::merge(a.atoms, b.atoms, std::back_inserter(term.atoms),
                         precedes);
      terms.push_back(std::move(term));
    }
  return {std::move(terms), 0};
}

/// Whether `a * b` keeps exact factors, with room for a few sums. Saturated
/// ones could cancel, and so prove what is false.
static bool multipliesExactly(const Extent &a, const Extent &b) {
  auto weigh = [](const Extent &extent) {
    double weight = std::abs(static_cast<double>(extent.getConstantTerm()));
    for (const Term &term : extent.getTerms())
      weight += std::abs(static_cast<double>(term.factor));
    return weight;
  };
  return weigh(a) * weigh(b) < static_cast<double>(kUnbounded) / 4;
}

std::pair<Extent, Extent> Extent::divide(const Extent &divisor) const {
  if (!sum && !divisor.sum)
    return {divideFloorSigned(constant, divisor.constant),
            llvm::mod(constant, divisor.constant)};
  Term leading =
      divisor.sum ? divisor.getTerms()[0] : Term{{}, divisor.constant};
  Extent quotient, rest = *this;
  auto findPart = [&]() -> std::optional<Term> {
    for (const Term &term : rest.getTerms())
      if (term.factor % leading.factor == 0 &&
          std::ranges::includes(term.atoms, leading.atoms, precedes)) {
        Term part{{}, term.factor / leading.factor};
        std::ranges::set_difference(term.atoms, leading.atoms,
                                    std::back_inserter(part.atoms), precedes);
        return part;
      }
    return std::nullopt;
  };
  while (std::optional<Term> found = findPart()) {
    Extent part({*found}, 0);
    if (!multipliesExactly(part, divisor))
      break;
    quotient += part;
    rest = rest - part * divisor;
  }
  if (divisor.isConstant()) {
    int64_t whole = divideFloorSigned(rest.constant, divisor.constant);
    return {quotient + whole, rest - whole * divisor.constant};
  }
  return {quotient, rest};
}

std::optional<Extent> Extent::divideExactly(const Extent &divisor) const {
  if (divisor == 0)
    return std::nullopt;
  if (!sum && !divisor.sum)
    return constant % divisor.constant
               ? std::nullopt
               : std::optional<Extent>(constant / divisor.constant);
  auto [quotient, rest] = divide(divisor);
  return rest == 0 ? std::optional(quotient) : std::nullopt;
}

static Extent::Atom makeQuotient(const Extent &lhs, const Extent &rhs) {
  Extent::Atom atom;
  atom.kind = Kind::FloorDiv;
  atom.lhs = lhs;
  atom.rhs = rhs;
  atom.bounds = lhs.getBounds().floorDiv(rhs.getBounds());
  atom.typical = divideFloorSigned(lhs.getTypical(),
                                   std::max<int64_t>(rhs.getTypical(), 1));
  return atom;
}

/// In the normal form, no factor of the numerator is negative or holds a whole
/// divisor, and a quotient is never divided again.
Extent Extent::floorDivByConstant(int64_t divisor) const {
  SmallVector<Term, 1> wholes, parts;
  int64_t common = divisor;
  for (const Term &term : getTerms()) {
    wholes.push_back({term.atoms, divideFloorSigned(term.factor, divisor)});
    parts.push_back({term.atoms, llvm::mod(term.factor, divisor)});
    common = std::gcd(common, term.factor);
  }
  Extent whole(wholes, divideFloorSigned(constant, divisor));
  for (Term &term : parts)
    term.factor /= common;
  Extent rest(parts, llvm::mod(constant, divisor) / common);
  divisor /= common;
  if (rest.isConstant())
    return whole;
  for (const Term &term : rest.getTerms()) {
    const Atom &inner = *term.atoms[0];
    if (term.factor == 1 && term.atoms.size() == 1 &&
        inner.kind == Kind::FloorDiv && inner.rhs.isConstant())
      return whole + (inner.lhs + (rest - Extent({term}, 0)) * inner.rhs)
                         .floorDiv(inner.rhs * divisor);
  }
  return whole + of(makeQuotient(rest, divisor));
}

Extent Extent::floorDiv(const Extent &divisor) const {
  if (std::optional<int64_t> fixed = divisor.asConstant()) {
    if (*fixed <= 1)
      return *this;
    return sum ? floorDivByConstant(*fixed)
               : divideFloorSigned(constant, *fixed);
  }
  auto [quotient, rest] = divide(divisor);
  // A divisor of zero belongs to a tensor without elements.
  if (rest == 0 || (rest.isAtLeast(0) && rest.isAtMost(divisor - 1)))
    return quotient;
  if (rest == -1 || (rest.isAtMost(-1) && rest.isAtLeast(-divisor)))
    return quotient - 1;
  return of(makeQuotient(*this, divisor));
}

static Extent::Atom makeChoice(Kind kind, const Extent &a, const Extent &b) {
  auto choose = [&](int64_t x, int64_t y) {
    return kind == Kind::Min ? std::min(x, y) : std::max(x, y);
  };
  Extent::Atom atom;
  atom.kind = kind;
  std::tie(atom.rhs, atom.lhs) = std::minmax(a, b, ExtentOrder());
  atom.bounds = {choose(a.getBounds().min, b.getBounds().min),
                 choose(a.getBounds().max, b.getBounds().max)};
  atom.typical = choose(a.getTypical(), b.getTypical());
  return atom;
}

Extent Extent::min(const Extent &other) const {
  if (isAtMost(other))
    return *this;
  return isAtLeast(other) ? other : of(makeChoice(Kind::Min, *this, other));
}

Extent Extent::max(const Extent &other) const {
  if (isAtLeast(other))
    return *this;
  return isAtMost(other) ? other : of(makeChoice(Kind::Max, *this, other));
}

bool Extent::isAtLeast(const Extent &other) const {
  constexpr int kMaxSteps = 4;
  if (!sum && !other.sum)
    return constant >= other.constant;
  // The search is exponential in the atoms, so it may look at only so many
  // terms.
  int64_t budget = 1 << 12;
  return (*this - other).isNeverNegative(kMaxSteps, budget);
}

bool Extent::differsFrom(const Extent &other) const {
  Extent difference = *this - other;
  int64_t step = (difference - difference.constant).getAlignment();
  return (step && difference.constant % step) || difference.isAtLeast(1) ||
         difference.isAtMost(-1);
}

/// Bounds alone miss that two terms grow together, as in `h * w - w`. So one
/// atom at a time gives way to something that bounds it.
bool Extent::isNeverNegative(int depth, int64_t &budget) const {
  if (getBounds().min >= 0)
    return true;
  if (getTypical() < 0 || depth == 0)
    return false;
  SmallVector<AtomRef> atoms;
  for (const Term &term : getTerms())
    llvm::append_range(atoms, term.atoms);
  llvm::sort(atoms, precedes);
  atoms.erase(llvm::unique(atoms, std::not_fn(precedes)), atoms.end());

  auto holds = [&](const Extent &bound) {
    return bound.isNeverNegative(depth - 1, budget);
  };
  return llvm::any_of(llvm::reverse(atoms), [&](const AtomRef &atom) {
    budget -= std::ssize(getTerms());
    if (budget < 0)
      return false;
    // This is `slope * atom + rest`.
    std::pair<Extent, Extent> parts = divide(Extent({Term{{atom}, 1}}, 0));
    const Extent &slope = parts.first, &rest = parts.second;
    bool rises = holds(slope);
    if (!rises && !holds(-slope))
      return false;
    auto holdsAt = [&](const Extent &at) {
      return multipliesExactly(slope, at) && holds(slope * at + rest);
    };
    if (holdsAt(rises ? atom->bounds.min : atom->bounds.max))
      return true;
    if (atom->kind == Kind::Dim)
      return false;
    if (atom->kind == Kind::FloorDiv)
      return atom->rhs.getBounds().min >= 1 &&
             multipliesExactly(slope, atom->lhs - atom->rhs + 1) &&
             multipliesExactly(slope, atom->lhs) &&
             multipliesExactly(rest + 1, atom->rhs) &&
             holds(slope * (rises ? atom->lhs - atom->rhs + 1 : atom->lhs) +
                   (rest + 1) * atom->rhs - 1);
    return rises == (atom->kind == Kind::Max)
               ? holdsAt(atom->lhs) || holdsAt(atom->rhs)
               : holdsAt(atom->lhs) && holdsAt(atom->rhs);
  });
}

Extent
Extent::substitute(llvm::function_ref<Extent(const Dim &)> replacement) const {
  auto replace = [&](const Atom &atom) {
    if (atom.kind == Kind::Dim)
      return replacement(atom.dim).floorDiv(atom.dim.multiple);
    Extent lhs = atom.lhs.substitute(replacement);
    Extent rhs = atom.rhs.substitute(replacement);
    if (atom.kind == Kind::FloorDiv)
      return lhs.floorDiv(rhs);
    return atom.kind == Kind::Min ? lhs.min(rhs) : lhs.max(rhs);
  };
  Extent result = constant;
  for (const Term &term : getTerms()) {
    Extent part = term.factor;
    for (const AtomRef &atom : term.atoms)
      part *= replace(*atom);
    result += part;
  }
  return result;
}

void Extent::collectDims(llvm::SmallVectorImpl<Dim> &dims) const {
  for (const Term &term : getTerms())
    for (const AtomRef &atom : term.atoms) {
      if (atom->kind == Kind::Dim && !llvm::is_contained(dims, atom->dim))
        dims.push_back(atom->dim);
      atom->lhs.collectDims(dims);
      atom->rhs.collectDims(dims);
    }
}

Extent product(ShapeRef shape) {
  Extent total = 1;
  for (const Extent &extent : shape)
    total *= extent;
  return total;
}

bool isConstant(ShapeRef shape) {
  return llvm::all_of(shape, std::mem_fn(&Extent::isConstant));
}

SmallVector<int64_t, 6> getTypical(ShapeRef shape) {
  SmallVector<int64_t, 6> sizes;
  // A count may leave an axis empty, and no cost follows from that.
  for (const Extent &extent : shape)
    sizes.push_back(extent.isConstant() || extent.getTypical() != 0
                        ? extent.getTypical()
                        : 1);
  return sizes;
}

} // namespace weft
