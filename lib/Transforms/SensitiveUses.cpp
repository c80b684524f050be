#include "SensitiveUses.h"
#include "weft/Dialect/Weft/Control.h"

using namespace mlir;

namespace weft::transforms {

/// A product of up to so many terms transforms coordinates. A deeper one is a
/// layer of the network, which is no more exact than the layers before it.
constexpr int64_t kMaxCoordinates = 16;

static bool isFloat(Value tensor) {
  return isa<FloatType>(getTensorType(tensor).getElementType());
}

PrecisionRole getRole(Operation *op) {
  auto precision = dyn_cast<PrecisionOpInterface>(op);
  return precision ? precision.getPrecisionRole() : PrecisionRole::Other;
}

static bool isLayer(Operation *op) {
  return getRole(op) == PrecisionRole::Contraction &&
         cast<PrecisionOpInterface>(op).getContractionDepth() > kMaxCoordinates;
}

/// Whether the operands of `user` are used in another function, in any way.
static bool leavesFunction(Operation *user) {
  auto returning = dyn_cast<func::ReturnOp>(user);
  return returning ? isBody(returning.getParentOp()) : isControl(user);
}

DenseSet<Operation *> findCoordinateOps(ArrayRef<Operation *> operators) {
  DenseSet<Operation *> found;
  auto add = [&](OperandRange coordinates) {
    for (Value operand : coordinates)
      if (isFloat(operand) && operand.getDefiningOp())
        found.insert(operand.getDefiningOp());
  };
  for (Operation *op : llvm::reverse(operators)) {
    if (isFloat(op->getResult(0)) &&
        llvm::any_of(op->getUsers(), leavesFunction))
      found.insert(op);
    if (found.contains(op) && !isLayer(op))
      add(op->getOperands());
    else if (auto precision = dyn_cast<PrecisionOpInterface>(op))
      add(precision.getCoordinateOperands());
  }
  return found;
}

/// Whether a huge operand can leave the result of `op` huge.
static bool passesRange(Operation *op) {
  PrecisionRole role = getRole(op);
  return role == PrecisionRole::Sum || role == PrecisionRole::Other;
}

static bool addsLargeConstant(Operation *op, ValueRanges &ranges) {
  // Beyond this, f16 rounds an exponent by over a hundredth.
  constexpr double kMaxTerm = 32;
  return getRole(op) == PrecisionRole::Sum &&
         llvm::any_of(op->getOperands(), [&](Value term) {
           return !ranges.dependsOnInputs(term) &&
                  ranges.get(term).magnitude() > kMaxTerm;
         });
}

DenseSet<Operation *> findMaskingOps(ArrayRef<Operation *> operators,
                                     ValueRanges &ranges) {
  DenseSet<Operation *> reached;
  for (Operation *op : operators)
    if (addsLargeConstant(op, ranges) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          Operation *producer = operand.getDefiningOp();
          return isFloat(operand) &&
                 (ranges.isAssumed(operand) ||
                  (reached.contains(producer) && passesRange(producer)));
        }))
      reached.insert(op);

  DenseSet<Operation *> found;
  auto isMasking = [&](Operation *user) { return found.contains(user); };
  for (Operation *op : llvm::reverse(operators))
    if (reached.contains(op) &&
        (getRole(op) == PrecisionRole::Exponential ||
         (passesRange(op) && llvm::any_of(op->getUsers(), isMasking))))
      found.insert(op);
  return found;
}

} // namespace weft::transforms
