#include "Schedule/Candidates.h"
#include "Schedule/Footprint.h"
#include "weft/Fusion/Access.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace weft::codegen {
namespace {

// These are fitted to the times of 5,000 schedules of six networks on an H200.
// What one compute unit gets done in a cycle:
constexpr double kProductsPerCycle = 1540, kInstructionsPerCycle = 77;
constexpr double kGlobalBytesPerCycle = 27, kSharedBytesPerCycle = 150;
// Cycles that a workgroup waits, with nothing else to do:
constexpr double kStepLatency = 580, kRoundLatency = 30,
                 kInstructionLatency = 5;
// What a byte of direct weights, and a result, are worth in other units:
constexpr double kDirectSharedBytes = 5.4;
constexpr double kResultSharedBytes = 10.5, kResultGlobalBytes = 5.8,
                 kResultInstructions = 4.5;

/// For each word, to zero what lies past a depth that is not whole steps.
constexpr double kTailInstructions = 5;

constexpr int64_t kMostRegisters = 200, kRegistersPerUnit = 65536;
constexpr double kMostFetchInstructions = 1600;
/// Below this on any side, most of each fragment would be padding.
constexpr int64_t kLeastExtent = 8;

class MatrixCandidates {
public:
  MatrixCandidates(KernelOp kernel, const Contraction &contraction,
                   const Target &target, const MatrixShape &shape)
      : context(kernel.getContext()), contraction(contraction), target(target),
        fragment{shape.m, shape.n, shape.k},
        extents{contraction.rows.size, contraction.columns.size,
                contraction.depth.size},
        hasWeights(contraction.getWeights()),
        lhsAlongDepth(contraction.runsAlongDepth(contraction.lhs)),
        rhsAlongDepth(hasWeights ||
                      contraction.runsAlongDepth(contraction.rhs)),
        lhsFetch(estimateFetch(contraction.lhs, lhsAlongDepth)),
        rhsFetch(hasWeights ? 4
                            : estimateFetch(contraction.rhs, rhsAlongDepth)) {
    for (ComputeOp compute : kernel.getOps<ComputeOp>())
      if (compute.getPlacement() && compute != contraction.root)
        epilogue += static_cast<double>(estimateArithmetic(compute));
  }

  std::vector<Candidate> list() {
    for (int64_t m : {1, 2, 4})
      for (int64_t n : {1, 2, 4})
        for (int64_t k : {1, 2, 4, 8, 16})
          if (m * n * k >= 2 && m * n * k <= 16 &&
              m * n * k * target.subgroupSize <= target.maxThreads)
            addFragmentCounts({m, n, k});
    if (candidates.empty())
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
    int64_t loads =
        MatrixTiling::kHalvesPerWord / (contiguous ? stream.wordElements : 1);
    return real(loads * (contraction.depth.axes.size() > 1 ? 14 : 6) +
                MatrixTiling::kHalvesPerWord *
                    countInlinedWork(operand.getDefiningOp<ReadOp>()));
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
    for (int64_t m : {1, 2, 4})
      for (int64_t n : {1, 2, 3, 4})
        for (int64_t k : {1, 2, 3, 4, 6, 8})
          for (bool direct : {false, true})
            if (!direct || hasWeights)
              add(subgroups, {m, n, k}, direct);
  }

  /// Whether a smaller tile would cover an axis in one piece too.
  bool overshoots(Three subgroups, Three fragments) const {
    return llvm::any_of(llvm::seq(3), [&](int axis) {
      int64_t needed = ceilDiv(extents[axis], fragment[axis]);
      return subgroups[axis] * (fragments[axis] - 1) >= needed ||
             subgroups[axis] / 2 * fragments[axis] >= needed;
    });
  }

  void add(Three subgroups, Three fragments, bool direct) {
    if (product(fragments) > target.unrollLimit ||
        overshoots(subgroups, fragments))
      return;
    auto list = [&](Three values) {
      return DenseI64ArrayAttr::get(context, values);
    };
    auto schedule = MatrixTilesAttr::get(
        context, list(fragment), list(fragments), list(subgroups), direct);
    MatrixTiling tiling(contraction, schedule, target, lhsAlongDepth,
                        rhsAlongDepth);
    int64_t registers = countRegisters(tiling, fragments, direct);
    double fetchCode = real(ceilDiv(tiling.lhs.lines * tiling.lhs.wordsPerLine,
                                    tiling.threads)) *
                       lhsFetch;
    if (tiling.sharedWords * 16 <= target.maxSharedBytes &&
        (fetchCode <= kMostFetchInstructions || product(fragments) == 1) &&
        registers * tiling.threads <= kRegistersPerUnit &&
        registers <= kMostRegisters)
      candidates.push_back({schedule, estimate(tiling, subgroups, fragments,
                                               direct, registers)});
  }

  int64_t countRegisters(const MatrixTiling &tiling, Three fragments,
                         bool direct) const {
    auto held = [&](int a, int b) {
      return fragments[a] * fragment[a] * fragments[b] * fragment[b] /
             target.subgroupSize;
    };
    int64_t fetched =
        (tiling.lhs.getWords() + tiling.rhs.getWords()) * 4 / tiling.threads;
    // Two halves share a register, but direct weights are held for two steps.
    int64_t weights = direct ? held(1, 2) : held(1, 2) / fragments[2] / 2;
    // A costly operand keeps its own loads in registers too.
    auto prologue = static_cast<int64_t>(std::min(lhsFetch / 6, 64.0));
    return 32 + held(0, 1) + fetched + weights + prologue;
  }

  double estimate(const MatrixTiling &tiling, Three subgroups, Three fragments,
                  bool direct, int64_t registers) const {
    double lhsBytes = real(2 * tiling.rows * tiling.depth);
    double rhsBytes = real(2 * tiling.columns * tiling.depth);
    double results = real(tiling.rows * tiling.columns),
           threads = real(tiling.threads);
    double sharedBytes =
        lhsBytes * real(1 + subgroups[1]) +
        rhsBytes * (direct ? real(subgroups[0]) * kDirectSharedBytes
                           : real(1 + subgroups[0]));
    double tail = extents[2] % tiling.depth ? kTailInstructions : 0;
    double fetching = std::ceil(lhsBytes / 16 / threads) * (lhsFetch + tail) +
                      (direct ? 0
                              : std::ceil(rhsBytes / 16 / threads) *
                                    (rhsFetch + (hasWeights ? 0 : tail)));
    double stepWork =
        std::hypot(results * real(tiling.depth) / kProductsPerCycle,
                   (lhsBytes + rhsBytes) / kGlobalBytesPerCycle,
                   sharedBytes / kSharedBytesPerCycle +
                       fetching * threads / kInstructionsPerCycle);
    double stepWait = kStepLatency + fetching * kInstructionLatency;

    double finishing = epilogue + kResultInstructions,
           parts = real(subgroups[2]);
    double finishWork =
        results * (parts * kResultSharedBytes / kSharedBytesPerCycle +
                   finishing / kInstructionsPerCycle +
                   kResultGlobalBytes / kGlobalBytesPerCycle);
    double finishWait =
        real(fragments[0] / tiling.fragmentRowsPerRound) * kRoundLatency +
        results / threads * (finishing + parts) * kInstructionLatency;

    double steps = real(tiling.steps);
    return Occupancy(target, tiling.groups, tiling.threads, registers,
                     tiling.sharedWords * 16)
        .estimate(steps * stepWork + finishWork, steps * stepWait + finishWait);
  }

  MLIRContext *context;
  const Contraction &contraction;
  const Target &target;
  Three fragment, extents;
  bool hasWeights, lhsAlongDepth, rhsAlongDepth;
  double lhsFetch, rhsFetch, epilogue = 0;
  std::vector<Candidate> candidates;
};

} // namespace

std::vector<Candidate> listMatrixTiles(KernelOp kernel, const Target &target) {
  const MatrixShape *shape = target.findMatrixShape("f16", "f32");
  std::optional<Contraction> contraction = Contraction::match(kernel);
  if (!shape || !contraction || !contraction->multipliesHalves() ||
      std::min({contraction->rows.size, contraction->columns.size,
                contraction->depth.size}) < kLeastExtent)
    return {};
  return MatrixCandidates(kernel, *contraction, target, *shape).list();
}

} // namespace weft::codegen
