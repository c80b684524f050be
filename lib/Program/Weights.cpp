#include "Weights.h"
#include "weft/Format/Container.h"
#include "weft/Support/Constants.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace weft {

uint64_t Weights::place(DispatchOp dispatch, const BindingLayout &layout) {
  std::vector<Hash> key;
  for (Value input : dispatch.getInputs())
    if (ElementsAttr value; matchPattern(input, m_Constant(&value)))
      key.push_back(getHash(value));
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

Weights::Hash Weights::getHash(ElementsAttr value) {
  auto [known, isNew] = hashes.try_emplace(value);
  if (isNew) {
    std::vector<char> expanded;
    llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(
        llvm::toStringRef(getBytes(value, expanded))));
    known->second = {hash.low64, hash.high64};
  }
  return known->second;
}

void Weights::append(ArrayRef<char> bytes) {
  pieces.push_back(bytes);
  size += bytes.size();
}

} // namespace weft
