#include "Schedule/SharedPackings.h"
#include "weft/Fusion/Notes.h"
#include "weft/Support/Constants.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/InterleavedRange.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace weft::codegen {
namespace {

/// Names the packings of one kernel's weights, by their bytes and their shape.
class PackingNames {
public:
  explicit PackingNames(KernelOp kernel)
      : contraction(Contraction::match(kernel)) {
    ReadOp read = contraction ? contraction->getWeights() : ReadOp();
    if (!read)
      return;
    unsigned operand = cast<BlockArgument>(read.getTensor()).getArgNumber();
    std::vector<char> storage;
    if (ElementsAttr value;
        matchPattern(kernel.getOperand(operand), m_Constant(&value)))
      hash = std::to_string(
          llvm::xxh3_64bits(llvm::toStringRef(getBytes(value, storage))));
  }

  /// Empty if nothing is packed.
  std::string operator()(Attribute schedule) const {
    if (hash.empty() || !contraction ||
        !isa<ThreadTilesAttr, MatrixTilesAttr>(schedule))
      return {};
    return hash +
           llvm::interleaved_array(getPackedShape(*contraction, schedule))
               .str();
  }

private:
  std::optional<Contraction> contraction;
  std::string hash;
};

} // namespace

SharedPackings::SharedPackings(func::FuncOp function)
    : function(function),
      earlier(function->getAttrOfType<DictionaryAttr>(note::kPackings)) {}

std::vector<Candidate>
SharedPackings::narrow(KernelOp kernel, ArrayRef<Candidate> candidates) const {
  if (!earlier || earlier.empty())
    return candidates;
  PackingNames name(kernel);
  std::vector<Candidate> sharing;
  for (const Candidate &candidate : candidates)
    if (earlier.contains(name(candidate.schedule)))
      sharing.push_back(candidate);
  return sharing.empty() ? candidates.vec() : sharing;
}

void SharedPackings::record() {
  if (!earlier)
    return;
  NamedAttrList all(earlier);
  for (KernelOp kernel : function.getOps<KernelOp>())
    if (std::string name = PackingNames(kernel)(kernel.getScheduleAttr());
        !name.empty())
      all.set(name, UnitAttr::get(function.getContext()));
  function->setAttr(note::kPackings, all.getDictionary(function.getContext()));
}

} // namespace weft::codegen
