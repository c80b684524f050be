#include "Uses.h"

using namespace mlir;

namespace weft::transforms {

/// A product of up to so many terms transforms coordinates. A deeper one is a
/// layer of the network, which is no more exact than the layers before it.
constexpr int64_t kMaxCoordinates = 16;

static bool isFloat(Value tensor) {
  return isa<FloatType>(getTensorType(tensor).getElementType());
}

/// The operands that `op` takes as positions or angles.
static OperandRange getCoordinateOperands(Operation *op) {
  OperandRange all = op->getOperands();
  if (isa<GridSampleOp, RemapOp, RoiAlignOp, WarpOp>(op))
    return all.slice(1, 1);
  if (auto function = dyn_cast<MathOp>(op))
    return all.take_front(function.getFunction() <= MathFunction::Tan);
  if (auto cast = dyn_cast<CastOp>(op))
    return all.take_front(cast.getTo().isInteger() &&
                          cast.getTo().getIntOrFloatBitWidth() > 16);
  return all.take_front(isa<CeilOp, FloorOp, RemainderOp>(op));
}

DenseSet<Operation *> findCoordinateOps(ArrayRef<Operation *> operators) {
  DenseSet<Operation *> found;
  auto add = [&](OperandRange coordinates) {
    for (Value operand : coordinates)
      if (isFloat(operand) && operand.getDefiningOp())
        found.insert(operand.getDefiningOp());
  };
  for (Operation *op : llvm::reverse(operators)) {
    bool isLayer = isContraction(op) && countTerms(op) > kMaxCoordinates;
    add(found.contains(op) && !isLayer ? op->getOperands()
                                       : getCoordinateOperands(op));
  }
  return found;
}

/// Whether a huge operand can leave the result of `op` huge.
static bool passesRange(Operation *op) {
  return !isContraction(op) &&
         !isa<ErfOp, ExpOp, HardSigmoidOp, SigmoidOp, SoftmaxOp, TanhOp>(op);
}

static bool addsLargeConstant(Operation *op, Ranges &ranges) {
  // Beyond this, f16 rounds an exponent by over a hundredth.
  constexpr double kLargestTerm = 32;
  return isa<AddOp, SubOp>(op) &&
         llvm::any_of(op->getOperands(), [&](Value term) {
           return !ranges.dependsOnInputs(term) &&
                  ranges.get(term).magnitude() > kLargestTerm;
         });
}

DenseSet<Operation *> findMaskingOps(ArrayRef<Operation *> operators,
                                     Ranges &ranges) {
  DenseSet<Operation *> reached;
  for (Operation *op : operators)
    if (addsLargeConstant(op, ranges) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          Operation *producer = operand.getDefiningOp();
          return isFloat(operand) &&
                 (!producer ||
                  (reached.contains(producer) && passesRange(producer)));
        }))
      reached.insert(op);

  DenseSet<Operation *> found;
  auto isMasking = [&](Operation *user) { return found.contains(user); };
  for (Operation *op : llvm::reverse(operators))
    if (reached.contains(op) &&
        (isa<ExpOp, SoftmaxOp>(op) ||
         (passesRange(op) && llvm::any_of(op->getUsers(), isMasking))))
      found.insert(op);
  return found;
}

} // namespace weft::transforms
