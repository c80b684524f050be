#include "Weights.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Format/Container.h"
#include "weft/Support/Constants.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace weft {

static ElementsAttr getElements(Value tensor) {
  ElementsAttr value;
  matchPattern(tensor, m_Constant(&value));
  return value;
}

uint64_t Weights::placePool(DispatchOp dispatch, const BindingLayout &layout) {
  SmallVector<Member> members;
  for (auto [input, slot] :
       llvm::zip_equal(dispatch.getInputs(), layout.operands))
    if (slot.binding == layout.pool)
      members.push_back({getElements(input), slot.byteOffset});
  return place(members, layout.constantBytes);
}

uint64_t Weights::place(Value constant) { return place(getElements(constant)); }

uint64_t Weights::place(ElementsAttr constant) {
  return place(Member{constant, 0},
               getBufferBytes(constant.getType()).getConstant());
}

uint64_t Weights::place(ArrayRef<Member> members, int64_t bytes) {
  std::vector<Hash> key;
  for (Member member : members)
    key.push_back(getHash(member.value));
  uint64_t start = llvm::alignTo(size, format::kBindingAlignment);
  if (auto [known, isNew] = starts.try_emplace(key, start); !isNew)
    return known->second;

  for (auto [value, offset] : members) {
    padTo(start + offset);
    append(getBytes(value, storage.emplace_back()));
    // A binding keeps the whole pool on the device, which a small constant is
    // not worth.
    if (std::ssize(pieces.back()) > kSmallConstantBytes)
      starts.try_emplace({getHash(value)}, start + offset);
  }
  padTo(start + bytes);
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
