// How the matrix skeleton gets a step's operands into registers.

#include "Skeletons/MatrixTile.h"

using namespace mlir;
using weft::kernel::FragmentUse;

namespace weft {
namespace {

using Panel = MatrixTiling::Panel;

class MatrixOperands : MatrixTile {
public:
  explicit MatrixOperands(const MatrixTile &tile) : MatrixTile(tile) {}

  Values fetchLhs(const Index &step) {
    if (tiling.grid)
      return fetchPatch(*tiling.grid, step.floorDiv(tiling.stepsPerPatch));
    return fetchOperand(tiling.lhs, contraction.lhs, step);
  }

  Values fetchSlice(const Index &step, int64_t tap, int64_t first) {
    Values words = fetchWeightsByLane(step, tap, first);
    if (schedule.getDirectLhs())
      words.append(fetchLhsByLane(step, first));
    return words;
  }

  Values fetchRhs(const Index &step) {
    if (hasWeightsByLane())
      return fetchSlice(step, 0, 0);
    if (schedule.getDirect())
      return fetchFragments(step);
    if (contraction.getWeights())
      return fetchWeights(step);
    return fetchOperand(tiling.rhs, contraction.rhs, step);
  }

private:
  PanelSource getSource(Value operand, decltype(PanelSource::locate) locate) {
    // The zeros that pad packed weights cancel any integer, but not a NaN.
    bool cancelled = contraction.getWeights() && contraction.multipliesBytes();
    return {contraction.reduction, operand, locate, !cancelled};
  }

  Values fetchLocated(const Panel &panel, Value operand,
                      decltype(PanelSource::locate) locate) {
    return fetchPanel(evaluator, thread, panel, getSource(operand, locate));
  }

  Values fetchLhsByLane(const Index &step, int64_t first) {
    auto locate = [&](const Index &row, const Index &place) {
      Index across = firstRow + getRow(0) + row;
      return PanelSource::Place{
          getPoint(across.atMost(contraction.m.size - 1), 0),
          step * tiling.depth + getDepth(first) + lanes->depthOrder(place)};
    };
    return fetchByLane(evaluator, lane, lanes->lhs, fragments.m,
                       lanes->depthGroup, getSource(contraction.lhs, locate));
  }

  Values fetchOperand(const Panel &panel, Value operand, const Index &step) {
    bool isLhs = &panel == &tiling.lhs;
    const Extent &extent = (isLhs ? contraction.m : contraction.n).size;
    return fetchLocated(
        panel, operand, [&](const Index &line, const Index &place) {
          Index across = (isLhs ? firstRow : firstColumn) +
                         (panel.alongDepth ? line : place);
          // Spare lines are never stored; repeating the last spares bounds
          // checks.
          if (panel.alongDepth)
            across = across.atMost(extent - 1);
          return PanelSource::Place{
              isLhs ? getPoint(across, 0) : getPoint(0, across),
              step * tiling.depth + (panel.alongDepth ? place : line)};
        });
  }

  Values fetchPatch(const RowGrid &grid, const Index &number) {
    size_t tapAxes = contraction.k.axes[contraction.slides.size() - 1] + 1;
    return fetchLocated(
        tiling.lhs, contraction.lhs,
        [&](const Index &line, const Index &place) {
          Point at = delinearize(line, {grid.planes, tiling.rows + grid.halo});
          Point tap(tapAxes);
          for (auto [axis, first] :
               llvm::zip(contraction.k.axes, grid.getFirstTap(at[0])))
            tap[axis] = first;
          return PanelSource::Place{getPoint(firstRow + at[1], 0),
                                    number * tiling.depth + place, tap};
        });
  }

  const Buffer &getWeights() const {
    return evaluator.getOperandBuffer(contraction.getWeights().getTensor());
  }

  /// Packing has made a step's panel one block, unless a box starts inside one.
  Values fetchWeights(const Index &step) {
    const Buffer &weights = getWeights();
    Point corner = getPoint(0, 0);
    Index first = whole.n.gather(corner) + firstColumn;
    Values vectors;
    for (auto &[line, vector] : listOwnVectors(builder, thread, tiling.rhs)) {
      Point column = {first.floorDiv(tiling.columns), line};
      if (first.mod(tiling.columns) != 0)
        column = {(first + line).floorDiv(tiling.columns),
                  (first + line).mod(tiling.columns)};
      Index start = linearize({whole.batch.gather(corner), column[0], step,
                               column[1], vector * tiling.rhs.perVector},
                              weights.shape);
      SmallVector<Index> offsets;
      for (int64_t lane : llvm::seq(tiling.rhs.perVector))
        offsets.push_back(start + lane);
      Values values = evaluator.memory.load(weights, offsets);
      values.resize(16 / tiling.elementBytes, builder.integer(0));
      vectors.push_back(evaluator.memory.pack(values, contraction.element));
    }
    return vectors;
  }

  Values fetchWeightsByLane(const Index &step, int64_t tap, int64_t first) {
    const Buffer &weights = getWeights();
    Point corner = getPoint(0, 0);
    Index block = (whole.n.gather(corner) + firstColumn + getColumn(0))
                      .floorDiv(fragment.n);
    Index depth = (step * schedule.getTaps() + tap) * tiling.depth;
    SmallVector<Index> offsets;
    for (int64_t k : llvm::seq(first, first + lanes->depthGroup))
      for (int64_t n : llvm::seq(fragments.n)) {
        // A spare fragment repeats the last.
        Index start =
            linearize({whole.batch.gather(corner),
                       (block + n).atMost(weights.shape[1] - 1),
                       (depth + getDepth(k)).floorDiv(fragment.k), 0, 0},
                      weights.shape);
        for (int64_t element : llvm::seq(lanes->rhs.count))
          offsets.push_back(start + lane * lanes->rhs.count + element);
      }
    return packWords(evaluator, evaluator.memory.load(weights, offsets),
                     contraction.element);
  }

  Values fetchFragments(const Index &step) {
    const Buffer &weights = getWeights();
    Type type = builder.getFragmentType(FragmentUse::Rhs, fragment.k,
                                        fragment.n, contraction.element);
    Values loaded;
    for (int64_t tap : llvm::seq(schedule.getTaps()))
      for (int64_t k : llvm::seq(fragments.k))
        for (int64_t n : llvm::seq(fragments.n)) {
          Index depth =
              (step * schedule.getTaps() + tap) * tiling.depth + getDepth(k);
          Index first = linearize(
              {batch, (firstColumn + getColumn(n)).floorDiv(fragment.n),
               depth.floorDiv(fragment.k), 0, 0},
              weights.shape);
          loaded.push_back(evaluator.memory.loadFragment(
              weights, type, first, fragment.k, /*columnMajor=*/true));
        }
    return loaded;
  }
};

} // namespace

Values fetchStep(const MatrixTile &tile, const Index &step, bool withLhs) {
  MatrixOperands operands(tile);
  Values fetched = withLhs && !tile.schedule.getDirectLhs()
                       ? operands.fetchLhs(step)
                       : Values();
  fetched.append(operands.fetchRhs(step));
  return fetched;
}

Values fetchSlice(const MatrixTile &tile, const Index &step, int64_t tap,
                  int64_t firstFragment) {
  return MatrixOperands(tile).fetchSlice(step, tap, firstFragment);
}

} // namespace weft
