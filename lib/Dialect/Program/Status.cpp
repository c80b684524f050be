#include "weft/Dialect/Program/Status.h"
#include "weft/Dialect/Weft/Control.h"

using namespace mlir;

namespace weft::status {

int64_t addFault(func::FuncOp function, Location loc, StringRef message) {
  function = getProgram(function);
  SmallVector<Attribute> faults;
  if (auto earlier = function->getAttrOfType<ArrayAttr>(kFaults))
    faults.assign(earlier.begin(), earlier.end());
  std::string place;
  if (auto node = loc->findInstanceOf<NameLoc>();
      node && !node.getName().empty())
    place = "node '" + node.getName().str() + "': ";
  Builder builder(function);
  faults.push_back(builder.getStringAttr(place + message));
  function->setAttr(kFaults, builder.getArrayAttr(faults));
  return std::ssize(faults) - 1;
}

void addResult(func::FuncOp function, Value tensor) {
  Builder builder(function);
  Operation *terminator = function.front().getTerminator();
  unsigned number = terminator->getNumOperands();
  terminator->insertOperands(number, tensor);
  (void)function.insertResult(number, tensor.getType(),
                              builder.getDictionaryAttr(NamedAttribute(
                                  kResult, builder.getUnitAttr())));
}

bool isResult(Value tensor) {
  return llvm::any_of(tensor.getUses(), [](OpOperand &use) {
    auto terminator = dyn_cast<func::ReturnOp>(use.getOwner());
    return terminator && terminator.getParentOp().getResultAttr(
                             use.getOperandNumber(), kResult);
  });
}

} // namespace weft::status
