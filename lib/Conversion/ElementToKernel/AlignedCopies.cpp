#include "AlignedCopies.h"
#include "weft/Analysis/Contraction.h"
#include "weft/Dialect/Element/Schedules.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Dialect/Weft/Counts.h"
#include "weft/Dialect/Weft/Dims.h"
#include "weft/Support/Numbers.h"

#include <map>
#include <numeric>

using namespace mlir;

namespace weft {

/// Four bytes make a word, and four words a vector.
constexpr int64_t kRun = 4, kMaxMultiple = 16;
/// Nearly all frames have so many rows, and whole vectors of bytes in each.
constexpr int64_t kFrameRows = 4, kFrameRun = 16;

using Multiples = std::map<Dim, int64_t>;

static Extent assume(const Multiples &multiples, const Dim &dim) {
  auto found = multiples.find(dim);
  if (found == multiples.end())
    return Extent(dim);
  int64_t multiple = found->second;
  return Extent(dim).floorDiv(multiple).max(ceilDiv(dim.min, multiple)) *
         multiple;
}

/// Adds the least that makes `extent` a multiple of `run`, if anything does.
static void align(const Extent &extent, int64_t run, Multiples &multiples) {
  if (extent.isMultipleOf(run))
    return;
  SmallVector<Dim> dims;
  extent.collectDims(dims);
  for (int64_t multiple = 2; multiple <= kMaxMultiple; multiple *= 2) {
    Multiples more = multiples;
    for (const Dim &dim : dims) {
      int64_t &known = more.try_emplace(dim, dim.multiple).first->second;
      known = std::lcm(known, multiple);
      if (ceilDiv(dim.min, known) * known > dim.max)
        return;
    }
    if (extent.substitute([&](const Dim &dim) { return assume(more, dim); })
            .isMultipleOf(run)) {
      multiples = more;
      return;
    }
  }
}

/// What makes the innermost rows that vary a whole number of runs. A frame of
/// bytes may also be taken to end with its tiles, which spares most selections
/// at its borders.
static Multiples alignRows(KernelOp kernel, bool alignsFrames) {
  Multiples multiples;
  for (Type type :
       llvm::concat<Type>(kernel.getOperandTypes(), kernel.getResultTypes())) {
    if (cast<ShapedType>(type).hasStaticShape())
      continue;
    Shape shape = shapeOf(type);
    Extent row = 1;
    while (!shape.empty() && row.isConstant())
      row *= shape.pop_back_val();
    if (product(shape) == 1)
      continue;
    bool isFrame =
        alignsFrames && cast<ShapedType>(type).getElementTypeBitWidth() == 8;
    align(row, isFrame ? kFrameRun : kRun, multiples);
    if (isFrame)
      align(shape.back(), kFrameRows, multiples);
  }
  return multiples;
}

static bool hasBorders(KernelOp kernel) {
  return kernel
      .walk([](ReadOp read) {
        return read.getOutside() == Outside::Never ? WalkResult::advance()
                                                   : WalkResult::interrupt();
      })
      .wasInterrupted();
}

static bool hasFreeSchedule(KernelOp kernel) {
  if (!isa_and_present<ThreadTilesAttr>(kernel.getScheduleAttr()))
    return false;
  std::optional<Contraction> contraction = Contraction::of(kernel);
  return !contraction || !contraction->getWeights();
}

AlignedCopies::AlignedCopies(func::FuncOp function) {
  // A launcher knows one grid for each dispatch.
  if (isBody(function))
    return;
  SmallVector<Count> counts = findCounts(function);
  auto kernels = llvm::to_vector(function.getOps<KernelOp>());
  // Those of frames come first.
  std::map<std::pair<bool, Multiples>, SmallVector<size_t>> groups;
  for (auto [number, kernel] : llvm::enumerate(kernels)) {
    Multiples ofWords = alignRows(kernel, /*alignsFrames=*/false);
    Multiples ofFrames =
        alignRows(kernel, hasFreeSchedule(kernel) && hasBorders(kernel));
    if (ofFrames.empty() || !findCountsUsed(kernel, counts).empty())
      continue;
    if (ofFrames != ofWords)
      groups[{false, ofFrames}].push_back(number);
    if (!ofWords.empty())
      groups[{true, ofWords}].push_back(number);
  }

  for (const auto &[key, numbers] : groups) {
    const Multiples &multiples = key.second;
    func::FuncOp copy = *functions.emplace_back(function.clone());
    SymbolTable(function->getParentOp()).insert(copy);
    replaceDims(copy, [&](const Dim &dim) { return assume(multiples, dim); });
    Extent misalignment = 0;
    for (const auto &[dim, multiple] : multiples)
      misalignment += Extent(dim) - Extent(dim).floorDiv(multiple) * multiple;
    auto copies = llvm::to_vector(copy.getOps<KernelOp>());
    for (size_t number : numbers) {
      if (hasFreeSchedule(kernels[number]))
        copies[number].removeScheduleAttr();
      ofKernel[kernels[number]].push_back({copies[number], misalignment});
    }
  }
}

} // namespace weft
