// A contraction on the matrix units. Each step, the workgroup evaluates a slice
// of each operand into shared memory, so an operand may be any element code: a
// convolution's window, a border, a cast. The next slices are fetched into
// registers while this one is multiplied.

#include "Skeletons/MatrixTile.h"

using namespace mlir;

namespace weft {

MatrixTile::MatrixTile(Evaluator &evaluator, const Contraction &contraction,
                       MatrixTilesAttr schedule)
    : evaluator(evaluator), shader(evaluator.shader),
      indexer(evaluator.indexer), contraction(contraction),
      whole(Contraction::match(evaluator.kernel).value_or(contraction)),
      schedule(schedule), tiling(contraction, schedule, shader.getTarget()),
      fragment(schedule.getFragment()), fragments(schedule.getFragments()),
      shared(shader.getScratch(shader.getWordsType(4), tiling.sharedVectors)),
      thread(indexer.getThread(/*bySubgroup=*/true)),
      subgroup(delinearize(thread.floorDiv(shader.getTarget().subgroupSize),
                           schedule.getSubgroups())) {}

Point MatrixTile::getPoint(const Index &row, const Index &column) const {
  Point point = contraction.getPoint(batch, tiling.grid ? 0 : row, column);
  if (tiling.grid)
    tiling.grid->scatter(row, point);
  return add(evaluator.origin, point);
}

Value MatrixTile::exists(const Index &row) const {
  if (!tiling.grid)
    return indexer.isWithin(row, contraction.m.size);
  Value all;
  for (auto &[index, extent] : tiling.grid->listLimits(row))
    all = shader.both(all, indexer.isWithin(index, extent));
  return all;
}

namespace {

using Panel = MatrixTiling::Panel;

class MatrixTiles : MatrixTile {
public:
  using MatrixTile::MatrixTile;

  Grid emit() {
    return evaluator.forEachGroup(tiling.groups, [&](const Index &group) {
      Point tile = delinearize(
          group, {contraction.batch.size, tiling.rowTiles, tiling.columnTiles});
      batch = tile[0];
      firstRow = tile[1] * tiling.rows;
      firstColumn = tile[2] * tiling.columns;
      Values sums(fragments.m * fragments.n,
                  shader.zeroFragment(shader.getFragmentType(
                      FragmentUse::Accumulator, fragment.m, fragment.n,
                      contraction.element)));
      finishTile(*this, accumulate(sums));
    });
  }

private:
  /// A step's number, and how many steps of its patch came before.
  struct Step {
    Index number;
    int64_t phase;
  };

  /// The sums, and what has been fetched for each of the next steps.
  struct State {
    Values flatten() const {
      Values all = sums;
      for (const Values &step : fetched)
        all.append(step);
      return all;
    }
    void assign(ArrayRef<Value> all) {
      for (Value &sum : sums)
        sum = all.consume_front();
      for (Values &step : fetched)
        for (Value &vector : step)
          vector = all.consume_front();
    }

    Values sums;
    SmallVector<Values> fetched;
  };

  Step getStep(const Index &start, int64_t distance) const {
    return {start + distance, distance % tiling.stepsPerPatch};
  }

  Values fetch(const Step &step) const {
    return fetchStep(*this, step.number, /*withLhs=*/step.phase == 0);
  }

  Values accumulate(const Values &zeros) {
    int64_t pipelineDepth = tiling.pipelineDepth, period = tiling.period,
            turns = tiling.turns;
    State state{zeros, {}};
    for (int64_t step : llvm::seq(pipelineDepth))
      state.fetched.push_back(fetch(getStep(0, step)));
    prefetchSmallEpilogue(*this);

    state.assign(indexer.loop(
        turns, state.flatten(), [&](const Index &turn, const Values &carried) {
          state.assign(carried);
          for (int64_t step : llvm::seq(period))
            takeStep(state, getStep(turn * period, step),
                     getStep(turn * period, step + pipelineDepth));
          return state.flatten();
        }));
    for (int64_t step : llvm::seq(turns * period, tiling.steps))
      takeStep(state, getStep(0, step),
               step + pipelineDepth < tiling.steps
                   ? std::optional(getStep(0, step + pipelineDepth))
                   : std::nullopt);
    return state.sums;
  }

  void takeStep(State &state, const Step &step,
                const std::optional<Step> &later) {
    Values own = state.fetched.front();
    state.fetched.erase(state.fetched.begin());
    ArrayRef<Value> rest = own;
    if (step.phase == 0)
      rest = stagePanel(evaluator, shared, thread, tiling.lhs, rest);
    rest = stagePanel(evaluator, shared, thread, tiling.rhs, rest);
    // Direct weights leave shared memory alone while a patch lasts.
    bool stages = !schedule.getDirect();
    if (stages || step.phase == 0)
      shader.barrier();
    if (later)
      state.fetched.push_back(fetch(*later));
    else if (state.fetched.empty())
      prefetchEpilogue(*this);
    for (int64_t tap : llvm::seq(schedule.getTaps()))
      multiply(state.sums, step.phase, tap, rest);
    if (stages || step.phase == tiling.stepsPerPatch - 1)
      shader.barrier();
  }

  Value loadFragment(FragmentUse use, const Index &across, const Index &depth) {
    bool isLhs = use == FragmentUse::Lhs;
    const Panel &panel = isLhs ? tiling.lhs : tiling.rhs;
    Index place = (panel.alongDepth ? across : depth) * panel.getStride() +
                  (panel.alongDepth ? depth : across).floorDiv(panel.perVector);
    return shader.loadFragment(
        shader.getFragmentType(use, isLhs ? fragment.m : fragment.k,
                               isLhs ? fragment.k : fragment.n,
                               contraction.element),
        shared, indexer.compute(place + panel.offset), panel.getStride(),
        /*columnMajor=*/isLhs != panel.alongDepth);
  }

  /// Adds the products of one of a step's taps, and uses up its `direct` ones.
  void multiply(Values &sums, int64_t phase, int64_t tap,
                ArrayRef<Value> &direct) {
    int64_t firstLine = 0;
    if (tiling.grid) {
      auto [plane, distance] =
          tiling.grid->locateTap(phase * schedule.getTaps() + tap);
      firstLine = plane * (tiling.rows + tiling.grid->halo) + distance;
    }
    for (int64_t k : llvm::seq(fragments.k)) {
      Values right;
      for (int64_t n : llvm::seq(fragments.n))
        right.push_back(schedule.getDirect()
                            ? direct.consume_front()
                            : loadFragment(FragmentUse::Rhs, getColumn(n),
                                           getDepth(k) + tap * tiling.depth));
      for (int64_t m : llvm::seq(fragments.m)) {
        Value left =
            loadFragment(FragmentUse::Lhs, getRow(m) + firstLine, getDepth(k));
        for (int64_t n : llvm::seq(fragments.n)) {
          Value &sum = sums[m * fragments.n + n];
          sum = shader.multiplyAdd(left, right[n], sum,
                                   contraction.element.isUnsignedInteger());
        }
      }
    }
  }
};

} // namespace

Grid emitMatrixTiles(Evaluator &evaluator, const Contraction &contraction,
                     MatrixTilesAttr schedule) {
  return MatrixTiles(evaluator, contraction, schedule).emit();
}

} // namespace weft
