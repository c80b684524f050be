#include "Diagonals.h"
#include "weft/Analysis/Access.h"
#include "weft/Reference/Tensor.h"
#include "weft/Support/Constants.h"
#include "weft/Support/Numbers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

#include <cstring>
#include <set>

using namespace mlir;

namespace weft::fusion {
namespace {

constexpr int kMaxDepth = 24;
constexpr size_t kMaxFacts = 4;
constexpr double kMaxHalf = 65504;

Fact makeFact(TypedAttr constant) {
  auto number = dyn_cast<FloatAttr>(constant);
  if (!number || number.getValue().isNaN())
    return {constant};
  return {constant, number.getValueAsDouble(), number.getValueAsDouble()};
}

Diagonals everywhere(const Fact &fact) { return {{{Diagonals::kFirst, fact}}}; }

void append(Diagonals &diagonals, int64_t start, const Fact &fact) {
  if (diagonals.facts.empty() || diagonals.facts.rbegin()->second != fact)
    diagonals.facts[start] = fact;
}

Fact scale(const Fact &x, double factor) {
  return factor > 0 && std::isfinite(factor)
             ? Fact{{}, x.low * factor, x.high * factor}
             : Fact();
}

/// Minus infinity hides whatever it is added to.
Fact sum(const Fact &a, const Fact &b) {
  if (a.high == -HUGE_VAL || b.high == -HUGE_VAL)
    return {{}, -HUGE_VAL, -HUGE_VAL};
  return std::isnan(a.low + b.low) ? Fact()
                                   : Fact{{}, a.low + b.low, a.high + b.high};
}

Fact apply(Operation *op, ArrayRef<Fact> in) {
  if (isa<arith::SelectOp>(op)) {
    if (in[0].constant)
      return in[matchPattern(in[0].constant, m_Zero()) ? 2 : 1];
    return in[1] == in[2] ? in[1]
                          : Fact{{},
                                 std::min(in[1].low, in[2].low),
                                 std::max(in[1].high, in[2].high)};
  }
  // An f16 is held as an f32, and a cast for storage need not round.
  if (auto narrow = dyn_cast<arith::TruncFOp>(op)) {
    bool keeps = narrow.getFastmath() == arith::FastMathFlags::contract ||
                 in[0].high == -HUGE_VAL || (in[0].low == 0 && in[0].high == 0);
    return keeps ? in[0] : Fact();
  }
  if (isa<arith::ExtFOp>(op))
    return in[0];
  auto constants = llvm::map_to_vector(
      in, [](const Fact &x) -> Attribute { return x.constant; });
  if (SmallVector<OpFoldResult> folded;
      !llvm::is_contained(constants, nullptr) &&
      succeeded(op->fold(constants, folded)) && folded.size() == 1) {
    if (auto result = dyn_cast<Attribute>(folded[0]))
      return isa<TypedAttr>(result) ? makeFact(cast<TypedAttr>(result))
                                    : Fact();
    for (auto [operand, fact] : llvm::zip(op->getOperands(), in))
      if (folded[0] == OpFoldResult(operand))
        return fact;
  }
  if (isa<arith::AddFOp>(op))
    return sum(in[0], in[1]);
  if (isa<arith::MulFOp, arith::DivFOp>(op) && in[1].constant)
    return scale(in[0], isa<arith::MulFOp>(op) ? in[1].low : 1 / in[1].low);
  // One operand may settle a truth value.
  if (isa<arith::AndIOp, arith::OrIOp>(op) &&
      op->getResult(0).getType().isInteger(1))
    for (const Fact &fact : in)
      if (fact.constant &&
          matchPattern(fact.constant, m_Zero()) == isa<arith::AndIOp>(op))
        return fact;
  return {};
}

/// Applies `op` between each two diagonals at which an operand changes.
Diagonals applyPiecewise(Operation *op, MutableArrayRef<Diagonals> operands) {
  Diagonals result{{}};
  std::set<int64_t> starts;
  for (Diagonals &operand : operands) {
    if (starts.size() <= 1)
      result.base = operand.base;
    std::optional<int64_t> shift = (operand.base - result.base).asConstant();
    Diagonals moved{{}};
    for (const auto &[start, fact] : operand.facts)
      if (start == Diagonals::kFirst)
        moved.facts[start] = fact;
      else if (shift)
        moved.facts[start + *shift] = fact;
      else
        return {};
    operand = moved;
    for (int64_t start : llvm::make_first_range(moved.facts))
      starts.insert(start);
  }
  for (int64_t start : starts)
    append(result, start,
           apply(op, llvm::map_to_vector(operands, [&](const Diagonals &x) {
                   return std::prev(x.facts.upper_bound(start))->second;
                 })));
  return result;
}

} // namespace

DiagonalAnalysis::DiagonalAnalysis(const Attention &attention)
    : attention(attention), shape(shapeOf(attention.logits)),
      point(indices.makePoint(shape)), query(point[point.size() - 2]),
      key(point.back()) {}

Diagonals DiagonalAnalysis::readConstant(ElementsAttr elements,
                                         const Index &offset, Type held) const {
  std::vector<char> storage;
  auto tensor = reference::Tensor::borrow(
      cast<RankedTensorType>(elements.getType()), getBytes(elements, storage));
  auto at = [&](int64_t place) {
    if (held.isFloat())
      return makeFact(FloatAttr::get(held, tensor.getReal(place)));
    return makeFact(IntegerAttr::get(
        held, APInt(held.getIntOrFloatBitWidth(), tensor.getInteger(place),
                    /*isSigned=*/false, /*implicitTrunc=*/true)));
  };
  if (tensor.size() == 1)
    return everywhere(at(0));
  if (!held.isFloat() && !held.isInteger(1) &&
      llvm::isInt<16>(tensor.getInteger(0)) &&
      llvm::all_of(llvm::seq(tensor.size()), [&](int64_t place) {
        return tensor.getInteger(place) == tensor.getInteger(0) + place;
      }))
    return {.linear = offset + tensor.getInteger(0)};

  std::optional<int64_t> rows = shape[shape.size() - 2].asConstant(),
                         columns = shape.back().asConstant();
  int64_t first = offset.getConstant(), stride = tensor.getShape().back();
  if (!rows || !columns || offset != query * stride + key + first)
    return {};
  int64_t width = getByteWidth(tensor.getType().getElementType());
  for (int64_t row : llvm::seq(*rows - 1))
    if (const char *above = &tensor.getBytes()[(first + row * stride) * width];
        std::memcmp(above, above + (stride + 1) * width,
                    (*columns - 1) * width) != 0)
      return {};
  Diagonals stored = everywhere(at(first + (*rows - 1) * stride));
  for (int64_t diagonal : llvm::seq(1 - *rows, *columns)) {
    append(stored, diagonal,
           at(first + (diagonal < 0 ? -diagonal * stride : diagonal)));
    if (stored.facts.size() > kMaxFacts)
      return {};
  }
  return stored;
}

Diagonals DiagonalAnalysis::evaluateRead(ReadOp read, const Point &at,
                                         int depth) {
  if (read.getOutside() != Outside::Never || !isAffine(read))
    return {};
  Point source = locateRead(read, at);
  if (auto compute = read.getTensor().getDefiningOp<ComputeOp>())
    return evaluate(compute.getElement(), source, depth + 1);
  ElementsAttr elements;
  if (!matchPattern(read.getTensor(), m_Constant(&elements)) ||
      elements.empty())
    return {};
  if (auto splat = dyn_cast<SplatElementsAttr>(elements))
    elements = splat.resizeSplat(splat.getType().clone(ArrayRef<int64_t>()));
  return readConstant(elements, linearize(source, shapeOf(read.getTensor())),
                      read.getType());
}

std::optional<Diagonals>
DiagonalAnalysis::applyToLinear(Operation *op, ArrayRef<Diagonals> operands) {
  // Sums of a few such numbers do not wrap.
  constexpr int64_t kMaxSize = 1 << 30;
  SmallVector<Index, 2> in;
  for (const Diagonals &operand : operands) {
    auto number =
        dyn_cast_or_null<IntegerAttr>(operand.facts.begin()->second.constant);
    if (!operand.linear && (!number || operand.facts.size() > 1))
      return std::nullopt;
    in.push_back(operand.linear ? *operand.linear : number.getInt());
    if (Bounds bounds = in.back().getBounds();
        bounds.min <= -kMaxSize || bounds.max >= kMaxSize)
      return std::nullopt;
  }
  if (isa<arith::ExtSIOp, arith::TruncIOp>(op) &&
      !op->getResult(0).getType().isInteger(1))
    return Diagonals{.linear = in[0]};
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return Diagonals{.linear = isa<arith::AddIOp>(op) ? in[0] + in[1]
                                                      : in[0] - in[1]};
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (!compare || compare.getPredicate() >= arith::CmpIPredicate::ult)
    return std::nullopt;
  for (int64_t sign : {1, -1})
    if (Index rest = (in[0] - in[1]) * sign - (key - query); rest.isUniform()) {
      auto at = [&](int64_t past) {
        return makeFact(BoolAttr::get(
            op->getContext(),
            arith::applyCmpPredicate(compare.getPredicate(),
                                     APInt(64, sign * past, /*isSigned=*/true),
                                     APInt(64, 0))));
      };
      Diagonals result = everywhere(at(-1));
      result.base = rest.getOffset() * -1;
      append(result, 0, at(0));
      append(result, 1, at(1));
      return result;
    }
  return std::nullopt;
}

Diagonals DiagonalAnalysis::evaluate(Value value, const Point &at, int depth) {
  if (auto found = known[value].find(at); found != known[value].end())
    return found->second;
  Operation *op = value.getDefiningOp();
  Diagonals result;
  if (TypedAttr constant; matchPattern(value, m_Constant(&constant))) {
    result = everywhere(makeFact(constant));
  } else if (op == attention.scores.reduction) {
    double most = kMaxHalf;
    if (!attention.scores.compute.getType().getElementType().isF16())
      most *= kMaxHalf * real(attention.scores.getDepth().getConstant());
    result = everywhere({{}, -most, most});
  } else if (!op || op->getNumRegions() || depth > kMaxDepth) {
    return {};
  } else if (auto read = dyn_cast<ReadOp>(op)) {
    result = evaluateRead(read, at, depth);
  } else if (auto position = dyn_cast<PositionOp>(op)) {
    result.linear = locatePosition(position, at);
  } else {
    auto operands = llvm::map_to_vector<0>(
        op->getOperands(), [&](Value x) { return evaluate(x, at, depth); });
    if (llvm::none_of(operands,
                      [](const Diagonals &x) { return x.linear.has_value(); }))
      result = applyPiecewise(op, operands);
    else
      result = applyToLinear(op, operands).value_or(Diagonals());
  }
  return known[value][at] = result;
}

} // namespace weft::fusion
