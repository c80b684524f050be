// A contraction on the matrix units. Each step, the workgroup evaluates a slice
// of each operand into shared memory, so an operand may be any element code: a
// convolution's window, a border, a cast. The loop is pipelined later, so that
// the next slices are fetched into registers while this one is multiplied.

#include "Skeletons/MatrixTile.h"

using namespace mlir;
using weft::kernel::FragmentUse;

namespace weft {

MatrixTile::MatrixTile(Evaluator &evaluator, const Contraction &contraction,
                       MatrixTilesAttr schedule)
    : evaluator(evaluator), builder(evaluator.builder),
      indexer(evaluator.indexer), contraction(contraction),
      whole(*Contraction::of(evaluator.kernel)), schedule(schedule),
      tiling(contraction, schedule, evaluator.target),
      lanes(MatrixLanes::of(contraction, schedule, evaluator.target)),
      fragment(schedule.getFragment()), fragments(schedule.getFragments()),
      shared(tiling.sharedVectors ? builder.scratch(builder.getWordsType(4),
                                                    tiling.sharedVectors)
                                  : Value()),
      thread(indexer.getThread(/*bySubgroup=*/true)),
      lane(thread.mod(builder.getSubgroupSize())),
      subgroup(delinearize(thread.floorDiv(builder.getSubgroupSize()),
                           schedule.getSubgroups())) {
  if (lanes)
    relyOn(builder, *lanes);
}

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
    all = indexer.both(all, indexer.isWithin(index, extent));
  return all;
}

namespace {

using Panel = MatrixTiling::Panel;

class MatrixTiles : MatrixTile {
public:
  using MatrixTile::MatrixTile;

  void emit() {
    evaluator.forEachTile(
        {contraction.batch.size, tiling.rowTiles, tiling.columnTiles},
        {1, tiling.rows, tiling.columns}, [&](const Point &tile) {
          batch = tile[0];
          firstRow = tile[1] * tiling.rows;
          firstColumn = tile[2] * tiling.columns;
          finishTile(*this, accumulate());
        });
  }

private:
  /// An iteration takes all the steps of one patch.
  Values accumulate() {
    Values zeros(fragments.m * fragments.n,
                 kernel::FragmentZeroOp::create(
                     builder, builder.getFragmentType(FragmentUse::Accumulator,
                                                      fragment.m, fragment.n,
                                                      contraction.element)));
    Extent patches = tiling.steps.floorDiv(tiling.stepsPerPatch);
    // Only a constant count lets the last steps stand apart from the loop.
    bool pastEnd = !patches.isConstant();
    auto pipeline = builder.getAttr<kernel::PipelineAttr>(
        tiling.pipelineDepth * countFetchesPerStep(), pastEnd, /*early=*/false);
    return builder.loop(
        patches, zeros,
        [&](Value number, Values sums) {
          Index patch =
              indexer.makeIndex(number, {0, pastEnd ? patches : patches - 1});
          for (int64_t phase : llvm::seq(tiling.stepsPerPatch))
            takeStep(sums, patch * tiling.stepsPerPatch + phase, phase);
          return sums;
        },
        NamedAttribute(kernel::kPipelineAttr, pipeline));
  }

  /// Lanes fetch a slice at a time, each as soon as its registers are free.
  int64_t countFetchesPerStep() const {
    return hasWeightsByLane()
               ? schedule.getTaps() * fragments.k / getSliceSize()
               : 1;
  }
  int64_t getSliceSize() const { return lanes ? lanes->depthGroup : 1; }

  /// `phase` tells how many steps of the patch came before.
  void takeStep(Values &sums, const Index &step, int64_t phase) {
    Values fetched = builder.fetch(
        [&] { return fetchStep(*this, step, /*withLhs=*/phase == 0); });
    ArrayRef<Value> rest = fetched;
    if (phase == 0)
      rest = stagePanel(evaluator, shared, thread, tiling.lhs, rest);
    rest = stagePanel(evaluator, shared, thread, tiling.rhs, rest);
    // Direct weights leave shared memory alone while a patch lasts.
    bool stages = !schedule.getDirect(), shares = !schedule.getDirectLhs();
    if (shares && (stages || phase == 0))
      builder.barrier();
    for (int64_t tap : llvm::seq(schedule.getTaps()))
      for (int64_t k = 0; k < fragments.k; k += getSliceSize()) {
        if (hasWeightsByLane() && (tap > 0 || k > 0))
          rest = fetched =
              builder.fetch([&] { return fetchSlice(*this, step, tap, k); });
        multiply(sums, phase, tap, k, rest);
      }
    if (shares && (stages || phase == tiling.stepsPerPatch - 1))
      builder.barrier();
  }

  kernel::FragmentType getType(FragmentUse use) {
    bool isLhs = use == FragmentUse::Lhs;
    return builder.getFragmentType(use, isLhs ? fragment.m : fragment.k,
                                   isLhs ? fragment.k : fragment.n,
                                   contraction.element);
  }

  Value loadFragment(FragmentUse use, const Index &across, const Index &depth) {
    bool isLhs = use == FragmentUse::Lhs;
    const Panel &panel = isLhs ? tiling.lhs : tiling.rhs;
    Index place = (panel.alongDepth ? across : depth) * panel.getStride() +
                  (panel.alongDepth ? depth : across).floorDiv(panel.perVector);
    return builder.loadFragment(getType(use), shared,
                                indexer.compute(place + panel.offset),
                                panel.getStride(),
                                /*columnMajor=*/isLhs != panel.alongDepth);
  }

  /// Adds the products of a slice of one of a step's taps, and uses up its
  /// `direct` operands.
  void multiply(Values &sums, int64_t phase, int64_t tap, int64_t first,
                ArrayRef<Value> &direct) {
    int64_t firstLine = 0;
    if (tiling.grid) {
      auto [plane, distance] =
          tiling.grid->locateTap(phase * schedule.getTaps() + tap);
      firstLine = plane * (tiling.rows + tiling.grid->halo) + distance;
    }
    auto slice = llvm::seq(first, first + getSliceSize());
    Values right;
    for (int64_t k : slice)
      for (int64_t n : llvm::seq(fragments.n))
        if (!schedule.getDirect())
          right.push_back(loadFragment(FragmentUse::Rhs, getColumn(n),
                                       getDepth(k) + tap * tiling.depth));
        else if (lanes)
          right.push_back(
              joinFragment(builder, getType(FragmentUse::Rhs), direct));
        else
          right.push_back(direct.consume_front());
    for (int64_t m : llvm::seq(fragments.m))
      for (int64_t k : slice) {
        Value left =
            schedule.getDirectLhs()
                ? joinFragment(builder, getType(FragmentUse::Lhs), direct)
                : loadFragment(FragmentUse::Lhs, getRow(m) + firstLine,
                               getDepth(k));
        for (int64_t n : llvm::seq(fragments.n)) {
          Value &sum = sums[m * fragments.n + n];
          sum = kernel::MmaOp::create(builder, left,
                                      right[(k - first) * fragments.n + n], sum,
                                      contraction.element.isUnsignedInteger());
        }
      }
  }
};

} // namespace

void emitMatrixTiles(Evaluator &evaluator, const Contraction &contraction,
                     MatrixTilesAttr schedule) {
  MatrixTiles(evaluator, contraction, schedule).emit();
}

} // namespace weft
