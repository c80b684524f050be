// The time of a kernel in thread tiles: the work of its busiest compute unit,
// against the chain of waits in one thread.

#include "Workload.h"
#include "weft/Schedule/Packing.h"

using namespace mlir;

namespace weft {
namespace {

// Fitted weights on the machine's figures.

/// The share of cycles in which a unit issues, and the share of an
/// instruction's latency that its thread's other instructions do not hide.
constexpr double kIssueShare = 0.75, kExposedLatency = 0.75;
/// The lines that a unit's cache could give in the time that one takes.
constexpr double kLineWeight = 1.5;
/// The loads that a turn waits for, one after the other. A stage reads shared
/// memory, or weights that were loaded ahead.
constexpr double kLoadsPerTurn = 5.0 / 3, kSharedLoadsPerTurn = 3.5;
constexpr double kBarriersPerReduction = 1.2;
constexpr double kFetchCycles = 4, kMaxFetchedInstructions = 4096;
constexpr int64_t kFirstGroups = 8;

// Counts of what the skeleton's code does.

constexpr double kTurnInstructions = 4, kTeamTurnInstructions = 12;
constexpr double kFinishInstructions = 30;
constexpr double kAccessInstructions = 3, kBorderedAccessInstructions = 6;
constexpr double kShuffleInstructions = 3, kScratchInstructions = 6;
/// Part of a word is stored by clearing its bits and then setting them.
constexpr double kAtomicsPerStore = 2;
/// With packed dot products nothing is unpacked, and one instruction takes four
/// terms.
constexpr double kDotProductShare = 0.4;
/// One instruction takes two terms. A sum is then widened, and added in f32.
constexpr double kHalfTermSaving = 0.5, kWideningInstructions = 2;
constexpr double kBaseRegisters = 24;
/// Fitted to the scoreboard, for drivers that spill readily.
constexpr double kCombinedRegisters = 2, kAddressRegisters = 2, kFreeRows = 4;

/// What a thread spends on one pass over some code.
struct Effort {
  double instructions = 0, lines = 0, registers = 0;
};

/// A packed load's words are used as they are.
enum class Access : uint8_t { Load, PackedLoad, Store, SharedStore };

/// A box of coordinates for each thread, and how many threads of a warp lie
/// side by side on each axis.
struct Coverage {
  Sizes box, neighbours;
};

/// Spreads `threads` neighbours over a box of `counts`, last axis first.
Sizes spread(int64_t threads, ArrayRef<int64_t> counts) {
  Sizes spans(counts.size());
  for (size_t axis = counts.size(); axis-- > 0;) {
    spans[axis] = std::min(threads, counts[axis]);
    threads = ceilDiv(threads, spans[axis]);
  }
  return spans;
}

class ThreadCost {
public:
  ThreadCost(const Workload &work, const Domain &domain,
             ThreadTilesAttr schedule, const ThreadTiling &tiling,
             const Target &target)
      : work(work), domain(domain), schedule(schedule), tiling(tiling),
        target(target), machine(target.machine), team(schedule.getTeam()),
        halves(schedule.getHalves()),
        teamsInWarp(schedule.getInterleaved()
                        ? std::min(tiling.teamsPerGroup, machine.warpSize)
                        : ceilDiv(machine.warpSize, team)),
        unroll(work.reductionExtents.size(), 1),
        reductionTiles(getTypical(tiling.reductionTiles)),
        sweepTiles(getTypical(tiling.sweepTiles)) {
    if (schedule.getUnroll())
      unroll = Sizes(schedule.getUnroll().asArrayRef());
    for (auto [extent, steps] :
         llvm::zip_equal(getTypical(work.reductionExtents), unroll))
      chunks.push_back(ceilDiv(extent, steps));
  }

  Cost estimate() const {
    double lanes = real(product(tiling.reductionTile)),
           reductions = real(work.reductions);
    Effort turn = estimateTurn(), finish = estimateFinish();
    int64_t run = std::max<int64_t>(halves, 1);
    double turns =
        work.reductions ? real(ceilDiv(product(chunks) / run, team) * run) : 0;
    double sweeps = real(ceilDiv(product(sweepTiles), team));
    double exchanges = std::log2(real(team)) * reductions;
    double instructions =
        turns * turn.instructions + sweeps * finish.instructions +
        exchanges * lanes *
            (tiling.scratchWords ? kScratchInstructions : kShuffleInstructions);
    double lines = turns * turn.lines + sweeps * finish.lines;

    double registers =
        kBaseRegisters +
        (work.reductions ? lanes + turn.registers : countStencilRegisters());
    if (machine.quirks.spillsReadily)
      registers = std::max(registers, kBaseRegisters + finish.registers) +
                  lanes * std::max(reductions - 1, 0.0);
    double warps =
        real(ceilDiv(std::min(schedule.getThreads(),
                              product(reductionTiles) * tiling.spacing * team),
                     machine.warpSize));
    double warpInstructionsPerCycle =
        kIssueShare * machine.instructionsPerCycle / real(machine.warpSize);
    double cyclesPerLine = kLineWeight * real(machine.cacheLineBytes) /
                           machine.sharedBytesPerCycle;
    double busy = machine.groupLaunchCycles +
                  warps * std::hypot(instructions / warpInstructionsPerCycle,
                                     lines * cyclesPerLine);
    // A product's weights are too many to be loaded ahead with its input.
    bool isNear =
        domain.isStage && (!work.contraction || domain.sharedOperands.any());
    double turnLatency = isNear ? kSharedLoadsPerTurn * machine.sharedLatency
                                : kLoadsPerTurn * machine.loadLatency;
    double barrierLatency = tiling.scratchWords
                                ? kBarriersPerReduction * machine.barrierLatency
                                : 0;
    double waiting =
        (turns * reductions + sweeps) * turnLatency +
        instructions * (kExposedLatency * machine.instructionLatency) +
        exchanges * machine.sharedLatency + barrierLatency * reductions;
    // A driver unrolls all of a short product that no team shares, and the
    // first workgroups then wait for that code.
    if (work.contraction && team == 1 && !domain.isStage &&
        machine.quirks.hasSpareRegisters)
      waiting += std::min(instructions, kMaxFetchedInstructions) *
                 kFetchCycles /
                 real(ceilDiv(getTypical(tiling.groups).front(),
                              kFirstGroups * machine.computeUnits));
    return {getTypical(tiling.groups).front(),
            schedule.getThreads(),
            static_cast<int64_t>(registers),
            tiling.scratchWords * 4,
            busy,
            waiting,
            tiling.groups};
  }

private:
  Coverage coverRoot() const {
    size_t rank = work.root.getRank();
    if (!schedule.getFlat()) {
      Sizes counts = reductionTiles;
      if (schedule.getColumns())
        counts.back() = schedule.getColumns();
      return {tiling.reductionTile, spread(teamsInWarp, counts)};
    }
    Coverage run{Sizes(rank, 1), Sizes(rank, 1)};
    if (!work.axes.empty()) {
      run.box[work.axes.back()] = tiling.reductionTile[0];
      run.neighbours[work.axes.back()] = teamsInWarp;
    }
    return run;
  }

  Effort estimateTurn() const {
    Sizes runs = chunks;
    if (halves)
      runs.back() /= halves;
    Coverage ofRoot = coverRoot(),
             ofReduction{unroll, spread(machine.warpSize / teamsInWarp, runs)};
    Effort turn{real(product(tiling.reductionTile) * product(unroll)) *
                    work.termArithmetic +
                (team > 1 ? kTeamTurnInstructions : kTurnInstructions)};
    for (auto [number, stream] : llvm::enumerate(work.reductionReads))
      addAccess(number == work.weights ? packWeights() : stream, ofRoot,
                ofReduction, {}, halves ? Access::PackedLoad : Access::Load,
                turn);
    if (work.contraction && takesFourBytes(*work.contraction, schedule) &&
        target.has(feature::kDotProduct))
      turn.instructions *= kDotProductShare;
    if (halves) {
      double lanes = real(product(tiling.reductionTile));
      double sums = pairsTerms(schedule) ? 2 * lanes : lanes;
      turn.instructions += sums * kWideningInstructions / real(halves) -
                           lanes * kHalfTermSaving * real(product(unroll));
      turn.registers += sums / 2;
    }
    return turn;
  }

  Effort estimateFinish() const {
    Coverage ofRoot = coverRoot();
    Sizes members = spread(machine.warpSize / teamsInWarp, sweepTiles);
    if (!schedule.getFlat())
      for (unsigned axis : work.swept.set_bits()) {
        ofRoot.box[axis] = tiling.sweepTile[axis];
        ofRoot.neighbours[axis] = members[axis];
      }
    Effort finish{kFinishInstructions + work.countArithmetic(ofRoot.box)};
    for (const Workload::Load &load : work.loads)
      addAccess(load.stream, ofRoot, {}, load.spans, Access::Load, finish);
    for (auto [number, result] : llvm::enumerate(work.results)) {
      Stream stream = result;
      if (schedule.getFlat())
        stream.vectorElements = 16 / stream.elementBytes;
      if (domain.storedResults[number])
        addAccess(stream, ofRoot, {}, {}, Access::Store, finish);
      if (domain.sharedResults[number])
        addAccess(stream, ofRoot, {}, {}, Access::SharedStore, finish);
    }
    return finish;
  }

  /// A chain keeps about as many rows alive as its halo has.
  double countStencilRegisters() const {
    if (schedule.getFlat())
      return real(tiling.reductionTile[0]);
    int64_t alive = 1;
    bool foundRows = false;
    for (auto [extent, span] :
         llvm::zip_equal(tiling.reductionTile, work.spans))
      alive *= extent > 1 && !std::exchange(foundRows, true) ? span + 1
                                                             : extent + span;
    return real(alive);
  }

  void addAccess(const Stream &stream, const Coverage &ofRoot,
                 const Coverage &ofReduction, ArrayRef<int64_t> halo,
                 Access access, Effort &effort) const {
    SmallVector<Progression, 8> own, across;
    auto cover = [&](ArrayRef<int64_t> strides, const Coverage &coverage) {
      for (auto [stride, extent, threads] :
           llvm::zip(strides, coverage.box, coverage.neighbours)) {
        own.push_back({stride, extent});
        across.push_back({stride * extent, threads});
      }
    };
    cover(stream.rootStrides, ofRoot);
    for (auto [progression, span] : llvm::zip(own, halo))
      progression.count += span;
    cover(stream.reductionStrides, ofReduction);
    double words = real(countGranules(own, stream.vectorElements));
    double elements = real(countGranules(own, 1));
    double lines = real(
        countGranules(across, machine.cacheLineBytes / stream.elementBytes));
    double bytes = elements * real(stream.elementBytes);
    double denseLines =
        bytes / words * real(machine.warpSize) / real(machine.cacheLineBytes);
    bool stores = access == Access::Store;
    if (access == Access::SharedStore ||
        (stream.operand && domain.sharedOperands[*stream.operand]))
      lines = denseLines;
    if (access == Access::SharedStore && bytes < 4 * words)
      lines = kAtomicsPerStore * machine.sharedAtomicCost;
    // Part of a word is stored with two atomic operations, where it must be.
    bool atomic = stores && bytes < 4 * words &&
                  !target.has(stream.elementBytes == 1 ? feature::kStorage8
                                                       : feature::kStorage16);
    effort.lines += words * std::max(lines, denseLines / 2) *
                    (atomic   ? kAtomicsPerStore * machine.atomicCost
                     : stores ? machine.storeCost
                              : 1);
    effort.instructions +=
        words * (stream.bordered ? kBorderedAccessInstructions
                                 : kAccessInstructions) +
        (access == Access::PackedLoad
             ? (stream.bordered ? elements / 2 : 0)
             : elements * ((stream.elementBytes < 4 ? 1 : 0) +
                           (stream.bordered ? 1 : 0)));
    if (!machine.quirks.spillsReadily) {
      effort.registers += std::max(words, bytes / 4);
      return;
    }
    bool isPacked = access == Access::PackedLoad && !stream.isCombined;
    effort.registers += std::max({words, bytes / 4, isPacked ? 0 : elements}) *
                        (stream.isCombined ? kCombinedRegisters : 1);
    // Each row of a tall tile has an address of its own.
    double rows = 1;
    for (auto [stride, extent] : llvm::zip(stream.rootStrides, ofRoot.box))
      rows *= stride > stream.vectorElements ? real(extent) : 1;
    effort.registers += kAddressRegisters * std::max(rows - kFreeRows, 0.0);
  }

  /// The weights as packing will lay them out.
  Stream packWeights() const {
    Stream stream = work.reductionReads[*work.weights];
    auto [columns, depth] = Packing::getBlock(*work.contraction, schedule);
    auto setStrides = [](const AxisGroup &group, int64_t stride,
                         Sizes &strides) {
      for (size_t i = group.axes.size(); i-- > 0;
           stride *= group.extents[i].getTypical())
        strides[group.axes[i]] = stride;
    };
    setStrides(work.contraction->n, depth, stream.rootStrides);
    setStrides(work.contraction->k, depth > 1 ? 1 : columns,
               stream.reductionStrides);
    stream.vectorElements = 16 / stream.elementBytes;
    return stream;
  }

  const Workload &work;
  const Domain &domain;
  ThreadTilesAttr schedule;
  const ThreadTiling &tiling;
  const Target &target;
  const MachineModel &machine;
  int64_t team, halves, teamsInWarp;
  Sizes unroll, chunks, reductionTiles, sweepTiles;
};

} // namespace

Cost estimateCost(const Workload &work, const Domain &domain,
                  ThreadTilesAttr schedule, const ThreadTiling &tiling,
                  const Target &target) {
  return ThreadCost(work, domain, schedule, tiling, target).estimate();
}

} // namespace weft
