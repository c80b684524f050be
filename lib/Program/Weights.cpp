#include "Weights.h"
#include "weft/Format/Container.h"
#include "weft/Fusion/Access.h"
#include "weft/Support/Constants.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace weft {

uint64_t Weights::place(DispatchOp dispatch, const BindingLayout &layout) {
  std::vector<Operation *> key;
  for (Value input : dispatch.getInputs())
    if (isConstantTensor(input))
      key.push_back(input.getDefiningOp());
  uint64_t start = llvm::alignTo(size, format::kBindingAlignment);
  if (auto [known, isNew] = starts.try_emplace(key, start); !isNew)
    return known->second;

  for (auto [input, slot] :
       llvm::zip_equal(dispatch.getInputs(), layout.operands))
    if (ElementsAttr value; matchPattern(input, m_Constant(&value))) {
      padTo(start + slot.byteOffset);
      append(getBytes(value, storage.emplace_back()));
    }
  padTo(start + layout.constantBytes);
  return start;
}

void Weights::append(ArrayRef<char> bytes) {
  pieces.push_back(bytes);
  size += bytes.size();
}

} // namespace weft
