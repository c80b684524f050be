#include "weft/Dialect/Weft/Control.h"
#include "weft/Format/Container.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

#define GET_OP_CLASSES
#include "weft/Dialect/Weft/Control.cpp.inc"

namespace weft {

void WeftDialect::registerControlOps() {
  addOperations<
#define GET_OP_LIST
#include "weft/Dialect/Weft/Control.cpp.inc"
      >();
}

static SmallVector<FlatSymbolRefAttr, 2> getCallees(Operation *op) {
  if (auto loop = dyn_cast<WhileOp>(op))
    return {loop.getCalleeAttr()};
  if (auto branch = dyn_cast<IfOp>(op))
    return {branch.getIfTrueAttr(), branch.getIfFalseAttr()};
  return {};
}

static LogicalResult verifyCondition(Operation *op) {
  Type truth = getTensorType({}, IntegerType::get(op->getContext(), 1));
  if (op->getNumOperands() == 0 || op->getOperand(0).getType() != truth)
    return op->emitOpError("expects a ") << truth << " for its condition";
  if (op->getNumResults() == 0)
    return op->emitOpError("expects at least one result");
  return success();
}

static LogicalResult verifyBodies(Operation *op,
                                  SymbolTableCollection &symbols) {
  auto caller = dyn_cast<func::FuncOp>(op->getParentOp());
  for (FlatSymbolRefAttr name : getCallees(op)) {
    auto body = symbols.lookupNearestSymbolFrom<func::FuncOp>(op, name);
    if (!caller || !body || !isBody(body) || !body.getBody().hasOneBlock() ||
        !caller->isBeforeInBlock(body))
      return op->emitOpError("expects ")
             << name << " to be a later function of one block, with the "
             << "attribute " << kBodyAttribute;
    if (!llvm::equal(body.getArgumentTypes(), op->getOperandTypes()) ||
        !llvm::equal(body.getResultTypes().take_front(op->getNumResults()),
                     op->getResultTypes()))
      return op->emitOpError("expects ")
             << name << " to take its operands and give its results, got "
             << body.getFunctionType();
  }
  return success();
}

LogicalResult WhileOp::verify() {
  if (failed(verifyCondition(*this)))
    return failure();
  if (!llvm::equal(TypeRange(getInputs()).take_front(getNumResults()),
                   getResultTypes()))
    return emitOpError("expects its results to be like its first operands");
  if (uint64_t steps = getMaxSteps().value_or(1); !steps || steps > INT32_MAX)
    return emitOpError("expects max_steps to be from 1 to 2^31 - 1, got ")
           << static_cast<int64_t>(steps);
  return success();
}

LogicalResult WhileOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyBodies(*this, symbols);
}

LogicalResult IfOp::verify() { return verifyCondition(*this); }

LogicalResult IfOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyBodies(*this, symbols);
}

LogicalResult AppendOp::verify() {
  auto storage = cast<RankedTensorType>(getStorage().getType());
  auto rows = cast<RankedTensorType>(getRows().getType());
  if (!storage.hasStaticShape() || storage.getRank() == 0 ||
      storage.getNumElements() == 0)
    return emitOpError("expects storage of a fixed shape, with an axis and "
                       "with elements, got ")
           << storage;
  if (rows.getElementType() != storage.getElementType() ||
      rows.getRank() != storage.getRank() ||
      rows.getShape().drop_front() != storage.getShape().drop_front())
    return emitOpError("expects rows like those of ")
           << storage << ", got " << rows;
  return success();
}

int64_t AppendOp::getCapacity() {
  return extentOf(getStorage(), 0).getConstant();
}

std::string AppendOp::describeFault() {
  return "a growing state would pass its capacity of " +
         std::to_string(getCapacity());
}

MutableArrayRef<OpOperand> getOverwritten(Operation *op) {
  return op->getOpOperands().take_front(
      isa<WhileOp, AppendOp>(op) ? op->getNumResults() : 0);
}

SmallVector<func::FuncOp, 2> getBodies(Operation *op) {
  return llvm::map_to_vector<2>(getCallees(op), [&](FlatSymbolRefAttr name) {
    return SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, name);
  });
}

SmallVector<func::FuncOp> withBodies(func::FuncOp function) {
  SetVector<func::FuncOp> all;
  all.insert(function);
  for (size_t next = 0; next < all.size(); ++next)
    for (func::FuncOp caller = all[next]; Operation &op : caller.getOps())
      all.insert_range(getBodies(&op));
  return SmallVector<func::FuncOp>(all.getArrayRef());
}

func::FuncOp getProgram(func::FuncOp function) {
  for (Operation *op = function; op; op = op->getPrevNode())
    if (auto earlier = dyn_cast<func::FuncOp>(op); earlier && !isBody(earlier))
      return earlier;
  return function;
}

LogicalResult checkBodies(ModuleOp module) {
  constexpr size_t kMaxDepth = 100;
  struct Depth {
    size_t bodies = 0, loops = 0;
  };
  DenseMap<StringAttr, Depth> depths;
  for (auto function : module.getOps<func::FuncOp>())
    for (Operation &op : function.getOps())
      for (FlatSymbolRefAttr name : getCallees(&op)) {
        Depth depth = depths.lookup(function.getSymNameAttr());
        depth.loops += isa<WhileOp>(op) ? 1 : 0;
        if (++depth.bodies > kMaxDepth || depth.loops > format::kMaxLoopDepth)
          return op.emitOpError("lies too deep: at most ")
                 << format::kMaxLoopDepth << " loops, and " << kMaxDepth
                 << " loops and branches, may lie inside each other";
        if (!depths.try_emplace(name.getAttr(), depth).second)
          return op.emitOpError("expects to be the only caller of ") << name;
      }
  return success();
}

} // namespace weft
