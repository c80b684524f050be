#include "weft/Dialect/Element/Notes.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace weft::note {

std::string makeKey(StringRef text) {
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true);
}

static void append(Operation *op, StringRef note, ArrayRef<Attribute> items) {
  SetVector<Attribute> all;
  if (auto known = op->getAttrOfType<ArrayAttr>(note))
    all.insert_range(known);
  all.insert_range(items);
  op->setAttr(note, ArrayAttr::get(op->getContext(), all.getArrayRef()));
}

void addFusion(Operation *op, StringRef key, bool taken) {
  append(op, kFusions,
         StringAttr::get(op->getContext(), (taken ? "+" : "-") + key));
}

void moveFusions(Operation *from, Operation *to) {
  if (auto fusions = dyn_cast_or_null<ArrayAttr>(from->removeAttr(kFusions)))
    append(to, kFusions, fusions.getValue());
}

void addRefusal(Operation *op, const Twine &reason) {
  append(op, kRefusals, StringAttr::get(op->getContext(), reason));
}

SmallVector<StringRef> getRefusals(Operation *op) {
  SmallVector<StringRef> reasons;
  if (auto known = op->getAttrOfType<ArrayAttr>(kRefusals))
    llvm::append_range(reasons, known.getAsValueRange<StringAttr>());
  return reasons;
}

} // namespace weft::note
