#include "FragmentEpilogue.h"
#include "Schedule/Candidates.h"
#include "weft/Fusion/Access.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace weft::codegen {
namespace {

// What one compute unit gets done in a cycle:
constexpr double kProductsPerCycle = 1990, kInstructionsPerCycle = 75;
constexpr double kGlobalBytesPerCycle = 37, kSharedBytesPerCycle = 129;
// Cycles that a workgroup waits, with nothing else to do:
constexpr double kStepLatency = 650, kFinishLatency = 310,
                 kInstructionLatency = 4, kMultiplyLatency = 11;
constexpr double kCyclesPerGroup = 30;
// What a byte of direct weights, and a result, are worth in other units:
constexpr double kDirectSharedBytes = 6, kResultSharedBytes = 16;
constexpr double kResultInstructions = 4.8;
/// Float operations merge, and run at twice the rate of integer ones.
constexpr double kEpilogueShare = 0.28;
constexpr double kResultGlobalBytes = 2.6;
/// A step that takes part of each line of the left operand still pays for some
/// of the rest.
constexpr double kLineBytes = 128, kPartialLineShare = 0.52;

/// For each word, to zero what lies past a depth that is not whole steps.
constexpr double kTailInstructions = 5;

constexpr int64_t kMostRegisters = 240, kRegistersPerUnit = 65536;
constexpr double kMostFetchInstructions = 1600;
/// Below this on any side, most of each fragment would be padding.
constexpr int64_t kLeastExtent = 8;

class MatrixCandidates {
public:
  MatrixCandidates(const Portion &portion, const Contraction &contraction,
                   const Target &target, const MatrixShape &shape)
      : context(portion.kernel.getContext()), contraction(contraction),
        target(target), fragment{shape.m, shape.n, shape.k},
        extents{contraction.rows.size, contraction.columns.size,
                contraction.depth.size},
        isStage(portion.isStage), readsShared(portion.sharedOperands.any()),
        storesResults(portion.storedResults.any()),
        hasWeights(contraction.getWeights()),
        suitsRegisters(FragmentEpilogue::match(portion, contraction, target)),
        lhsFetch(estimateFetch(contraction.lhs, contraction.lhsAlongDepth)),
        rhsFetch(hasWeights ? 4
                            : estimateFetch(contraction.rhs,
                                            contraction.rhsAlongDepth)) {
    for (ComputeOp compute : portion.kernel.getOps<ComputeOp>())
      if (compute.getPlacement() && compute != contraction.root)
        epilogue += static_cast<double>(estimateArithmetic(compute));
  }

  Candidates list() {
    for (int64_t m : {1, 2, 4, 8, 16})
      for (int64_t n : {1, 2, 4})
        for (int64_t k : {1, 2, 4, 8, 16})
          if (int64_t count = m * n * k, threads = count * target.subgroupSize;
              threads <= target.maxThreads && count >= 2 && count <= 16 &&
              (!isStage || llvm::is_contained(kStageThreads, threads)))
            addFragmentCounts({m, n, k});
    if (candidates.empty() && !isStage)
      addFragmentCounts({1, 1, 1});
    return std::move(candidates);
  }

private:
  using Three = std::array<int64_t, 3>;

  /// The instructions that fetching a word of `operand` takes.
  double estimateFetch(Value operand, bool alongDepth) const {
    Stream stream =
        Stream::ofRead(operand.getDefiningOp<ReadOp>(), contraction.root);
    bool contiguous =
        !alongDepth || stream.foldStrides[contraction.depth.axes.back()] == 1;
    int64_t perWord = 16 / stream.elementBytes;
    int64_t loads = perWord / (contiguous ? stream.wordElements : 1);
    return real(loads * (contraction.depth.axes.size() > 1 ? 14 : 6) +
                perWord * countInlinedWork(operand.getDefiningOp<ReadOp>()));
  }

  /// The instructions that the virtual tensors behind `read` take for an
  /// element.
  static int64_t countInlinedWork(ReadOp read) {
    SetVector<Value> tensors;
    tensors.insert(read.getTensor());
    int64_t work = 0;
    for (size_t next = 0; next < tensors.size(); ++next)
      if (auto compute = tensors[next].getDefiningOp<ComputeOp>()) {
        work += estimateArithmetic(compute);
        for (ReadOp inner : getReads(compute)) {
          work += countRepeats(inner) - 1;
          tensors.insert(inner.getTensor());
        }
      }
    return work;
  }

  void addFragmentCounts(Three subgroups) {
    for (int64_t m : {1, 2, 3, 4})
      for (int64_t n : {1, 2, 3, 4})
        for (int64_t k : {1, 2, 3, 4, 6, 8})
          if (m * n * k <= target.unrollLimit &&
              !overshoots(subgroups, {m, n, k}))
            addPaths(subgroups, {m, n, k});
  }

  /// The ways that operands and sums can take.
  void addPaths(Three subgroups, Three fragments) {
    auto list = [&](Three values) {
      return DenseI64ArrayAttr::get(context, values);
    };
    for (bool direct : {false, true})
      for (bool inRegisters : {false, true})
        if ((!direct ||
             (hasWeights && !isStage && !contraction.multipliesBytes())) &&
            (!inRegisters || (suitsRegisters && subgroups[2] == 1)))
          add(MatrixTilesAttr::get(context, list(fragment), list(fragments),
                                   list(subgroups), direct, inRegisters));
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

  void add(MatrixTilesAttr schedule) {
    ArrayRef<int64_t> fragments = schedule.getFragments();
    MatrixTiling tiling(contraction, schedule, target);
    int64_t registers = countRegisters(tiling, fragments, schedule.getDirect());
    double fetchCode = real(ceilDiv(tiling.lhs.lines * tiling.lhs.wordsPerLine,
                                    tiling.threads)) *
                       lhsFetch;
    if (tiling.sharedWords * 16 <= target.maxSharedBytes &&
        (fetchCode <= kMostFetchInstructions || product(fragments) == 1) &&
        registers * tiling.threads <= kRegistersPerUnit &&
        registers <= kMostRegisters)
      candidates.push_back({schedule, estimate(tiling, schedule, registers)});
  }

  int64_t countRegisters(const MatrixTiling &tiling,
                         ArrayRef<int64_t> fragments, bool direct) const {
    auto held = [&](int a, int b) {
      return fragments[a] * fragment[a] * fragments[b] * fragment[b] /
             target.subgroupSize;
    };
    int64_t fetched =
        (tiling.lhs.getWords() + tiling.rhs.getWords()) * 4 / tiling.threads;
    // Two halves share a register, but direct weights are held for two steps.
    int64_t weights = direct
                          ? held(1, 2)
                          : held(1, 2) / fragments[2] * tiling.elementBytes / 4;
    // A costly operand keeps its own loads in registers too.
    auto prologue = static_cast<int64_t>(std::min(lhsFetch / 6, 64.0));
    return 34 + held(0, 1) + fetched + weights + prologue;
  }

  Cost estimate(const MatrixTiling &tiling, MatrixTilesAttr schedule,
                int64_t registers) const {
    ArrayRef<int64_t> subgroups = schedule.getSubgroups(),
                      fragments = schedule.getFragments();
    bool direct = schedule.getDirect();
    double lhsBytes = real(tiling.elementBytes * tiling.rows * tiling.depth);
    double rhsBytes = real(tiling.elementBytes * tiling.columns * tiling.depth);
    double results = real(tiling.rows * tiling.columns),
           threads = real(tiling.threads);
    double sharedBytes =
        lhsBytes * real(1 + subgroups[1]) +
        rhsBytes * (direct ? real(subgroups[0]) * kDirectSharedBytes
                           : real(1 + subgroups[0]));
    double globalBytes = rhsBytes;
    if (!readsShared) {
      double line =
          std::min(real(tiling.elementBytes * extents[2]), kLineBytes);
      globalBytes += lhsBytes;
      sharedBytes +=
          lhsBytes * kPartialLineShare *
          std::max(line / real(tiling.elementBytes * tiling.depth), 1.0);
    }
    double tail = extents[2] % tiling.depth ? kTailInstructions : 0;
    double fetching = std::ceil(lhsBytes / 16 / threads) * (lhsFetch + tail) +
                      (direct ? 0
                              : std::ceil(rhsBytes / 16 / threads) *
                                    (rhsFetch + (hasWeights ? 0 : tail)));
    double stepWork =
        std::hypot(results * real(tiling.depth * tiling.elementBytes) / 2 /
                       kProductsPerCycle,
                   globalBytes / kGlobalBytesPerCycle,
                   sharedBytes / kSharedBytesPerCycle +
                       fetching * threads / kInstructionsPerCycle);
    double stepWait = kStepLatency + fetching * kInstructionLatency +
                      real(product(fragments)) * kMultiplyLatency;

    double finishing =
               epilogue * (contraction.multipliesBytes() ? 1 : kEpilogueShare) +
               kResultInstructions,
           parts = schedule.getInRegisters() ? 0 : real(subgroups[2]);
    double finishWork =
        kCyclesPerGroup +
        results *
            (parts * kResultSharedBytes / kSharedBytesPerCycle +
             finishing / kInstructionsPerCycle +
             (storesResults ? kResultGlobalBytes / kGlobalBytesPerCycle : 0));
    double finishWait = kFinishLatency + results / threads *
                                             (finishing + parts) *
                                             kInstructionLatency;

    double steps = real(tiling.steps);
    return {tiling.groups,
            tiling.threads,
            registers,
            tiling.sharedWords * 16,
            steps * stepWork + finishWork,
            steps * stepWait + finishWait};
  }

  MLIRContext *context;
  const Contraction &contraction;
  const Target &target;
  Three fragment, extents;
  bool isStage, readsShared, storesResults, hasWeights, suitsRegisters;
  double lhsFetch, rhsFetch, epilogue = 0;
  Candidates candidates;
};

} // namespace

Candidates listMatrixTiles(const Portion &portion, const Target &target) {
  std::optional<Contraction> contraction = Contraction::match(portion);
  const MatrixShape *shape =
      contraction ? contraction->findMatrixShape(target) : nullptr;
  if (!shape || std::min({contraction->rows.size, contraction->columns.size,
                          contraction->depth.size}) < kLeastExtent)
    return {};
  return MatrixCandidates(portion, *contraction, target, *shape).list();
}

} // namespace weft::codegen
