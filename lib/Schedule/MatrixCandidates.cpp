#include "Candidates.h"
#include "weft/Analysis/Access.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace weft {
namespace {

/// The machine as this skeleton sees it, with fitted weights. One over 1 on a
/// rate makes up for work that overlaps more than the estimate allows.
struct Rates {
  explicit Rates(const MachineModel &machine)
      : productsPerCycle(machine.matrixFmasPerCycle * 11 / 6),
        instructionsPerCycle(machine.instructionsPerCycle * 65 / 64),
        cacheBytesPerCycle(machine.cacheBytesPerCycle * 43 / 40),
        sharedBytesPerCycle(machine.sharedBytesPerCycle * 15 / 16),
        launchCycles(machine.groupLaunchCycles * 1.1),
        instructionLatency(machine.instructionLatency * 0.6),
        stepLatency(machine.barrierLatency * 1.7),
        finishLatency(machine.loadLatency * 16 / 15) {}

  double productsPerCycle, instructionsPerCycle, cacheBytesPerCycle,
      sharedBytesPerCycle;
  double launchCycles, instructionLatency;
  /// Of a step's barriers, and of the epilogue's loads.
  double stepLatency, finishLatency;
};

// Counts of what the skeleton's code does.

// What a byte of direct weights, and a result, are worth in other units:
constexpr double kDirectSharedBytes = 4.5, kResultSharedBytes = 10;
constexpr double kResultInstructions = 2.6;
/// Float operations merge, and run at twice the rate of integer ones.
constexpr double kEpilogueShare = 0.41;
constexpr double kResultGlobalBytes = 2;
/// A step that takes part of each line of the left operand still pays for some
/// of the rest.
constexpr double kPartialLineShare = 1.1;

/// For each vector, to zero what lies past a depth that is not whole steps.
constexpr double kTailInstructions = 6.9;

/// For each vector of a window, to find its place before the first step.
constexpr double kSetupInstructions = 18;

/// For a load of an operand, and for one in a window.
constexpr int64_t kLoadInstructions = 6, kWindowLoadInstructions = 14;
constexpr int64_t kBaseRegisters = 34;

// Search limits.

/// What the count of registers may miss, before a kernel would spill.
constexpr int64_t kRegisterMargin = 23;
constexpr double kMaxFetchInstructions = 1600;
/// The multiplications in all the code, for each that one step may have.
constexpr int64_t kMaxUnrolled = 6;
/// Below this on any side, most of each fragment would be padding.
constexpr int64_t kLeastExtent = 8;

class MatrixCandidates {
public:
  MatrixCandidates(const Domain &domain, const Contraction &contraction,
                   const Target &target, const MatrixShape &shape)
      : context(domain.kernel.getContext()), contraction(contraction),
        target(target), machine(target.machine), rates(machine),
        legality(domain, target), fragment{shape.m, shape.n, shape.k},
        extents{contraction.m.size.getTypical(),
                contraction.n.size.getTypical(),
                contraction.k.size.getTypical()},
        isStage(domain.isStage), readsShared(domain.sharedOperands.any()),
        storesResults(domain.storedResults.any()),
        hasWeights(contraction.getWeights()),
        lhsFetch(estimateFetch(contraction.lhs, contraction.lhsAlongDepth)),
        rhsFetch(hasWeights ? 4
                            : estimateFetch(contraction.rhs,
                                            contraction.rhsAlongDepth)) {
    for (ComputeOp compute : domain.kernel.getOps<ComputeOp>())
      if (compute.getPlacement() && compute != contraction.root)
        epilogue += static_cast<double>(estimateArithmetic(compute));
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
      for (int64_t n : {1, 2, 4})
        for (int64_t k : {1, 2, 4, 8, 16})
          if (int64_t count = m * n * k, threads = count * target.subgroupSize;
              legality.allowsThreads(threads) && count >= 2 && count <= 16 &&
              (!isStage || llvm::is_contained(kStageThreads, threads)))
            addFragmentCounts({m, n, k});
    if (candidates.empty() && !isStage)
      addFragmentCounts({1, 1, 1});
  }

  /// The instructions that fetching a vector of `operand` takes.
  double estimateFetch(Value operand, bool alongDepth) const {
    Stream stream =
        Stream::ofRead(operand.getDefiningOp<ReadOp>(), contraction.root);
    bool contiguous =
        !alongDepth || stream.reductionStrides[contraction.k.axes.back()] == 1;
    int64_t perVector = 16 / stream.elementBytes;
    int64_t loads = perVector / (contiguous ? stream.vectorElements : 1);
    return real(loads * (contraction.k.axes.size() > 1 ? kWindowLoadInstructions
                                                       : kLoadInstructions) +
                perVector * countInlinedWork(operand.getDefiningOp<ReadOp>()));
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
          if (m * n * k <= machine.unrollLimit &&
              !overshoots(subgroups, {m, n, k}))
            addPaths(subgroups, {m, n, k});
  }

  /// The ways that operands and sums can take.
  void addPaths(Three subgroups, Three fragments) {
    auto shape = DenseI64ArrayAttr::get(context, fragment),
         ofSubgroup = DenseI64ArrayAttr::get(context, fragments),
         ofGroup = DenseI64ArrayAttr::get(context, subgroups);
    Sizes tapCounts = {1};
    if (strip)
      for (const Slide &slide : llvm::reverse(contraction.slides))
        tapCounts.push_back(tapCounts.back() * slide.taps);
    for (bool direct : {false, true})
      for (bool inRegisters : {false, true})
        if ((!direct || legality.allowsDirectWeights()) &&
            (!inRegisters ||
             legality.allowsEpilogueInRegisters(subgroups[2] > 1, strip != 0)))
          for (int64_t taps : tapCounts)
            for (int64_t pipelineDepth : {1, 2, 3, 4})
              if (!add(MatrixTilesAttr::get(context, shape, ofSubgroup, ofGroup,
                                            direct, inRegisters, pipelineDepth,
                                            strip, taps)))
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
    int64_t registers = countRegisters(tiling, schedule);
    double fetchCode =
        real(ceilDiv(tiling.lhs.lines * tiling.lhs.vectorsPerLine,
                     tiling.threads)) *
        lhsFetch;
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
      Cost cost = estimate(tiling, schedule, registers);
      // Each copy of a step then costs, and gains nothing.
      if (!isPlain && machine.quirks.hidesNoLatency) {
        cost.work *= real(copies);
        cost.wait *= real(copies);
      }
      candidates.push_back({schedule, cost});
    }
    return tiling.steps.isConstant() && tiling.pipelineDepth < steps;
  }

  int64_t countRegisters(const MatrixTiling &tiling,
                         MatrixTilesAttr schedule) const {
    ArrayRef<int64_t> fragments = schedule.getFragments();
    auto held = [&](int a, int b) {
      return fragments[a] * fragment[a] * fragments[b] * fragment[b] /
             target.subgroupSize;
    };
    int64_t pipelineDepth = schedule.getPipelineDepth();
    int64_t fetched = (tiling.lhs.getVectors() *
                           ceilDiv(pipelineDepth, tiling.stepsPerPatch) +
                       tiling.rhs.getVectors() * pipelineDepth) *
                      4 / tiling.threads;
    // Two halves share a register, but direct weights are held while the next
    // are fetched.
    int64_t weights =
        schedule.getDirect()
            ? held(1, 2) * schedule.getTaps() * (pipelineDepth + 1) / 2
            : held(1, 2) / fragments[2] * tiling.elementBytes / 4;
    // A costly operand keeps its own loads in registers too.
    auto prologue = static_cast<int64_t>(std::min(lhsFetch / 6, 64.0));
    // Each vector of a patch has an address and a border of its own.
    int64_t patch =
        strip ? 2 * ceilDiv(tiling.lhs.getVectors(), tiling.threads) + 16 : 0;
    return kBaseRegisters + held(0, 1) + fetched + weights + prologue + patch;
  }

  Cost estimate(const MatrixTiling &tiling, MatrixTilesAttr schedule,
                int64_t registers) const {
    ArrayRef<int64_t> subgroups = schedule.getSubgroups(),
                      fragments = schedule.getFragments();
    bool direct = schedule.getDirect();
    int64_t depth = tiling.depth * schedule.getTaps();
    double lhsBytes = real(tiling.lhs.lines * tiling.lhs.vectorsPerLine *
                           tiling.lhs.perVector * tiling.elementBytes) /
                      real(tiling.stepsPerPatch);
    double rhsBytes = real(tiling.elementBytes * tiling.columns * depth);
    double results = real(tiling.rows * tiling.columns),
           threads = real(tiling.threads);
    double sharedBytes =
        lhsBytes +
        real(tiling.elementBytes * tiling.rows * depth * subgroups[1]) +
        rhsBytes * (direct ? real(subgroups[0]) * kDirectSharedBytes
                           : real(1 + subgroups[0]));
    double globalBytes = rhsBytes;
    if (!readsShared) {
      double line = std::min(real(tiling.elementBytes * extents[2]),
                             real(machine.cacheLineBytes));
      globalBytes += lhsBytes;
      sharedBytes +=
          lhsBytes * kPartialLineShare *
          std::max(line / real(tiling.elementBytes * tiling.depth), 1.0);
    }
    bool isWhole =
        contraction.k.size.isConstant() && extents[2] % tiling.depth == 0;
    double tail = isWhole ? 0 : kTailInstructions;
    double patches = real(tiling.stepsPerPatch);
    double fetching = std::ceil(lhsBytes * patches / 16 / threads) / patches *
                          (lhsFetch + tail) +
                      (direct ? 0
                              : std::ceil(rhsBytes / 16 / threads) *
                                    (rhsFetch + (hasWeights ? 0 : tail)));
    double stepWork =
        std::hypot(results * real(depth * tiling.elementBytes) / 2 /
                       rates.productsPerCycle,
                   globalBytes / rates.cacheBytesPerCycle,
                   sharedBytes / rates.sharedBytesPerCycle +
                       fetching * threads / rates.instructionsPerCycle);
    double stepWait =
        rates.stepLatency + fetching * rates.instructionLatency +
        real(product(fragments) * schedule.getTaps()) * machine.matrixLatency;

    double finishing =
               epilogue * (contraction.multipliesBytes() ? 1 : kEpilogueShare) +
               kResultInstructions,
           parts = schedule.getInRegisters() ? 0 : real(subgroups[2]);
    double finishWork =
        rates.launchCycles +
        results *
            (parts * kResultSharedBytes / rates.sharedBytesPerCycle +
             finishing / rates.instructionsPerCycle +
             (storesResults ? kResultGlobalBytes / rates.cacheBytesPerCycle
                            : 0));
    if (contraction.k.axes.size() > 1)
      finishWork += std::ceil(lhsBytes * patches / 16 / threads) * threads *
                    kSetupInstructions / rates.instructionsPerCycle;
    double finishWait = rates.finishLatency + results / threads *
                                                  (finishing + parts) *
                                                  rates.instructionLatency;

    double steps = real(tiling.steps.getTypical());
    return {
        getTypical(tiling.groups).front(),
        tiling.threads,
        registers,
        tiling.sharedVectors * 16,
        steps * stepWork + finishWork,
        steps * stepWait +
            (1 + (steps - 1) / std::sqrt(real(schedule.getPipelineDepth()))) *
                machine.loadLatency +
            finishWait};
  }

  MLIRContext *context;
  const Contraction &contraction;
  const Target &target;
  const MachineModel &machine;
  Rates rates;
  Legality legality;
  Three fragment, extents;
  int64_t strip = 0;
  bool isStage, readsShared, storesResults, hasWeights;
  double lhsFetch, rhsFetch, epilogue = 0;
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
