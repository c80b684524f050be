#include "SharedPackings.h"
#include "weft/Dialect/Element/Notes.h"
#include "weft/Schedule/Packing.h"
#include "weft/Support/Constants.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/InterleavedRange.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace weft {
namespace {

/// Names the packings of one kernel's weights, by their bytes, shape and order.
class PackingNames {
public:
  PackingNames(KernelOp kernel, const Target &target)
      : contraction(Contraction::of(kernel)), target(target) {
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
    Sizes packing = Packing(*contraction, schedule, target).describe();
    return hash + llvm::interleaved_array(packing).str();
  }

private:
  std::optional<Contraction> contraction;
  const Target &target;
  std::string hash;
};

} // namespace

SharedPackings::SharedPackings(func::FuncOp function, const Target &target)
    : function(function), target(target),
      earlier(function->getAttrOfType<DictionaryAttr>(note::kPackings)) {}

static Attribute getStageSchedule(Attribute schedule, size_t stage) {
  auto staged = dyn_cast<StagesAttr>(schedule);
  return staged ? staged.getStages()[stage] : schedule;
}

Candidates SharedPackings::narrow(ArrayRef<KernelOp> stages,
                                  const Candidates &candidates) const {
  if (!earlier || earlier.empty())
    return {};
  Candidates left = candidates;
  for (size_t stage = stages.size(); stage-- > 0;) {
    PackingNames name(stages[stage], target);
    auto differs = [&](const Candidate &candidate) {
      return !earlier.contains(
          name(getStageSchedule(candidate.schedule, stage)));
    };
    if (!llvm::all_of(left, differs))
      llvm::erase_if(left, differs);
  }
  return left;
}

void SharedPackings::record(ArrayRef<KernelOp> stages, Attribute schedule) {
  if (earlier)
    for (auto [number, stage] : llvm::enumerate(stages))
      added.insert(
          PackingNames(stage, target)(getStageSchedule(schedule, number)));
}

void SharedPackings::finish() {
  if (!earlier)
    return;
  NamedAttrList all(earlier);
  for (StringRef name : added.keys())
    if (!name.empty())
      all.set(name, UnitAttr::get(function.getContext()));
  function->setAttr(note::kPackings, all.getDictionary(function.getContext()));
}

} // namespace weft
