#include "Schedule/Candidates.h"
#include "Schedule/Footprint.h"
#include "weft/Fusion/Access.h"

#include <numeric>

using namespace mlir;

namespace weft::codegen {
namespace {

/// Threads that issue an instruction together, and the bytes of a cache line.
constexpr int64_t kWarp = 32, kLineBytes = 128;
constexpr double kWarpInstructionsPerCycle = 3;
constexpr double kCyclesPerLine = 1.5;
constexpr double kLoadLatency = 500, kInstructionLatency = 3;
constexpr double kShuffleLatency = 30, kBarrierLatency = 120;
constexpr double kCyclesPerGroup = 30;

// These bound a kernel's code and registers; the last two for each unit of the
// target's unroll limit.
constexpr int64_t kMostTileElements = 32;
constexpr int64_t kMostUnrolledTerms = 7;
constexpr int64_t kMostInstructions = 40;

/// What a thread spends on one pass over some code.
struct Effort {
  double instructions = 0, lines = 0, registers = 0;
};

class ThreadCandidates {
public:
  ThreadCandidates(KernelOp kernel, const Target &target)
      : kernel(kernel), root(kernel.getRoot()), target(target),
        contraction(Contraction::match(kernel)), swept(findSweptAxes(root)) {
    for (auto [axis, extent] : llvm::enumerate(root.getShape()))
      if (extent > 1)
        axes.push_back(axis);
    for (FoldOp fold : root.getOps<FoldOp>()) {
      foldExtents.assign(fold.getExtents().begin(), fold.getExtents().end());
      ++folds;
    }
    for (ReadOp read : getReads(root)) {
      if (contraction && read == contraction->getWeights())
        weights = foldReads.size();
      (read->getParentOp() == root ? ownReads : foldReads)
          .push_back(Stream::ofRead(read, root));
    }
    for (Value stored : kernel.getStored())
      results.push_back(
          Stream::ofResult(stored.getDefiningOp<ComputeOp>(), root));
    for (ComputeOp compute : kernel.getOps<ComputeOp>()) {
      auto arithmetic = static_cast<double>(estimateArithmetic(compute));
      if (compute == root && folds)
        termArithmetic +=
            arithmetic / static_cast<double>(product(foldExtents)) / 3;
      else if (!compute.getPlacement() && folds)
        termArithmetic += arithmetic / 4;
      else
        ownArithmetic +=
            arithmetic + 2 * static_cast<double>(getReads(compute).size());
    }
  }

  std::vector<Candidate> list() {
    for (const Extents &tile : listTiles())
      addTeams(tile, /*flat=*/false);
    if (needsFlatRuns())
      for (int64_t run : {4, 8})
        addTeams({run}, /*flat=*/true);
    return std::move(candidates);
  }

private:
  int64_t getExtentFromLast(size_t position) {
    return position < axes.size()
               ? root.getShape()[axes[axes.size() - 1 - position]]
               : 1;
  }

  SmallVector<Extents> listTiles() {
    SmallVector<Extents> tiles;
    int64_t last = getExtentFromLast(0);
    bool onlyMoves = !folds && ownArithmetic < 64;
    for (int64_t inner : {1, 2, 3, 4, 6, 8, 16})
      for (int64_t middle : {1, 2, 4, 8})
        for (int64_t outer : {1, 2}) {
          int64_t elements = inner * middle * outer;
          bool ragged = last % inner != 0;
          if ((ragged &&
               (!contraction || inner % 4 != 0 || inner > last + 3)) ||
              (inner % 3 == 0 && inner != last) ||
              (inner == 16 && !onlyMoves) || middle > getExtentFromLast(1) ||
              outer > getExtentFromLast(2) || outer > middle ||
              elements > kMostTileElements ||
              (elements > 4 &&
               static_cast<double>(elements) * ownArithmetic >
                   static_cast<double>(kMostInstructions * target.unrollLimit)))
            continue;
          Extents &tile = tiles.emplace_back(root.getShape().size(), 1);
          for (auto [axis, extent] :
               llvm::zip(llvm::reverse(axes), Extents{inner, middle, outer}))
            tile[axis] = extent;
        }
    return tiles;
  }

  /// Runs in row-major order make whole words where rows do not, but only if
  /// every result is stored in that order.
  bool needsFlatRuns() {
    Stream inOrder = Stream::ofResult(root, root);
    return swept.none() && !contraction && getExtentFromLast(0) % 4 != 0 &&
           llvm::all_of(kernel.getStored(), [&](Value result) {
             auto stored = result.getDefiningOp<ComputeOp>();
             IndexContext indices;
             Point at = indices.makePoint(root.getShape());
             return linearize(applyMap(*stored.getPlacement(), at),
                              stored.getShape()) ==
                    linearize(at, root.getShape());
           });
  }

  /// Ever larger boxes of the fold, growing from its last axis.
  SmallVector<Extents> listUnrolls(int64_t lanes) const {
    Extents unroll(foldExtents.size(), 1);
    SmallVector<Extents> unrolls = {unroll};
    for (size_t axis = unroll.size(); axis-- > 0;) {
      int64_t extent = foldExtents[axis];
      for (int64_t steps : llvm::seq<int64_t>(2, 17)) {
        unroll[axis] = steps;
        if (extent % steps == 0 &&
            (steps == extent || steps == 7 || llvm::isPowerOf2_64(steps)) &&
            product(unroll) * lanes <=
                kMostUnrolledTerms * target.unrollLimit &&
            static_cast<double>(product(unroll) * lanes) * termArithmetic <=
                static_cast<double>(kMostInstructions * target.unrollLimit))
          unrolls.push_back(unroll);
      }
      if (unrolls.back()[axis] != extent)
        break;
      unroll[axis] = extent;
    }
    // Small boxes only serve to leave a team more turns to share.
    if (unrolls.size() > 3)
      unrolls.erase(unrolls.begin() + 1, unrolls.end() - 3);
    return unrolls;
  }

  void addTeams(const Extents &tile, bool flat) {
    for (const Extents &unroll : listUnrolls(product(tile))) {
      int64_t turns = product(foldExtents) / product(unroll);
      for (int64_t team = 1; team < 2 * turns &&
                             team <= std::min<int64_t>(256, target.maxThreads);
           team *= 2) {
        int64_t threads = std::max<int64_t>(team, 128);
        add(threads, tile, unroll, team, 0, false, flat);
        if (team > 1 && team <= 32)
          add(std::min(team > 8 ? int64_t{256} : threads,
                       threads * (target.maxThreads >= 256 ? 2 : 1)),
              tile, unroll, team, 0, true, flat);
      }
      constexpr int64_t kColumns = 8;
      if (contraction && !tile.empty() && tile.back() > 1) {
        int64_t tiles = ceilDiv(root.getShape().back(), tile.back());
        if (tiles > kColumns && tiles % kColumns == 0)
          add(128, tile, unroll, 1, kColumns, false, flat);
      }
    }
  }

  void add(int64_t threads, const Extents &tile, const Extents &unroll,
           int64_t team, int64_t columns, bool interleaved, bool flat) {
    MLIRContext *context = kernel.getContext();
    auto schedule = ThreadTilesAttr::get(
        context, threads, DenseI64ArrayAttr::get(context, tile),
        product(unroll) > 1 ? DenseI64ArrayAttr::get(context, unroll) : nullptr,
        team, columns, interleaved, flat);
    ThreadTiling tiling(root, swept, schedule, target);
    if (tiling.scratchWords * 4 <= target.maxSharedBytes)
      candidates.push_back({schedule, estimate(schedule, tiling, unroll)});
  }

  /// Spreads `threads` neighbours over a box of `counts`, last axis first.
  static Extents spread(int64_t threads, ArrayRef<int64_t> counts) {
    Extents spans(counts.size());
    for (size_t axis = counts.size(); axis-- > 0;) {
      spans[axis] = std::min(threads, counts[axis]);
      threads = ceilDiv(threads, spans[axis]);
    }
    return spans;
  }

  /// A box of coordinates for each thread, and how many threads of a warp lie
  /// side by side on each axis.
  struct Coverage {
    Extents box, neighbours;
  };

  void addAccess(const Stream &stream, const Coverage &ofRoot,
                 const Coverage &ofFold, bool stores, Effort &effort) const {
    SmallVector<Progression, 8> own, across;
    auto cover = [&](ArrayRef<int64_t> strides, const Coverage &coverage) {
      for (auto [stride, extent, threads] :
           llvm::zip(strides, coverage.box, coverage.neighbours)) {
        own.push_back({stride, extent});
        across.push_back({stride * extent, threads});
      }
    };
    cover(stream.rootStrides, ofRoot);
    cover(stream.foldStrides, ofFold);
    auto words = static_cast<double>(countGranules(own, stream.wordElements));
    auto elements = static_cast<double>(countGranules(own, 1));
    auto lines = static_cast<double>(
        countGranules(across, kLineBytes / stream.elementBytes));
    auto bytes = elements * static_cast<double>(stream.elementBytes);
    // Part of a word is stored with two atomic operations, where it must be.
    bool atomic = stores && bytes < 4 * words &&
                  !target.has(stream.elementBytes == 1 ? feature::kStorage8
                                                       : feature::kStorage16);
    effort.lines += words *
                    std::max(lines, bytes / words * kWarp / kLineBytes / 2) *
                    (atomic   ? 32
                     : stores ? 2
                              : 1);
    effort.instructions += words * (stream.bordered ? 6 : 3) +
                           elements * ((stream.elementBytes < 4 ? 1 : 0) +
                                       (stream.bordered ? 1 : 0));
    effort.registers += std::max(words, bytes / 4);
  }

  /// The weights as packing will lay them out.
  Stream packWeights(ThreadTilesAttr schedule) const {
    Stream stream = foldReads[*weights];
    auto [columns, depth] = getWeightBlock(*contraction, schedule);
    auto setStrides = [](const AxisGroup &group, int64_t stride,
                         Extents &strides) {
      for (size_t i = group.axes.size(); i-- > 0; stride *= group.extents[i])
        strides[group.axes[i]] = stride;
    };
    setStrides(contraction->columns, depth, stream.rootStrides);
    setStrides(contraction->depth, columns, stream.foldStrides);
    stream.wordElements = 16 / stream.elementBytes;
    return stream;
  }

  double estimate(ThreadTilesAttr schedule, const ThreadTiling &tiling,
                  const Extents &unroll) {
    auto real = [](int64_t number) { return static_cast<double>(number); };
    int64_t team = schedule.getTeam();
    int64_t teamsInWarp = schedule.getInterleaved()
                              ? std::min(tiling.teamsPerGroup, kWarp)
                              : ceilDiv(kWarp, team);
    Extents counts = tiling.foldTiles, chunks;
    if (schedule.getColumns())
      counts.back() = schedule.getColumns();
    for (auto [extent, steps] : llvm::zip_equal(foldExtents, unroll))
      chunks.push_back(extent / steps);
    Coverage ofRoot{tiling.foldTile, spread(teamsInWarp, counts)};
    Coverage ofFold{unroll, spread(kWarp / teamsInWarp, chunks)};
    if (schedule.getFlat()) {
      ofRoot = {Extents(root.getShape().size(), 1),
                Extents(root.getShape().size(), 1)};
      if (!axes.empty()) {
        ofRoot.box[axes.back()] = tiling.foldTile[0];
        ofRoot.neighbours[axes.back()] = teamsInWarp;
      }
    }

    double lanes = real(product(tiling.foldTile));
    Effort turn{lanes * real(product(unroll)) * termArithmetic +
                (team > 1 ? 12 : 4)};
    for (auto [number, stream] : llvm::enumerate(foldReads))
      addAccess(number == weights ? packWeights(schedule) : stream, ofRoot,
                ofFold, false, turn);
    double turns = folds ? real(ceilDiv(product(chunks), team)) : 0;

    if (swept.any()) {
      Extents members = spread(kWarp / teamsInWarp, tiling.sweepTiles);
      for (unsigned axis : swept.set_bits()) {
        ofRoot.box[axis] = tiling.sweepTile[axis];
        ofRoot.neighbours[axis] = members[axis];
      }
    }
    Effort finish{real(product(schedule.getTile())) *
                      (ownArithmetic + (schedule.getFlat() ? 2 : 0)) +
                  30};
    for (const Stream &stream : ownReads)
      addAccess(stream, ofRoot, {}, false, finish);
    for (Stream stream : results) {
      if (schedule.getFlat())
        stream.wordElements = 16 / stream.elementBytes;
      addAccess(stream, ofRoot, {}, true, finish);
    }
    double sweeps = real(ceilDiv(product(tiling.sweepTiles), team));
    double exchanges = std::log2(real(team)) * real(folds);

    double instructions = turns * turn.instructions +
                          sweeps * finish.instructions +
                          exchanges * lanes * (tiling.scratchWords ? 6 : 3);
    double lines = turns * turn.lines + sweeps * finish.lines;
    auto registers =
        static_cast<int64_t>(std::min(24 + lanes + turn.registers, 255.0));
    Occupancy occupancy(target, tiling.groups, schedule.getThreads(), registers,
                        tiling.scratchWords * 4);
    double warps = real(std::min(
        ceilDiv(schedule.getThreads(), kWarp),
        ceilDiv(product(tiling.foldTiles) * tiling.spacing * team, kWarp)));
    double work = occupancy.groupsPerUnit *
                  (kCyclesPerGroup +
                   warps * std::hypot(instructions / kWarpInstructionsPerCycle,
                                      lines * kCyclesPerLine));
    double wait =
        occupancy.waves *
        ((turns * real(folds) + sweeps) * kLoadLatency +
         instructions * kInstructionLatency + exchanges * kShuffleLatency +
         (tiling.scratchWords ? kBarrierLatency * real(folds) : 0));
    return std::hypot(work, wait);
  }

  KernelOp kernel;
  ComputeOp root;
  const Target &target;
  std::optional<Contraction> contraction;
  llvm::SmallBitVector swept;
  /// The root's axes that have more than one element.
  SmallVector<size_t> axes;
  Extents foldExtents;
  int64_t folds = 0;
  SmallVector<Stream> foldReads, ownReads, results;
  std::optional<size_t> weights;
  double termArithmetic = 0, ownArithmetic = 0;
  std::vector<Candidate> candidates;
};

} // namespace

std::vector<Candidate> listThreadTiles(KernelOp kernel, const Target &target) {
  return ThreadCandidates(kernel, target).list();
}

} // namespace weft::codegen
