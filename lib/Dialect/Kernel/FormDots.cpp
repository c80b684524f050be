#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Kernel/Passes.h"
#include "weft/Target/Target.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_FORMDOTS
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

constexpr int64_t kByteBits = 8;
/// Longer sums are taken in pieces, which bounds the recursion.
constexpr int kMaxDepth = 32;

/// A factor for each byte of a word.
using Factors = std::array<int64_t, kWordBytes>;

/// The word and the number of the byte that `value` is, if it is one.
std::optional<std::pair<Value, int64_t>> matchByte(Value value) {
  auto mask = value.getDefiningOp<arith::AndIOp>();
  if (!mask || getConstantIntValue(mask.getRhs()) != UINT8_MAX)
    return std::nullopt;
  auto shift = mask.getLhs().getDefiningOp<arith::ShRUIOp>();
  if (!shift)
    return {{mask.getLhs(), 0}};
  std::optional<int64_t> bits = getConstantIntValue(shift.getRhs());
  if (!bits || !llvm::is_contained({8, 16, 24}, *bits))
    return std::nullopt;
  return {{shift.getLhs(), *bits / kByteBits}};
}

bool isSum(Operation *op) {
  return isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) &&
         op->getResult(0).getType().isInteger(32);
}

bool isUnsigned(const Factors &factors) {
  return llvm::all_of(factors, llvm::isUInt<kByteBits>);
}

/// A sum of multiples of bytes, and of other terms.
class WeightedSum {
public:
  explicit WeightedSum(Operation *sum) { addOperands(sum, 1, 0); }

  /// A dot product must replace the unpacking of a byte, or take several.
  bool pays() const {
    return (unpacksOnlyHere || bytes > std::ssize(words)) &&
           llvm::all_of(llvm::make_second_range(words), [](const Factors &x) {
             return isUnsigned(x) || llvm::all_of(x, llvm::isInt<kByteBits>);
           });
  }

  Value build(KernelBuilder &builder) const {
    Value total;
    auto add = [&](Value term) {
      total = total ? builder.apply(IntOp::Add, term, total) : term;
    };
    for (auto [term, sign] : others)
      add(builder.apply(IntOp::Mul, term, sign));
    for (const auto &[word, factors] : words) {
      uint32_t packed = 0;
      for (int64_t factor : llvm::reverse(factors))
        packed = packed << kByteBits | static_cast<uint8_t>(factor);
      add(DotOp::create(builder, builder.integer(static_cast<int32_t>(packed)),
                        word, isUnsigned(factors), !isUnsigned(factors)));
    }
    return total;
  }

  /// The sums that this one takes in.
  SmallVector<Operation *> parts;

private:
  void addOperands(Operation *sum, int64_t sign, int depth) {
    addTerm(sum->getOperand(0), sign, depth);
    addTerm(sum->getOperand(1), isa<arith::SubIOp>(sum) ? -sign : sign, depth);
  }

  void addTerm(Value term, int64_t sign, int depth) {
    Operation *op = term.getDefiningOp();
    if (isSum(op) && term.hasOneUse() && depth < kMaxDepth &&
        op->getBlock() == term.user_begin()->getBlock()) {
      parts.push_back(op);
      return addOperands(op, sign, depth + 1);
    }
    std::optional<int64_t> factor;
    if (isa_and_nonnull<arith::MulIOp>(op))
      factor = getConstantIntValue(op->getOperand(1));
    Value unscaled = factor ? op->getOperand(0) : term;
    auto byte = matchByte(unscaled);
    if (!byte) {
      others.emplace_back(term, sign);
      return;
    }
    words[byte->first][byte->second] += sign * factor.value_or(1);
    unpacksOnlyHere |= term.hasOneUse() && unscaled.hasOneUse();
    ++bytes;
  }

  llvm::MapVector<Value, Factors> words;
  SmallVector<std::pair<Value, int64_t>> others;
  int64_t bytes = 0;
  bool unpacksOnlyHere = false;
};

struct FormDotsPass : impl::FormDotsBase<FormDotsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (!resolved && !(resolved = resolveTarget(target, getOperation())))
      return signalPassFailure();
    if (!resolved->has(feature::kDotProduct))
      return markAllAnalysesPreserved();
    SmallVector<Operation *> sums;
    getOperation().walk([&](Operation *op) {
      if (isSum(op))
        sums.push_back(op);
    });
    KernelBuilder builder(getOperation());
    DenseSet<Operation *> taken;
    for (Operation *op : llvm::reverse(sums)) {
      if (taken.contains(op))
        continue;
      WeightedSum sum(op);
      taken.insert_range(sum.parts);
      if (!sum.pays())
        continue;
      builder.moveTo(op);
      op->getResult(0).replaceAllUsesWith(sum.build(builder));
    }
  }

  std::optional<Target> resolved;
};

} // namespace
} // namespace weft
