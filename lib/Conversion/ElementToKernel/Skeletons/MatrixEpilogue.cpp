// From the matrix units' sums to a kernel's results, in one of three ways.

#include "Skeletons/MatrixTile.h"
#include "weft/Schedule/FragmentEpilogue.h"

using namespace mlir;

namespace weft {
namespace {

constexpr int64_t kSums = MatrixTiling::kSumsPerVector;
/// The results of a thread whose loads may be on their way at once.
constexpr int64_t kMaxPrefetched = 32;

/// The sums pass through shared memory, where a split depth is added up, to
/// threads that each take a run of neighbours. Any epilogue will do.
class SharedEpilogue : MatrixTile {
public:
  explicit SharedEpilogue(const MatrixTile &tile)
      : MatrixTile(tile),
        rowsPerSubgroup(tiling.fragmentRowsPerRound * fragment.m),
        rounds(fragments.m / tiling.fragmentRowsPerRound) {}

  void prefetch(int64_t round, std::optional<kernel::Step> step = {}) {
    if (round >= rounds)
      return;
    builder.prefetch(step, [&] {
      for (const Index &number : listOwnRuns())
        evaluator.prefetchEpilogue(locateRun(round, number).points);
    });
  }

  int64_t countRoundsAhead() const {
    return kMaxPrefetched / (std::ssize(listOwnRuns()) * tiling.run);
  }

  /// The loads that the epilogue starts with are issued in the first step, if
  /// they are few, and in the last, which has registers to spare.
  void prefetchInSteps() {
    // The registers are held through all steps, so fewer steps allow more.
    int64_t maxRuns = tiling.steps.getTypical() <= 2 ? 4 : 2;
    if (tiling.rows * tiling.columns <= maxRuns * tiling.threads * tiling.run)
      prefetch(0, kernel::Step::First);
    for (int64_t round : llvm::seq(countRoundsAhead()))
      prefetch(round, kernel::Step::Last);
  }

  void emit(const Values &sums) {
    prefetchInSteps();
    for (int64_t round : llvm::seq(rounds)) {
      for (int64_t later : llvm::seq(countRoundsAhead() + 1))
        prefetch(round + later);
      if (round > 0)
        builder.barrier(tiling.finishesBySubgroup);
      stageSums(sums, round);
      builder.barrier(tiling.finishesBySubgroup);
      for (const Index &number : listOwnRuns()) {
        Run run = locateRun(round, number);
        builder.when(indexer.isWithin(number, countRuns()), [&] {
          Frame frame(tiling.run);
          frame.bind(*contraction.root.getBody(), run.points);
          frame.values[contraction.reduction.getResult(0)] =
              addUp(run.firstVector);
          evaluator.storeResults(frame, run.points, run.guards);
        });
      }
    }
    // A stage's next tile reuses the shared memory.
    if (evaluator.domain.isStage && tiling.groups != 1)
      builder.barrier();
  }

private:
  /// Some neighbouring results, and where their sums wait in shared memory.
  struct Run {
    Points points;
    Values guards;
    Index firstVector;
  };

  int64_t countRuns() const {
    return tiling.epilogueRows * tiling.epilogueColumns / tiling.run;
  }

  SmallVector<Index> listOwnRuns() const {
    SmallVector<Index> numbers;
    for (int64_t turn : llvm::seq(ceilDiv(countRuns(), tiling.epilogueThreads)))
      numbers.push_back(thread.mod(tiling.epilogueThreads) +
                        turn * tiling.epilogueThreads);
    return numbers;
  }

  Run locateRun(int64_t round, const Index &number) {
    Index line = number.floorDiv(tiling.epilogueColumns / tiling.run);
    Index start = number.mod(tiling.epilogueColumns / tiling.run) * tiling.run;
    if (tiling.finishesBySubgroup) {
      line = line + subgroup.m * tiling.epilogueRows;
      start = start + subgroup.n * tiling.epilogueColumns;
    }
    Index row = firstRow +
                line.floorDiv(rowsPerSubgroup) * fragments.m * fragment.m +
                line.mod(rowsPerSubgroup) + round * rowsPerSubgroup;
    Value isDue =
        indexer.both(indexer.isWithin(number, countRuns()), exists(row));
    Run run{{}, {}, line * tiling.sumStride + start.floorDiv(kSums)};
    for (int64_t lane : llvm::seq(tiling.run)) {
      Index column = firstColumn + start + lane;
      run.points.push_back(getPoint(row, column));
      run.guards.push_back(
          indexer.both(isDue, indexer.isWithin(column, contraction.n.size)));
    }
    return run;
  }

  void stageSums(ArrayRef<Value> sums, int64_t round) {
    int64_t count = tiling.fragmentRowsPerRound;
    for (int64_t m : llvm::seq(count))
      for (int64_t n : llvm::seq(fragments.n)) {
        Index line = subgroup.k * tiling.rowsPerRound +
                     (subgroup.m * count + m) * fragment.m;
        builder.storeFragment(sums[(round * count + m) * fragments.n + n],
                              shared,
                              indexer.compute(line * tiling.sumStride +
                                              getColumn(n).floorDiv(kSums)),
                              tiling.sumStride);
      }
  }

  Values addUp(const Index &firstVector) {
    Values totals(tiling.run);
    Type type = contraction.reduction.getType(0);
    for (int64_t part : llvm::seq(schedule.getSubgroups()[2])) {
      Index first = firstVector + part * tiling.rowsPerRound * tiling.sumStride;
      for (auto [total, sum] :
           llvm::zip_equal(totals, loadSums(evaluator, shared, first,
                                            tiling.run / kSums, type)))
        total = !total         ? sum
                : type.isF32() ? builder.apply(FloatOp::Add, total, sum)
                               : builder.apply(IntOp::Add, total, sum);
    }
    return totals;
  }

  int64_t rowsPerSubgroup, rounds;
};

/// Each lane finishes the sums that it holds. Any epilogue will do.
class LaneEpilogue : MatrixTile {
public:
  LaneEpilogue(const MatrixTile &tile, const MatrixLanes &known)
      : MatrixTile(tile), layout(known.sums), order(known.columnOrder) {}

  void emit(ArrayRef<Value> sums) {
    int64_t perRound = fragments.n * layout.count;
    // The last step needs no registers for the next one's operands.
    int64_t ahead = std::max<int64_t>(2 * kMaxPrefetched / perRound, 1);
    if (fragments.m * perRound <= kMaxPrefetched / 2)
      for (int64_t m : llvm::seq(fragments.m))
        prefetch(m, kernel::Step::First);
    for (int64_t m : llvm::seq(ahead))
      prefetch(m, kernel::Step::Last);
    for (int64_t m : llvm::seq(fragments.m)) {
      Frame frame(perRound);
      auto [points, guards] = locate(m);
      frame.bind(*contraction.root.getBody(), points);
      for (Value sum : sums.slice(m * fragments.n, fragments.n))
        frame.values[contraction.reduction.getResult(0)].append(
            builder.splitFragment(sum));
      evaluator.storeResults(frame, points, guards);
      prefetch(m + ahead);
    }
  }

private:
  void prefetch(int64_t m, std::optional<kernel::Step> step = {}) {
    if (m < fragments.m)
      builder.prefetch(step,
                       [&] { evaluator.prefetchEpilogue(locate(m).first); });
  }

  /// This lane's points in a row of fragments, and whether each exists.
  std::pair<Points, Values> locate(int64_t m) {
    Points points;
    Values guards;
    for (int64_t n : llvm::seq(fragments.n))
      for (int64_t element : llvm::seq(layout.count)) {
        Point at = layout.locate(lane, element);
        Index row = firstRow + getRow(m) + at[0];
        Index column =
            firstColumn + getColumn(0) + order(at[1] + n * fragment.n);
        points.push_back(getPoint(row, column));
        guards.push_back(indexer.both(
            exists(row), indexer.isWithin(column, contraction.n.size)));
      }
    return {points, guards};
  }

  const LaneLayout &layout;
  const Permutation &order;
};

/// The sums stay in their fragments, and meet fragments of the constants.
class RegisterEpilogue : MatrixTile {
public:
  RegisterEpilogue(const MatrixTile &tile, FragmentEpilogue epilogue)
      : MatrixTile(tile), reads(std::move(epilogue.reads)) {}

  void emit(const Values &sums) {
    for (int64_t n : llvm::seq(fragments.n)) {
      Values operands =
          loadConstants(firstColumn + getColumn(n), sums[0].getType());
      for (int64_t m : llvm::seq(fragments.m)) {
        operands.push_back(sums[m * fragments.n + n]);
        finish(operands, firstRow + getRow(m), firstColumn + getColumn(n));
        operands.pop_back();
      }
    }
  }

private:
  /// Each repeats one row. A spare fragment repeats the last.
  Values loadConstants(const Index &column, Type sumType) {
    Point point = getPoint(0, 0);
    Index inside = column.floorDiv(fragment.n)
                       .atMost(contraction.n.size.floorDiv(fragment.n) - 1) *
                   fragment.n;
    return llvm::map_to_vector(reads, [&](ReadOp read) {
      const Buffer &buffer = evaluator.getOperandBuffer(read.getTensor());
      Index first =
          buffer.locate(FragmentEpilogue::locate(read, point)) + inside;
      return builder.convertFragment(
          evaluator.memory.loadFragment(buffer, sumType, first, /*stride=*/0),
          builder.getF32Type());
    });
  }

  void finish(const Values &operands, const Index &row, const Index &column) {
    Point point = getPoint(row, column);
    Values results = builder.mapFragments(operands, [&](Values elements) {
      Frame frame(1);
      frame.bind(*contraction.root.getBody(), point);
      frame.values[contraction.reduction.getResult(0)] = {elements.back()};
      for (auto [read, element] : llvm::zip(reads, elements))
        evaluator.provideRead(read, element);
      return llvm::map_to_vector(evaluator.evaluateResults(frame, point),
                                 [](const Values &lanes) { return lanes[0]; });
    });
    builder.when(
        indexer.both(exists(row), indexer.isWithin(column, contraction.n.size)),
        [&] {
          for (auto [number, result] : llvm::enumerate(results))
            for (const Buffer &box : evaluator.getResultBuffers(number)) {
              int64_t stride = box.type.getShape().back();
              evaluator.memory.storeFragment(box, result, row * stride + column,
                                             stride);
            }
        });
  }

  SmallVector<ReadOp> reads;
};

} // namespace

void finishTile(const MatrixTile &tile, const Values &sums) {
  if (tile.lanes && tile.schedule.getInRegisters())
    return LaneEpilogue(tile, *tile.lanes).emit(sums);
  std::optional<FragmentEpilogue> inRegisters;
  if (tile.schedule.getInRegisters())
    inRegisters = FragmentEpilogue::match(
        tile.evaluator.domain, tile.contraction, tile.evaluator.target);
  if (inRegisters)
    RegisterEpilogue(tile, *inRegisters).emit(sums);
  else
    SharedEpilogue(tile).emit(sums);
}

} // namespace weft
