#include "Catalog.h"
#include "weft/Analysis/Access.h"
#include "weft/Analysis/Histogram.h"
#include "weft/Dialect/Element/Notes.h"
#include "weft/Dialect/Program/Bindings.h"

#include "mlir/IR/AsmState.h"

#include <numeric>

using namespace mlir;

namespace weft {

/// Stages that seem this much slower than separate dispatches are not worth the
/// tuner's time.
constexpr double kHopeless = 1.3;

/// A hash of the kernel's text, which holds its shapes but no weights or names.
static std::string makeKey(KernelOp kernel) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (Value input : kernel.getInputs())
    os << input.getType() << isConstantTensor(input);
  AsmState names(kernel, OpPrintingFlags().useLocalScope().assumeVerified());
  for (Operation &op : *kernel.getBody())
    op.print(os, names);
  // How floats round and treat NaN has no bearing on a schedule. Tuning files
  // hold keys, so the text is spelled as their format has it.
  std::string rounded = (" {" + note::kRounded + "}").str();
  for (auto [from, to] : {std::pair<StringRef, StringRef>(rounded, ""),
                          {"weft.reduction", "weft.fold"},
                          {"arith.maximumf", "arith.maxnumf"},
                          {"arith.minimumf", "arith.minnumf"}})
    text = llvm::join(llvm::split(text, from), to);
  return note::makeKey(text);
}

/// The schedule of a kernel whose skeleton leaves nothing to choose, or null.
static Attribute findOnlySchedule(KernelOp kernel, const Target &target) {
  int64_t threads = std::min<int64_t>(target.maxThreads, 256);
  if (isa_and_nonnull<ChoiceAttr>(kernel.getKindAttr()))
    return GreedyChoiceAttr::get(kernel.getContext(), threads);
  if (!isa_and_nonnull<HistogramAttr>(kernel.getKindAttr()) ||
      getTypicalShape(kernel.getRoot()).back() * 4 > target.maxSharedBytes)
    return {};
  int64_t run =
      std::gcd(Histogram(kernel).reduction.getBox().back().getAlignment(),
               target.machine.quirks.compilesAtomicsSlowly ? 4 : 16);
  return SharedBinsAttr::get(kernel.getContext(), threads, run);
}

void Catalog::rank(Listing &listing, ArrayRef<KernelOp> kernels) const {
  std::vector<std::pair<double, size_t>> order;
  for (auto [number, candidate] : llvm::enumerate(listing.candidates))
    order.emplace_back(candidate.cost.estimate(target), number);
  llvm::sort(order);
  Candidates ranked;
  for (size_t number : llvm::make_second_range(order))
    ranked.push_back(listing.candidates[number]);
  listing.candidates = std::move(ranked);
  if (!order.empty())
    listing.cycles = estimateDispatch(kernels, order[0].first, target);
}

const Listing &Catalog::list(KernelOp kernel) {
  const Listing *&known = ofKernel[kernel];
  if (known)
    return *known;
  std::string key = makeKey(kernel);
  Listing &listing = listings[key];
  known = &listing;
  if (!listing.key.empty())
    return listing;

  listing.key = key;
  Candidates &candidates = listing.candidates;
  Domain whole(kernel);
  if (Attribute only = findOnlySchedule(kernel, target))
    candidates = {{only, Cost()}};
  if (candidates.empty())
    candidates = listAttentionTiles(kernel, target);
  if (candidates.empty())
    candidates = listMatrixTiles(whole, target);
  if (candidates.empty())
    candidates = listThreadTiles(Workload(kernel), whole, target);
  rank(listing, kernel);
  return listing;
}

const Listing &Catalog::list(ArrayRef<KernelOp> stages) {
  if (stages.size() == 1)
    return list(stages[0]);
  Interface interface(stages);
  std::string text;
  llvm::raw_string_ostream os(text);
  SmallVector<Value> tensors = interface.inputs;
  double apart = 0;
  for (KernelOp stage : stages) {
    apart += list(stage).cycles;
    os << list(stage).key;
    for (Value input : stage.getInputs())
      os << ',' << llvm::find(tensors, input) - tensors.begin();
    for (Value result : stage.getResults()) {
      os << llvm::is_contained(interface.results, result);
      tensors.push_back(result);
    }
  }
  std::string key = note::makeKey(text);
  Listing &listing = listings[key];
  if (!listing.key.empty())
    return listing;

  listing.key = key;
  BindingLayout layout(interface.inputs, interface.results.size());
  // Packing may pad the weights.
  if (layout.count > target.maxStorageBuffers ||
      layout.constantBytes > target.maxBindingBytes / 4)
    return listing;
  SmallVector<const Workload *> work;
  for (KernelOp stage : stages)
    work.push_back(&workloads.try_emplace(stage, stage).first->second);
  listing.candidates = listStages(work, apart, target);
  rank(listing, stages);
  if (listing.cycles > apart * kHopeless)
    listing = {key, {}};
  return listing;
}

} // namespace weft
