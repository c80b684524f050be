// A contraction on the matrix units. Each step, the workgroup evaluates a slice
// of each operand into shared memory, so an operand may be any element code: a
// convolution's window, a border, a cast. The next slice is fetched into
// registers while this one is multiplied. The sums then pass through shared
// memory, where a split depth is added up, to the threads that run the
// epilogue.

#include "Skeletons/Skeletons.h"

using namespace mlir;

namespace weft::codegen {
namespace {

using Panel = MatrixTiling::Panel;
constexpr int64_t kHalves = MatrixTiling::kHalvesPerWord;
constexpr int64_t kSums = MatrixTiling::kSumsPerWord;

/// A quantity for each of the rows, the columns and the depth.
template <typename T>
struct Triple {
  explicit Triple(ArrayRef<T> all) : m(all[0]), n(all[1]), k(all[2]) {}
  T m, n, k;
};

class MatrixTiles {
public:
  MatrixTiles(Evaluator &evaluator, const Contraction &contraction,
              MatrixTilesAttr schedule)
      : evaluator(evaluator), shader(evaluator.shader),
        indexer(evaluator.indexer), contraction(contraction),
        schedule(schedule),
        tiling(contraction, schedule, shader.getTarget(),
               contraction.runsAlongDepth(contraction.lhs),
               contraction.getWeights() ||
                   contraction.runsAlongDepth(contraction.rhs)),
        fragment(schedule.getFragment()), fragments(schedule.getFragments()),
        shared(
            shader.declareShared(shader.getWordsType(4), tiling.sharedWords)),
        thread(indexer.getThread(/*bySubgroup=*/true)),
        subgroup(delinearize(thread.floorDiv(shader.getTarget().subgroupSize),
                             schedule.getSubgroups())) {}

  Grid emit() {
    return indexer.forEachGroup(tiling.groups, [&](const Index &group) {
      Point tile = delinearize(group, {contraction.batches.size,
                                       tiling.rowTiles, tiling.columnTiles});
      batch = tile[0];
      firstRow = tile[1] * tiling.rows;
      firstColumn = tile[2] * tiling.columns;
      finish(accumulate());
    });
  }

private:
  Values accumulate() {
    size_t count = fragments.m * fragments.n;
    Values state(count, shader.zeroFragment(shader.getFragmentType(
                            FragmentUse::Accumulator, fragment.m, fragment.n)));
    state.append(fetch(0));
    if (tiling.rows * tiling.columns <= 2 * tiling.threads * tiling.run)
      prefetchEpilogue(0);

    auto takeStep = [&](ArrayRef<Value> carried, std::optional<Index> next) {
      ArrayRef<Value> fetched = carried.drop_front(count);
      for (const Panel &panel : {tiling.lhs, tiling.rhs})
        fetched = stagePanel(evaluator, shared, thread, panel, fetched);
      shader.barrier();
      Values ahead = next ? fetch(*next) : Values();
      Values sums = multiply(Values(carried.take_front(count)), fetched);
      shader.barrier();
      sums.append(ahead);
      return sums;
    };
    state = indexer.loop(tiling.steps - 1, state,
                         [&](const Index &step, const Values &carried) {
                           return takeStep(carried, step + 1);
                         });
    return takeStep(state, std::nullopt);
  }

  /// This thread's words of each panel, then its subgroup's direct fragments.
  Values fetch(const Index &step) {
    Values fetched = fetchPanel(tiling.lhs, contraction.lhs, step);
    fetched.append(schedule.getDirect()
                       ? fetchWeights(step)
                       : fetchPanel(tiling.rhs, contraction.rhs, step));
    return fetched;
  }

  int64_t countTurns(const Panel &panel) const {
    return ceilDiv(panel.lines * panel.wordsPerLine, tiling.threads);
  }

  Values fetchPanel(const Panel &panel, Value operand, const Index &step) {
    Values words;
    for (int64_t turn : llvm::seq(countTurns(panel))) {
      Index word = thread + turn * tiling.threads;
      words.push_back(fetchWord(operand, panel.alongDepth,
                                word.floorDiv(panel.wordsPerLine),
                                word.mod(panel.wordsPerLine) * kHalves, step));
    }
    return words;
  }

  Value fetchWord(Value operand, bool alongDepth, const Index &line,
                  const Index &start, const Index &step) {
    bool isLhs = operand == contraction.lhs;
    // Packed weights are padded with zeros to whole tiles.
    bool padded = !isLhs && contraction.getWeights();
    int64_t extent = (isLhs ? contraction.rows : contraction.columns).size;
    SmallVector<Point> points;
    SmallVector<Index> depths;
    for (int64_t lane : llvm::seq(kHalves)) {
      Index across =
          (isLhs ? firstRow : firstColumn) + (alongDepth ? line : start + lane);
      Index depth = step * tiling.depth + (alongDepth ? start + lane : line);
      // Spare lines are never stored; repeating the last spares bounds checks.
      if (alongDepth && !padded)
        across = across.atMost(extent - 1);
      points.push_back(isLhs ? contraction.getPoint(batch, across, 0)
                             : contraction.getPoint(batch, 0, across));
      depths.push_back(depth);
    }
    return fetchOperandWord(evaluator, contraction.fold, operand, points,
                            depths, padded);
  }

  Values fetchWeights(const Index &step) {
    Buffer weights =
        evaluator.getOperandBuffer(contraction.getWeights().getTensor());
    Array words = shader.bindBuffer(
        weights.slot.binding, shader.getWordsType(4), Array::Kind::ReadOnly);
    Type type =
        shader.getFragmentType(FragmentUse::Rhs, fragment.k, fragment.n);
    Values loaded;
    for (int64_t k : llvm::seq(fragments.k))
      for (int64_t n : llvm::seq(fragments.n)) {
        Index first = linearize(
            {batch, (firstColumn + getColumn(n)).floorDiv(fragment.n),
             (step * tiling.depth + getDepth(k)).floorDiv(fragment.k), 0, 0},
            weights.type.getShape());
        loaded.push_back(
            shader.loadFragment(type, words,
                                indexer.compute(first.floorDiv(kHalves) +
                                                weights.slot.byteOffset / 16),
                                fragment.k / kHalves, /*columnMajor=*/true));
      }
    return loaded;
  }

  // Where this subgroup's fragments start in the workgroup's step.
  Index getRow(int64_t m) const {
    return (subgroup.m * fragments.m + m) * fragment.m;
  }
  Index getColumn(int64_t n) const {
    return (subgroup.n * fragments.n + n) * fragment.n;
  }
  Index getDepth(int64_t k) const {
    return (subgroup.k * fragments.k + k) * fragment.k;
  }

  Value loadFragment(FragmentUse use, const Index &across, const Index &depth) {
    bool isLhs = use == FragmentUse::Lhs;
    const Panel &panel = isLhs ? tiling.lhs : tiling.rhs;
    Index place = (panel.alongDepth ? across : depth) * panel.getStride() +
                  (panel.alongDepth ? depth : across).floorDiv(kHalves);
    return shader.loadFragment(
        shader.getFragmentType(use, isLhs ? fragment.m : fragment.k,
                               isLhs ? fragment.k : fragment.n),
        shared, indexer.compute(place + panel.offset), panel.getStride(),
        /*columnMajor=*/isLhs != panel.alongDepth);
  }

  Values multiply(Values sums, ArrayRef<Value> direct) {
    for (int64_t k : llvm::seq(fragments.k)) {
      Values right;
      for (int64_t n : llvm::seq(fragments.n))
        right.push_back(direct.empty() ? loadFragment(FragmentUse::Rhs,
                                                      getColumn(n), getDepth(k))
                                       : direct[k * fragments.n + n]);
      for (int64_t m : llvm::seq(fragments.m)) {
        Value left = loadFragment(FragmentUse::Lhs, getRow(m), getDepth(k));
        for (int64_t n : llvm::seq(fragments.n)) {
          Value &sum = sums[m * fragments.n + n];
          sum = shader.multiplyAdd(left, right[n], sum);
        }
      }
    }
    return sums;
  }

  /// Some neighbouring results, and where their sums wait in shared memory.
  struct Run {
    SmallVector<Point> points;
    Values guards;
    Index firstWord;
  };

  int64_t countRuns() const {
    return tiling.rowsPerRound * tiling.columns / tiling.run;
  }

  int64_t countRounds() const {
    return fragments.m / tiling.fragmentRowsPerRound;
  }

  SmallVector<Index> listOwnRuns() const {
    SmallVector<Index> numbers;
    for (int64_t turn : llvm::seq(ceilDiv(countRuns(), tiling.threads)))
      numbers.push_back(thread + turn * tiling.threads);
    return numbers;
  }

  void prefetchEpilogue(int64_t round) {
    for (const Index &number : listOwnRuns())
      evaluator.prefetchEpilogue(locateRun(round, number).points);
  }

  Run locateRun(int64_t round, const Index &number) {
    int64_t perSubgroup = tiling.fragmentRowsPerRound * fragment.m;
    Index line = number.floorDiv(tiling.columns / tiling.run);
    Index start = number.mod(tiling.columns / tiling.run) * tiling.run;
    Index row = firstRow +
                line.floorDiv(perSubgroup) * fragments.m * fragment.m +
                line.mod(perSubgroup) + round * perSubgroup;
    Value exists = shader.both(indexer.isWithin(number, countRuns()),
                               indexer.isWithin(row, contraction.rows.size));
    Run run{{}, {}, line * tiling.sumStride + start.floorDiv(kSums)};
    for (int64_t lane : llvm::seq(tiling.run)) {
      Index column = firstColumn + start + lane;
      run.points.push_back(contraction.getPoint(batch, row, column));
      run.guards.push_back(shader.both(
          exists, indexer.isWithin(column, contraction.columns.size)));
    }
    return run;
  }

  void stageSums(ArrayRef<Value> sums, int64_t round) {
    int64_t count = tiling.fragmentRowsPerRound;
    for (int64_t m : llvm::seq(count))
      for (int64_t n : llvm::seq(fragments.n)) {
        Index line = subgroup.k * tiling.rowsPerRound +
                     (subgroup.m * count + m) * fragment.m;
        shader.storeFragment(sums[(round * count + m) * fragments.n + n],
                             shared,
                             indexer.compute(line * tiling.sumStride +
                                             getColumn(n).floorDiv(kSums)),
                             tiling.sumStride);
      }
  }

  Values addUpRun(const Index &firstWord) {
    Values totals(tiling.run);
    for (int64_t part : llvm::seq(schedule.getSubgroups()[2]))
      for (int64_t word : llvm::seq(tiling.run / kSums)) {
        Index place =
            firstWord + word + part * tiling.rowsPerRound * tiling.sumStride;
        Value loaded = shader.load(shared, indexer.compute(place));
        for (int64_t lane : llvm::seq(kSums)) {
          Value sum = shader.bitcast(shader.extract(loaded, lane),
                                     shader.types().getF32Type());
          Value &total = totals[word * kSums + lane];
          total = total ? shader.apply(FloatOp::Add, total, sum) : sum;
        }
      }
    return totals;
  }

  void finish(const Values &sums) {
    for (int64_t round : llvm::seq(countRounds())) {
      prefetchEpilogue(round);
      if (round > 0)
        shader.barrier();
      stageSums(sums, round);
      shader.barrier();
      for (const Index &number : listOwnRuns()) {
        Run run = locateRun(round, number);
        shader.when(indexer.isWithin(number, countRuns()), [&] {
          Frame frame(tiling.run);
          frame.bind(*contraction.root.getBody(), run.points);
          frame.values[contraction.fold.getResult(0)] = addUpRun(run.firstWord);
          evaluator.storeResults(frame, run.points, run.guards);
        });
      }
    }
  }

  Evaluator &evaluator;
  Shader &shader;
  Indexer &indexer;
  const Contraction &contraction;
  MatrixTilesAttr schedule;
  MatrixTiling tiling;
  Triple<int64_t> fragment, fragments;
  Array shared;
  Index thread;
  Triple<Index> subgroup;
  Index batch, firstRow, firstColumn;
};

} // namespace

Grid emitMatrixTiles(Evaluator &evaluator, const Contraction &contraction,
                     MatrixTilesAttr schedule) {
  return MatrixTiles(evaluator, contraction, schedule).emit();
}

} // namespace weft::codegen
