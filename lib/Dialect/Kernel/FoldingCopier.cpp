#include "FoldingCopier.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace weft::kernel {

void FoldingCopier::copy(Operation &op, IRMapping &copies) {
  Operation *made = builder.clone(op, copies);
  if (!isa<arith::ArithDialect>(op.getDialect()) || op.getNumResults() != 1)
    return;
  for (auto fold : {&FoldingCopier::foldConstants, &FoldingCopier::foldByRange,
                    &FoldingCopier::addConstantLast})
    if (Value result = (this->*fold)(made)) {
      copies.map(op.getResult(0), result);
      return made->erase();
    }
}

Value FoldingCopier::foldConstants(Operation *op) {
  SmallVector<Attribute> constants(op->getNumOperands());
  for (auto [operand, known] : llvm::zip(op->getOperands(), constants))
    if (auto literal = operand.getDefiningOp<arith::ConstantIntOp>())
      known = literal.getValue();
  SmallVector<OpFoldResult> folded;
  if (llvm::count(constants, nullptr) == std::ssize(constants) ||
      failed(op->fold(constants, folded)))
    return {};
  // It may only have put a constant last, and then fold further.
  if (folded.empty())
    return foldConstants(op);
  if (auto number = dyn_cast<Attribute>(folded[0]))
    return builder.constant(cast<TypedAttr>(number));
  auto value = cast<Value>(folded[0]);
  return value.getDefiningOp() == op ? Value() : value;
}

Value FoldingCopier::foldByRange(Operation *op) {
  auto compare = dyn_cast<arith::CmpIOp>(op);
  bool tests = compare && compare.getPredicate() == arith::CmpIPredicate::ult;
  if ((!tests && !isa<arith::MinUIOp>(op)) ||
      !op->getOperand(0).getType().isInteger(32))
    return {};
  APInt most = findRange(op->getOperand(0)).umax();
  APInt limit = findRange(op->getOperand(1)).umin();
  if (tests)
    return most.ult(limit) ? builder.constant(builder.getBoolAttr(true))
                           : Value();
  return most.ule(limit) ? op->getOperand(0) : Value();
}

/// `value` as a variable part, which is null for a constant, and a constant.
static std::pair<Value, int64_t> split(Value value) {
  if (std::optional<int64_t> number = getConstantIntValue(value))
    return {Value(), *number};
  if (auto sum = value.getDefiningOp<arith::AddIOp>())
    if (std::optional<int64_t> number = getConstantIntValue(sum.getRhs()))
      return {sum.getLhs(), *number};
  return {value, 0};
}

Value FoldingCopier::addConstantLast(Operation *op) {
  if (!isa<arith::AddIOp, arith::MulIOp>(op) ||
      !op->getResult(0).getType().isInteger(32))
    return {};
  auto [x, a] = split(op->getOperand(0));
  auto [y, b] = split(op->getOperand(1));
  if (isa<arith::MulIOp>(op))
    return x && a && !y ? builder.apply(IntOp::Add,
                                        builder.apply(IntOp::Mul, x, b), a * b)
                        : Value();
  if (!a && (!b || !y))
    return {};
  return builder.apply(IntOp::Add,
                       x && y ? builder.apply(IntOp::Add, x, y)
                       : x    ? x
                              : y,
                       a + b);
}

/// How many values an id, a tile's number or a loop's counter takes, from zero.
static std::optional<int64_t> countValues(Value value) {
  if (auto id = value.getDefiningOp<IdOp>()) {
    auto function = id->getParentOfType<FuncOp>();
    int64_t threads = function.getThreads(), lanes = function.getSubgroupSize();
    if (id.getKind() == Id::Thread)
      return threads;
    if (lanes && id.getKind() == Id::Lane)
      return lanes;
    if (lanes && id.getKind() == Id::Subgroup)
      return llvm::divideCeilSigned(threads, lanes);
  }
  if (auto argument = dyn_cast<BlockArgument>(value))
    if (auto tiles = dyn_cast<TilesOp>(argument.getOwner()->getParentOp()))
      return std::min<int64_t>(
          tiles.getCounts()[argument.getArgNumber()].getBounds().max,
          INT32_MAX);
  if (scf::ForOp loop = scf::getForInductionVarOwner(value);
      loop && isZeroInteger(loop.getLowerBound()))
    return getConstantIntValue(loop.getUpperBound());
  return std::nullopt;
}

ConstantIntRanges FoldingCopier::findRange(Value value) {
  if (auto known = ranges.find(value); known != ranges.end())
    return known->second;
  auto range = ConstantIntRanges::maxRange(32);
  auto op = value.getDefiningOp<InferIntRangeInterface>();
  if (int64_t count = countValues(value).value_or(0); count > 0) {
    range = ConstantIntRanges::fromUnsigned(APInt(32, 0), APInt(32, count - 1));
  } else if (op && isa<arith::ArithDialect>(op->getDialect()) &&
             op->getNumResults() == 1 &&
             llvm::all_of(op->getOperandTypes(),
                          [](Type type) { return type.isInteger(32); })) {
    op.inferResultRanges(
        llvm::map_to_vector(op->getOperands(),
                            [&](Value operand) { return findRange(operand); }),
        [&](Value, const ConstantIntRanges &result) { range = result; });
  }
  ranges.try_emplace(value, range);
  return range;
}

} // namespace weft::kernel
