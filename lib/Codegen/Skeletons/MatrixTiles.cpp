// A contraction on the matrix units. Each step, the workgroup evaluates a slice
// of each operand into shared memory, so an operand may be any element code: a
// convolution's window, a border, a cast. The next slice is fetched into
// registers while this one is multiplied.

#include "Skeletons/MatrixTile.h"

using namespace mlir;

namespace weft::codegen {

MatrixTile::MatrixTile(Evaluator &evaluator, const Contraction &contraction,
                       MatrixTilesAttr schedule)
    : evaluator(evaluator), shader(evaluator.shader),
      indexer(evaluator.indexer), contraction(contraction), schedule(schedule),
      tiling(contraction, schedule, shader.getTarget()),
      fragment(schedule.getFragment()), fragments(schedule.getFragments()),
      shared(shader.getScratch(shader.getWordsType(4), tiling.sharedWords)),
      thread(indexer.getThread(/*bySubgroup=*/true)),
      subgroup(delinearize(thread.floorDiv(shader.getTarget().subgroupSize),
                           schedule.getSubgroups())) {}

namespace {

using Panel = MatrixTiling::Panel;

class MatrixTiles : MatrixTile {
public:
  using MatrixTile::MatrixTile;

  Grid emit() {
    return evaluator.forEachGroup(tiling.groups, [&](const Index &group) {
      Point tile = delinearize(group, {contraction.batches.size,
                                       tiling.rowTiles, tiling.columnTiles});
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
  Values accumulate(Values state) {
    size_t count = state.size();
    state.append(fetch(0));
    prefetchEpilogue(*this);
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
    Values fetched = fetchOperand(tiling.lhs, contraction.lhs, step);
    fetched.append(schedule.getDirect()
                       ? fetchWeights(step)
                       : fetchOperand(tiling.rhs, contraction.rhs, step));
    return fetched;
  }

  Values fetchOperand(const Panel &panel, Value operand, const Index &step) {
    bool isLhs = &panel == &tiling.lhs;
    // Packed weights are padded with zeros to whole tiles.
    bool padded = !isLhs && contraction.getWeights();
    int64_t extent = (isLhs ? contraction.rows : contraction.columns).size;
    auto locate = [&](const Index &line, const Index &place) {
      Index across =
          (isLhs ? firstRow : firstColumn) + (panel.alongDepth ? line : place);
      // Spare lines are never stored; repeating the last spares bounds checks.
      if (panel.alongDepth && !padded)
        across = across.atMost(extent - 1);
      return std::pair(isLhs ? getPoint(across, 0) : getPoint(0, across),
                       step * tiling.depth + (panel.alongDepth ? place : line));
    };
    // Their zeros cancel any integer, but not a NaN.
    bool cancelled = contraction.getWeights() && contraction.multipliesBytes();
    return fetchPanel(evaluator, thread, panel,
                      {contraction.fold, operand, locate, padded || cancelled,
                       tiling.perWord});
  }

  Values fetchWeights(const Index &step) {
    Buffer weights =
        evaluator.getOperandBuffer(contraction.getWeights().getTensor());
    Array words = shader.bindBuffer(
        weights.slot.binding, shader.getWordsType(4), Array::Kind::ReadOnly);
    Type type = shader.getFragmentType(FragmentUse::Rhs, fragment.k, fragment.n,
                                       contraction.element);
    Values loaded;
    for (int64_t k : llvm::seq(fragments.k))
      for (int64_t n : llvm::seq(fragments.n)) {
        Index first = linearize(
            {batch, (firstColumn + getColumn(n)).floorDiv(fragment.n),
             (step * tiling.depth + getDepth(k)).floorDiv(fragment.k), 0, 0},
            weights.type.getShape());
        loaded.push_back(shader.loadFragment(
            type, words,
            indexer.compute(first.floorDiv(tiling.perWord) +
                            weights.slot.byteOffset / 16),
            fragment.k / tiling.perWord, /*columnMajor=*/true));
      }
    return loaded;
  }

  Value loadFragment(FragmentUse use, const Index &across, const Index &depth) {
    bool isLhs = use == FragmentUse::Lhs;
    const Panel &panel = isLhs ? tiling.lhs : tiling.rhs;
    Index place = (panel.alongDepth ? across : depth) * panel.getStride() +
                  (panel.alongDepth ? depth : across).floorDiv(tiling.perWord);
    return shader.loadFragment(
        shader.getFragmentType(use, isLhs ? fragment.m : fragment.k,
                               isLhs ? fragment.k : fragment.n,
                               contraction.element),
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
          sum = shader.multiplyAdd(left, right[n], sum,
                                   contraction.element.isUnsignedInteger());
        }
      }
    }
    return sums;
  }
};

} // namespace

Grid emitMatrixTiles(Evaluator &evaluator, const Contraction &contraction,
                     MatrixTilesAttr schedule) {
  return MatrixTiles(evaluator, contraction, schedule).emit();
}

} // namespace weft::codegen
