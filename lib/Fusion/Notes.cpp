#include "weft/Fusion/Notes.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace weft::note {

std::string makeKey(StringRef text) {
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true);
}

static void append(Operation *op, ArrayRef<Attribute> fusions) {
  SetVector<Attribute> all;
  if (auto known = op->getAttrOfType<ArrayAttr>(kFusions))
    all.insert_range(known);
  all.insert_range(fusions);
  op->setAttr(kFusions, ArrayAttr::get(op->getContext(), all.getArrayRef()));
}

void addFusion(Operation *op, StringRef key, bool taken) {
  append(op, StringAttr::get(op->getContext(), (taken ? "+" : "-") + key));
}

void moveFusions(Operation *from, Operation *to) {
  if (auto fusions = dyn_cast_or_null<ArrayAttr>(from->removeAttr(kFusions)))
    append(to, fusions.getValue());
}

} // namespace weft::note
