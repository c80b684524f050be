#include "Candidates.h"
#include "MatrixCost.h"
#include "weft/Schedule/Lanes.h"
#include "weft/Support/Constants.h"

using namespace mlir;

namespace weft {
namespace {

// Search limits.

/// What the count of registers may miss, before a kernel would spill.
constexpr int64_t kRegisterMargin = 23;
constexpr double kMaxFetchInstructions = 1600;
/// The multiplications in all the code, for each that one step may have.
constexpr int64_t kMaxUnrolled = 6;
/// Below this on any side, most of each fragment would be padding.
constexpr int64_t kLeastExtent = 8;
/// The fragments of sums that a subgroup may hold.
constexpr int64_t kMaxSums = 18;
/// No deeper pipeline makes up for being this much slower than the best.
constexpr double kHopeless = 1.25;

class MatrixCandidates {
public:
  MatrixCandidates(const Domain &domain, const Contraction &contraction,
                   const Target &target, const MatrixShape &shape)
      : context(domain.kernel.getContext()), contraction(contraction),
        target(target), machine(target.machine), legality(domain, target),
        costs(domain, contraction, target, legality.knowsLanes()),
        fragment{shape.m, shape.n, shape.k},
        extents{contraction.m.size.getTypical(),
                contraction.n.size.getTypical(),
                contraction.k.size.getTypical()},
        isStage(domain.isStage), storesResults(domain.storedResults.any()) {
    if (legality.knowsLanes())
      lanes.emplace(shape, target);
  }

  Candidates list() {
    addSubgroupCounts();
    if (!contraction.slides.empty())
      for (int64_t width : listStrips()) {
        strip = width;
        extents[0] = getTypical(RowGrid(contraction, strip).rows).front();
        extents[2] = contraction.countChannels().getConstant();
        addSubgroupCounts();
      }
    return std::move(candidates);
  }

private:
  using Three = std::array<int64_t, 3>;

  /// Even cuts of a row that fit one, two or four fragments, with a halo.
  Sizes listStrips() const {
    int64_t width = getTypical(contraction.m.extents).back();
    Sizes strips;
    for (int64_t most : {14, 30, 62})
      if (int64_t even = ceilDiv(width, ceilDiv(width, most));
          !llvm::is_contained(strips, even) && (!isStage || most == 62))
        strips.push_back(even);
    return strips;
  }

  void addSubgroupCounts() {
    for (int64_t m : {1, 2, 4, 8, 16})
      for (int64_t n : {1, 2, 4, 8})
        for (int64_t k : {1, 2, 4, 8, 16})
          if (int64_t count = m * n * k, threads = count * target.subgroupSize;
              (n < 8 || legality.knowsLanes()) &&
              legality.allowsThreads(threads) && count >= 2 && count <= 16 &&
              (!isStage || llvm::is_contained(kStageThreads, threads)))
            addFragmentCounts({m, n, k});
    if (candidates.empty() && !isStage)
      addFragmentCounts({1, 1, 1});
  }

  void addFragmentCounts(Three subgroups) {
    // Weights by lane pay best when many rows share them.
    bool isTall = legality.knowsLanes() && !isStage;
    for (int64_t m : llvm::seq<int64_t>(1, isTall ? 10 : 5))
      for (int64_t n : {1, 2, 3, 4})
        for (int64_t k : {1, 2, 3, 4, 6, 8})
          if (m * n * k <= machine.unrollLimit * (isTall ? 9 : 8) / 8 &&
              m * n <= kMaxSums && !overshoots(subgroups, {m, n, k}) &&
              !isHopeless(subgroups[0] * m, subgroups[1] * n))
            addPaths(subgroups, {m, n, k});
  }

  /// Lane layouts open so many paths that only promising tiles are followed.
  /// Other sizes, and stages, may want what the typical whole does not.
  bool prunes() const {
    return lanes && !isStage && contraction.m.size.isConstant() &&
           contraction.batch.size.isConstant();
  }
  bool isHopeless(int64_t fragmentRows, int64_t fragmentColumns) const {
    return prunes() && costs.findFloor(fragmentRows * fragment[0],
                                       fragmentColumns * fragment[1],
                                       extents[0], strip != 0) > leastCycles;
  }

  /// The ways that operands and sums can take.
  struct Path {
    bool direct = false, inRegisters = false, directLhs = false;
  };

  SmallVector<Path> listPaths(Three subgroups, Three fragments) const {
    bool inRegisters =
        legality.allowsEpilogueInRegisters(subgroups[2] > 1, strip != 0);
    SmallVector<Path> paths;
    if (!lanes) {
      for (bool direct : {false, true})
        if (!direct || legality.allowsDirectWeights(fragment[1])) {
          paths.push_back({direct});
          if (inRegisters)
            paths.push_back({direct, inRegisters});
        }
      return paths;
    }
    int64_t group =
        inRegisters ? lanes->sums.findGroup(LaneLayout::kColumns, fragments[1],
                                            getByteWidth(contraction.element))
                    : 1;
    bool direct = legality.allowsDirectWeights(group * fragment[1]);
    paths.push_back({direct, inRegisters});
    if (direct && !strip && contraction.lhsAlongDepth)
      paths.push_back({direct, inRegisters, /*directLhs=*/true});
    // Shared memory makes longer runs of a lane's results.
    if (inRegisters && storesResults)
      paths.push_back({legality.allowsDirectWeights(fragment[1])});
    return paths;
  }

  void addPaths(Three subgroups, Three fragments) {
    auto shape = DenseI64ArrayAttr::get(context, fragment),
         ofSubgroup = DenseI64ArrayAttr::get(context, fragments),
         ofGroup = DenseI64ArrayAttr::get(context, subgroups);
    Sizes tapCounts = {1};
    if (strip)
      for (const Slide &slide : llvm::reverse(contraction.slides))
        tapCounts.push_back(tapCounts.back() * slide.taps);
    for (Path path : listPaths(subgroups, fragments))
      for (int64_t taps : tapCounts)
        for (int64_t pipelineDepth : {1, 2, 3, 4})
          if (!add(MatrixTilesAttr::get(context, shape, ofSubgroup, ofGroup,
                                        path.direct, path.inRegisters,
                                        pipelineDepth, strip, taps,
                                        path.directLhs)))
            break;
  }

  /// Whether a smaller tile would cover an axis in one piece too.
  bool overshoots(Three subgroups, Three fragments) const {
    return llvm::any_of(llvm::seq(3), [&](int axis) {
      int64_t needed = ceilDiv(extents[axis], fragment[axis]);
      // A stage has its threads whether it needs them or not.
      return subgroups[axis] * (fragments[axis] - 1) >= needed ||
             (subgroups[axis] / 2 * fragments[axis] >= needed &&
              (!isStage || axis > 0));
    });
  }

  /// False if it does not fit, or would be no better for fetching further
  /// ahead.
  bool add(MatrixTilesAttr schedule) {
    ArrayRef<int64_t> fragments = schedule.getFragments();
    MatrixTiling tiling(contraction, schedule, target);
    int64_t registers = costs.countRegisters(tiling, schedule);
    double fetchCode = costs.countFetchCode(tiling, schedule);
    if (tiling.sharedVectors * 16 > target.maxSharedBytes ||
        (fetchCode > kMaxFetchInstructions &&
         (product(fragments) > 1 || strip)) ||
        registers * tiling.threads > machine.registersPerUnit ||
        registers > machine.registersPerThread - kRegisterMargin)
      return false;
    int64_t steps = tiling.steps.getTypical();
    int64_t turns = (steps - tiling.pipelineDepth) / tiling.period;
    int64_t unrolled = steps - std::max<int64_t>(turns - 1, 0) * tiling.period;
    int64_t copies = unrolled * schedule.getTaps();
    bool isPlain = tiling.pipelineDepth == 1 && !strip;
    if (isPlain ||
        copies * product(fragments) <= kMaxUnrolled * machine.unrollLimit) {
      Cost cost = costs.estimate(tiling, schedule, registers, unrolled);
      // Each copy of a step then costs, and gains nothing.
      if (!isPlain && machine.quirks.hidesNoLatency) {
        cost.work *= real(copies);
        cost.wait *= real(copies);
      }
      candidates.push_back({schedule, cost});
      if (lanes && !machine.quirks.hidesNoLatency) {
        double cycles = cost.estimate(target);
        leastCycles = std::min(leastCycles, cycles);
        if (prunes() &&
            cycles > kHopeless * (leastCycles + machine.getDispatchCycles()))
          return false;
      }
    }
    return tiling.steps.isConstant() && tiling.pipelineDepth < steps;
  }

  MLIRContext *context;
  const Contraction &contraction;
  const Target &target;
  const MachineModel &machine;
  Legality legality;
  MatrixCost costs;
  std::optional<LaneLayouts> lanes;
  Three fragment, extents;
  int64_t strip = 0;
  double leastCycles = INFINITY;
  bool isStage, storesResults;
  Candidates candidates;
};

} // namespace

Candidates listMatrixTiles(const Domain &domain, const Target &target) {
  std::optional<Contraction> contraction = Contraction::of(domain);
  const MatrixShape *shape =
      contraction ? contraction->findMatrixShape(target) : nullptr;
  if (!shape || std::min({contraction->m.size.getTypical(),
                          contraction->n.size.getTypical(),
                          contraction->k.size.getTypical()}) < kLeastExtent)
    return {};
  return MatrixCandidates(domain, *contraction, target, *shape).list();
}

} // namespace weft
