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

using Multiples = std::map<Dim, int64_t>;

static Extent assume(const Multiples &multiples, const Dim &dim) {
  auto found = multiples.find(dim);
  if (found == multiples.end())
    return Extent(dim);
  int64_t multiple = found->second;
  return Extent(dim).floorDiv(multiple).max(ceilDiv(dim.min, multiple)) *
         multiple;
}

/// Adds what makes the innermost rows that vary a whole number of runs.
static void alignRows(Type tensor, Multiples &multiples) {
  Shape shape = shapeOf(tensor);
  Extent row = 1;
  while (!shape.empty() && row.isConstant())
    row *= shape.pop_back_val();
  if (product(shape) == 1 || row.isMultipleOf(kRun))
    return;
  SmallVector<Dim> dims;
  row.collectDims(dims);
  for (int64_t multiple = 2; multiple <= kMaxMultiple; multiple *= 2) {
    Multiples more = multiples;
    for (const Dim &dim : dims) {
      int64_t &known = more.try_emplace(dim, dim.multiple).first->second;
      known = std::lcm(known, multiple);
      if (ceilDiv(dim.min, known) * known > dim.max)
        return;
    }
    if (row.substitute([&](const Dim &dim) { return assume(more, dim); })
            .isMultipleOf(kRun)) {
      multiples = more;
      return;
    }
  }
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
  std::map<Multiples, SmallVector<size_t>> groups;
  for (auto [number, kernel] : llvm::enumerate(kernels)) {
    Multiples multiples;
    for (Type type :
         llvm::concat<Type>(kernel.getOperandTypes(), kernel.getResultTypes()))
      if (!cast<ShapedType>(type).hasStaticShape())
        alignRows(type, multiples);
    if (!multiples.empty() && findCountsUsed(kernel, counts).empty())
      groups[multiples].push_back(number);
  }

  for (const auto &[multiples, numbers] : groups) {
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
      ofKernel[kernels[number]] = {copies[number], misalignment};
    }
  }
}

} // namespace weft
