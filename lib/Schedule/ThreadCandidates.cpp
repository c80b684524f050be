#include "Candidates.h"
#include "weft/Analysis/Access.h"

using namespace mlir;

namespace weft {
namespace {

// Search limits, which bound a kernel's registers and code; the last three for
// each unit of the machine's unroll limit.
constexpr int64_t kMaxReducedElements = 32;
constexpr int64_t kMaxMappedElements = 256;
constexpr int64_t kMaxUnrolledTerms = 7;
constexpr int64_t kMaxTermInstructions = 40;
/// The most products that one f16 sums. Its error grows with their root.
constexpr int64_t kMaxHalfTerms = 32, kLeastHalfTerms = 8;
/// Code that outgrows the instruction cache runs slowly and erratically.
constexpr int64_t kMaxTileInstructions = 72;

constexpr int64_t kThreads = 128, kLargestTeam = 256, kMaxSubgroups = 16;

class ThreadCandidates {
public:
  ThreadCandidates(const Workload &work, const Domain &domain,
                   const Target &target)
      : kernel(domain.kernel), work(work), domain(domain), target(target),
        legality(domain, target),
        isStencil(
            llvm::any_of(work.spans, [](int64_t span) { return span > 0; })),
        packsHalves(work.contraction && target.machine.quirks.hasPackedHalves &&
                    !work.contraction->findMatrixShape(target) &&
                    suitsPackedHalves(*work.contraction, target)) {}

  Candidates list() {
    for (int64_t inner : {1, 2, 3, 4, 6, 8, 16})
      for (int64_t middle : {1, 2, 4, 7, 8, 16})
        for (int64_t outer : {1, 2, 4, 8})
          if (std::optional<Sizes> tile = makeTile(inner, middle, outer))
            addTeams(*tile, /*flat=*/false);
    if (needsFlatRuns() && legality.allowsFlatRuns())
      for (int64_t run : {4, 8})
        addTeams({run}, /*flat=*/true);
    // A kernel by itself must have some schedule, and a stage need not.
    auto spills = [&](const Candidate &candidate) {
      return tendsToSpill(cast<ThreadTilesAttr>(candidate.schedule));
    };
    if (domain.isStage || !llvm::all_of(candidates, spills))
      llvm::erase_if(candidates, spills);
    return std::move(candidates);
  }

private:
  Extent getExtentFromLast(size_t position) const {
    ArrayRef<size_t> axes = work.axes;
    return position < axes.size()
               ? domain.extents[axes[axes.size() - 1 - position]]
               : 1;
  }

  /// The tile with these extents on the last three axes, if it is worth a look.
  std::optional<Sizes> makeTile(int64_t inner, int64_t middle,
                                int64_t outer) const {
    Extent last = getExtentFromLast(0), second = getExtentFromLast(1);
    Sizes typical = getTypical({last, second, getExtentFromLast(2)});
    int64_t elements = inner * middle * outer;
    bool mayBeRagged = (work.contraction || isStencil) && inner % 4 == 0 &&
                       inner <= typical[0] + 3;
    if ((!last.isMultipleOf(inner) && !mayBeRagged) ||
        ((inner % 3 == 0 || work.wantsWholePixels) && inner != last) ||
        middle > typical[1] || outer > typical[2] || outer > middle ||
        (middle == 7 && (!work.reductions || typical[1] % 7 != 0)))
      return std::nullopt;
    if (work.reductions
            ? elements > kMaxReducedElements * (packsHalves ? 2 : 1) ||
                  inner > 8 || middle > 8 || outer > 2
            : elements > (isStencil ? kMaxMappedElements : 64))
      return std::nullopt;
    Sizes tile(work.root.getRank(), 1);
    for (auto [axis, extent] :
         llvm::zip(llvm::reverse(work.axes), Sizes{inner, middle, outer}))
      tile[axis] = extent;
    if (domain.isStage && !work.reductions && elements > 16)
      return std::nullopt;
    if (elements > 4 &&
        work.countArithmetic(tile) + real(4 * elements) >
            real(kMaxTileInstructions * target.machine.unrollLimit))
      return std::nullopt;
    return tile;
  }

  /// Runs in row-major order make whole words where rows do not.
  bool needsFlatRuns() const {
    return !work.wantsWholePixels && !work.contraction && !isStencil &&
           !getExtentFromLast(0).isMultipleOf(4);
  }

  /// Ever larger boxes of the reduction, growing from its last axis.
  SmallVector<Sizes> listUnrolls(int64_t lanes) const {
    Sizes unroll(work.reductionExtents.size(), 1);
    SmallVector<Sizes> unrolls = {unroll};
    for (size_t axis = unroll.size(); axis-- > 0;) {
      const Extent &extent = work.reductionExtents[axis];
      for (int64_t steps : llvm::seq<int64_t>(2, 17)) {
        unroll[axis] = steps;
        int64_t terms = product(unroll) * lanes;
        if (extent.isMultipleOf(steps) &&
            (steps == extent || steps == 7 || llvm::isPowerOf2_64(steps)) &&
            terms <= kMaxUnrolledTerms * target.machine.unrollLimit &&
            real(terms) * work.termArithmetic <=
                real(kMaxTermInstructions * target.machine.unrollLimit))
          unrolls.push_back(unroll);
      }
      if (unrolls.back()[axis] != extent)
        break;
      unroll[axis] = extent.getConstant();
    }
    // Small boxes only serve to leave a team more turns to share.
    if (unrolls.size() > 4)
      unrolls.erase(unrolls.begin() + 1, unrolls.end() - 3);
    return unrolls;
  }

  /// The team with which a stage's tiles keep its threads busy, or zero if
  /// other tiles are sure to do better.
  int64_t fitTeam(const Sizes &tile, int64_t turns, int64_t threads) const {
    int64_t tiles = 1, team = 1;
    for (auto [axis, extent, size] :
         llvm::enumerate(getTypical(domain.extents), tile))
      tiles *= work.swept[axis] ? 1 : ceilDiv(extent, size);
    while (team < turns && 2 * team * tiles <= threads)
      team *= 2;
    bool tooSmall = tiles > 2 * threads && product(tile) < 8,
         tooLarge = (team > 1 || 3 * tiles < threads) && product(tile) > 8;
    bool fits =
        !target.subgroupSize || threads <= kMaxSubgroups * target.subgroupSize;
    return !fits || tooSmall || tooLarge ? 0 : team;
  }

  void addTeams(const Sizes &tile, bool flat) {
    if (!work.reductions || product(tile) <= kMaxReducedElements)
      for (const Sizes &unroll : listUnrolls(product(tile)))
        addTeams(tile, flat, unroll, /*halves=*/0);
    if (!packsHalves || tile[work.contraction->n.axes.back()] % 2 != 0)
      return;
    for (const Sizes &unroll : listUnrolls(product(tile) / 2)) {
      Extent boxes = work.reductionExtents.back().floorDiv(unroll.back());
      // Each of a pair of terms has an f16 of its own.
      if (int64_t twice = 2 * kMaxHalfTerms / product(unroll);
          twice && unroll.back() % 2 == 0 && boxes.isMultipleOf(twice))
        addTeams(tile, flat, unroll, twice);
      // The longest sums, and shorter ones for a larger team.
      int64_t lengths = 2;
      for (int64_t halves = kMaxHalfTerms / product(unroll);
           lengths && product(unroll) > 1 &&
           halves * product(unroll) >= kLeastHalfTerms;
           --halves)
        if (boxes.isMultipleOf(halves)) {
          addTeams(tile, flat, unroll, halves);
          --lengths;
        }
    }
  }

  void addTeams(const Sizes &tile, bool flat, const Sizes &unroll,
                int64_t halves) {
    MLIRContext *context = kernel.getContext();
    int64_t largest = std::min(kLargestTeam, target.maxThreads);
    auto add = [&](int64_t threads, int64_t team, int64_t columns,
                   bool interleaved) {
      addCandidate(ThreadTilesAttr::get(
          context, threads, DenseI64ArrayAttr::get(context, tile),
          product(unroll) > 1 ? DenseI64ArrayAttr::get(context, unroll)
                              : nullptr,
          team, columns, interleaved, flat, halves));
    };
    int64_t terms = product(unroll) * std::max<int64_t>(halves, 1);
    int64_t turns = std::max<int64_t>(work.countTerms() / terms, 1);
    if (domain.isStage) {
      for (int64_t threads : kStageThreads)
        if (int64_t team = fitTeam(tile, turns, threads))
          for (bool interleaved : {false, true})
            if (team > 1 || !interleaved)
              add(threads, team, 0, interleaved);
      return;
    }
    for (int64_t team = 1; team < 2 * turns && team <= largest; team *= 2) {
      // A kernel may have several reductions, and pays for leaving each loop.
      constexpr int64_t kMargin = 8;
      if (target.maxLoopTurns && 2 * team <= largest &&
          turns / team * kMargin > target.maxLoopTurns)
        continue;
      add(std::max(team, kThreads), team, 0, false);
      if (team > 1 && team <= 32)
        add(team > 8 && largest == kLargestTeam ? largest : kThreads, team, 0,
            true);
    }
    constexpr int64_t kColumns = 8;
    if (work.contraction && tile.back() > 1 &&
        ceilDiv(getTypicalShape(work.root).back(), tile.back()) > kColumns)
      add(kThreads, 1, kColumns, false);
  }

  /// The estimate of registers misses some of what such drivers keep alive:
  /// addresses for each row of a tall tile, the operands of all unrolled terms,
  /// and a team's sums in both precisions. The limits are from the scoreboard.
  bool tendsToSpill(ThreadTilesAttr schedule) const {
    constexpr int64_t kMaxRows = 4, kMaxTeamHalves = 8, kFewTerms = 32,
                      kMaxStageTerms = 128;
    constexpr double kMaxWindowInstructions = 64;
    if (!target.machine.quirks.spillsReadily || !work.reductions)
      return false;
    ArrayRef<int64_t> tile = schedule.getTile().asArrayRef();
    int64_t terms =
        product(tile) *
        (schedule.getUnroll() ? product(schedule.getUnroll().asArrayRef()) : 1);
    if ((!tile.empty() && product(tile.drop_back()) > kMaxRows) ||
        (terms > kFewTerms &&
         llvm::any_of(work.reductionReads, std::mem_fn(&Stream::isCombined))))
      return true;
    if (!work.contraction)
      return product(tile) > 1 &&
             real(terms) * std::max(work.termArithmetic, 1.0) >
                 kMaxWindowInstructions;
    if (schedule.getHalves() && schedule.getTeam() > 1 &&
        (domain.isStage ? terms > kFewTerms : product(tile) > kMaxTeamHalves))
      return true;
    return domain.isStage && terms > kMaxStageTerms;
  }

  void addCandidate(ThreadTilesAttr schedule) {
    if (!legality.allows(schedule) ||
        (schedule.getHalves() && !pairsTerms(schedule) &&
         schedule.getHalves() * product(schedule.getUnroll().asArrayRef()) >
             kMaxHalfTerms))
      return;
    ThreadTiling tiling(domain, work.swept, schedule, target);
    if (tiling.scratchWords * 4 <= target.maxSharedBytes)
      candidates.push_back(
          {schedule, estimateCost(work, domain, schedule, tiling, target)});
  }

  KernelOp kernel;
  const Workload &work;
  const Domain &domain;
  const Target &target;
  Legality legality;
  bool isStencil, packsHalves;
  Candidates candidates;
};

} // namespace

Candidates listThreadTiles(const Workload &work, const Domain &domain,
                           const Target &target) {
  return ThreadCandidates(work, domain, target).list();
}

} // namespace weft
