#include "Control.h"

#include "weft/Dialect/Weft/Control.h"
#include "weft/Format/Container.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace weft::reference {

static Results evaluate(WhileOp op, ArrayRef<Tensor> operands, Caller call) {
  SmallVector<Tensor> values(operands);
  uint64_t most = op.getMaxSteps().value_or(format::kMaxLoopSteps);
  for (uint64_t step = 0; step < most && values[0].getInteger(0); ++step) {
    Results next = call(op.getCallee(), values);
    if (failed(next))
      return failure();
    std::copy_n(next->begin(), op.getNumResults(), values.begin());
  }
  if (!op.getMaxSteps() && values[0].getInteger(0))
    return emitError(op.getLoc())
           << "a loop has not ended after " << most
           << " steps: give it max_steps if it needs more";
  return values;
}

static Results evaluate(IfOp op, ArrayRef<Tensor> operands, Caller call) {
  return call(operands[0].getInteger(0) ? op.getIfTrue() : op.getIfFalse(),
              operands);
}

static Results evaluate(AppendOp op, ArrayRef<Tensor> operands, Caller) {
  const Tensor &storage = operands[0], &rows = operands[1];
  int64_t length = operands[2].getInteger(0);
  if (length < 0 || length + rows.getShape()[0] > op.getCapacity())
    return emitError(op.getLoc(), op.describeFault());
  FailureOr<Tensor> out = Tensor::allocate(storage.getType(), op.getLoc());
  if (failed(out))
    return failure();
  for (int64_t i = 0; i < storage.size(); ++i)
    out->copyElement(i, storage, i);
  int64_t start = length * (storage.size() / op.getCapacity());
  for (int64_t i = 0; i < rows.size(); ++i)
    out->copyElement(start + i, rows, i);
  return SmallVector<Tensor>{*out};
}

Results evaluateUnfused(Operation *op, ArrayRef<Tensor> operands, Caller call) {
  return llvm::TypeSwitch<Operation *, Results>(op)
      .Case<WhileOp, IfOp, AppendOp>(
          [&](auto each) { return evaluate(each, operands, call); });
}

} // namespace weft::reference
