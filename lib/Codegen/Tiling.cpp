#include "Tiling.h"
#include "weft/Fusion/Access.h"
#include "weft/Support/Constants.h"

#include <numeric>

using namespace mlir;

namespace weft::codegen {

llvm::SmallBitVector findSweptAxes(ComputeOp root) {
  bool folds = hasFolds(root);
  llvm::SmallBitVector swept(root.getShape().size(), folds);
  for (FoldOp fold : root.getOps<FoldOp>())
    swept.reset(getAxesUsed(fold.getResult(0), root.getBody()));
  for (auto [axis, extent] : llvm::enumerate(root.getShape()))
    if (extent == 1)
      swept.reset(axis);
  return swept;
}

ThreadTiling::ThreadTiling(const Portion &portion,
                           const llvm::SmallBitVector &swept,
                           ThreadTilesAttr schedule, const Target &target) {
  Extents shape = portion.extents;
  if (schedule.getFlat())
    shape = {product(shape)};
  for (auto [axis, extent, tile] :
       llvm::enumerate(shape, schedule.getTile().asArrayRef())) {
    bool sweeps = !schedule.getFlat() && swept[axis];
    foldTile.push_back(sweeps ? 1 : tile);
    foldTiles.push_back(sweeps ? 1 : ceilDiv(extent, tile));
    sweepTile.push_back(sweeps ? tile : 1);
    sweepTiles.push_back(sweeps ? ceilDiv(extent, tile) : 1);
  }
  int64_t team = schedule.getTeam();
  teamsPerGroup = schedule.getThreads() / team;
  groups = ceilDiv(product(foldTiles), teamsPerGroup);
  spacing = schedule.getInterleaved() ? teamsPerGroup : 1;
  shuffles = team > 1 && spacing < target.subgroupSize &&
             schedule.getThreads() % target.subgroupSize == 0 &&
             target.has(feature::kSubgroupShuffle);
  if (team > 1 && !(shuffles && spacing * team <= target.subgroupSize))
    for (FoldOp fold : portion.kernel.getRoot().getOps<FoldOp>()) {
      int64_t words = 0;
      for (Type partial : fold.getResultTypes())
        words += partial.isInteger(64) ? 2 : 1;
      scratchWords = std::max(scratchWords, words * product(foldTile) *
                                                schedule.getThreads());
    }
}

static int64_t getGroupExtent(MatrixTilesAttr schedule, size_t axis) {
  return schedule.getFragment()[axis] * schedule.getFragments()[axis] *
         schedule.getSubgroups()[axis];
}

/// The taps that share a patch.
static int64_t countPatchTaps(const Contraction &contraction,
                              MatrixTilesAttr schedule) {
  return schedule.getStrip() ? contraction.countTaps() : 1;
}

MatrixTiling::MatrixTiling(const Contraction &contraction,
                           MatrixTilesAttr schedule, const Target &target)
    : grid(schedule.getStrip()
               ? std::optional(RowGrid(contraction, schedule.getStrip()))
               : std::nullopt),
      stepsPerPatch(countPatchTaps(contraction, schedule) / schedule.getTaps()),
      rows(getGroupExtent(schedule, 0)), columns(getGroupExtent(schedule, 1)),
      depth(getGroupExtent(schedule, 2)),
      rowTiles(ceilDiv(grid ? grid->rows : contraction.rows.size, rows)),
      columnTiles(ceilDiv(contraction.columns.size, columns)),
      steps(ceilDiv(grid ? contraction.countChannels() : contraction.depth.size,
                    depth) *
            stepsPerPatch),
      ahead(std::min(schedule.getAhead(), steps)),
      period(std::lcm(ahead, stepsPerPatch)), turns((steps - ahead) / period),
      groups(contraction.batches.size * rowTiles * columnTiles),
      threads(product(schedule.getSubgroups()) * target.subgroupSize),
      elementBytes(getByteWidth(contraction.element)),
      sumStride(columns / kSumsPerWord + 1),
      finishesBySubgroup(schedule.getSubgroups()[2] == 1) {
  auto makePanel = [&](size_t axis, int64_t across, int64_t along,
                       bool alongDepth, int64_t offset) {
    int64_t perWord = std::min(16 / elementBytes,
                               schedule.getFragment()[alongDepth ? 2 : axis]);
    return Panel{.alongDepth = alongDepth,
                 .lines = alongDepth ? across : along,
                 .wordsPerLine = (alongDepth ? along : across) / perWord,
                 .offset = offset,
                 .perWord = perWord};
  };
  lhs = makePanel(0, grid ? grid->planes * (rows + grid->halo) : rows, depth,
                  contraction.lhsAlongDepth, 0);
  if (!schedule.getDirect())
    rhs = makePanel(1, columns, depth * schedule.getTaps(),
                    contraction.rhsAlongDepth, lhs.getWords());

  // More rounds cost barriers, and more shared memory costs occupancy.
  int64_t panelWords = lhs.getWords() + rhs.getWords();
  int64_t budget = finishesBySubgroup
                       ? 0
                       : std::max(panelWords, target.maxSharedBytes / 16 / 2);
  int64_t fragmentRows = schedule.getFragments()[0];
  auto getSumWords = [&] {
    rowsPerRound = rows / fragmentRows * fragmentRowsPerRound;
    return schedule.getSubgroups()[2] * rowsPerRound * sumStride;
  };
  fragmentRowsPerRound = fragmentRows;
  while (fragmentRowsPerRound > 1 &&
         (fragmentRows % fragmentRowsPerRound || getSumWords() > budget))
    --fragmentRowsPerRound;
  int64_t sumWords = getSumWords();
  sharedWords = std::max(panelWords, schedule.getInRegisters() ? 0 : sumWords);
  crew = finishesBySubgroup ? target.subgroupSize : threads;
  crewRows =
      rowsPerRound / (finishesBySubgroup ? schedule.getSubgroups()[0] : 1);
  crewColumns = columns / (finishesBySubgroup ? schedule.getSubgroups()[1] : 1);
  run = crewRows * crewColumns >= crew * kHalvesPerWord ? kHalvesPerWord
                                                        : kSumsPerWord;
}

AttentionTiling::AttentionTiling(const Attention &attention,
                                 AttentionTilesAttr schedule,
                                 const Target &target)
    : threads(schedule.getSubgroups() * target.subgroupSize),
      steps(ceilDiv(attention.output.getDepth(),
                    schedule.getKeys() * schedule.getParts())) {
  constexpr int64_t kHalves = MatrixTiling::kHalvesPerWord,
                    kSums = MatrixTiling::kSumsPerWord;
  ArrayRef<int64_t> shape = attention.output.compute.getShape();
  int64_t lines = schedule.getSubgroups() * schedule.getFragment()[0],
          rows = lines / schedule.getParts();
  int64_t side = schedule.getFragment()[1], block = schedule.getKeys();
  int64_t depth = ceilDiv(attention.scores.getDepth(), side) * side;
  int64_t columns = ceilDiv(shape.back(), side) * side;
  rowTiles = ceilDiv(shape[shape.size() - 2], rows);
  groups = product(shape.drop_back(2)) * rowTiles;

  queries = {true, rows, depth / kHalves};
  keys = {true, block * schedule.getParts(), depth / kHalves};
  values = {false, keys.lines, columns / kHalves, keys.getWords()};
  sums = {false, lines, columns / kSums};

  int64_t last =
      std::max(queries.getWords(), keys.getWords() + values.getWords());
  int64_t stride = std::max(block / kSums, block / kHalves + side / kSums) | 1;
  auto makePanel = [&](int64_t first, int64_t words) {
    return MatrixTiling::Panel{true, lines, words, last + first,
                               stride - words};
  };
  scores = makePanel(0, block / kSums);
  weights = makePanel(0, block / kHalves);
  factors = makePanel(weights.wordsPerLine, side / kSums);
  sharedWords = std::max(last + scores.getWords(), sums.getWords());
}

bool takesFourBytes(const Contraction &contraction, ThreadTilesAttr schedule) {
  return contraction.multipliesBytes() && contraction.lhsAlongDepth &&
         contraction.rhsAlongDepth && schedule.getUnroll() &&
         schedule.getUnroll().asArrayRef().back() % 4 == 0;
}

std::array<int64_t, 2> getWeightBlock(const Contraction &contraction,
                                      Attribute schedule) {
  if (auto matrix = dyn_cast<MatrixTilesAttr>(schedule)) {
    if (matrix.getDirect())
      return {matrix.getFragment()[1], matrix.getFragment()[2]};
    return {getGroupExtent(matrix, 1),
            getGroupExtent(matrix, 2) * matrix.getTaps()};
  }
  // Neighbouring threads read neighbouring words: along the depth in a team
  // that splits it, and otherwise along the columns.
  auto threads = cast<ThreadTilesAttr>(schedule);
  auto wholeWords = [&](int64_t size) -> int64_t {
    return llvm::alignTo(size, contraction.multipliesBytes()
                                   ? 16
                                   : MatrixTiling::kHalvesPerWord);
  };
  if (threads.getTeam() > 1 && !threads.getInterleaved())
    return {1, wholeWords(contraction.depth.size)};
  return {wholeWords(contraction.columns.size),
          takesFourBytes(contraction, threads) ? 4 : 1};
}

Extents getPackedShape(const Contraction &contraction, Attribute schedule) {
  auto [columns, depth] = getWeightBlock(contraction, schedule);
  int64_t allColumns = contraction.columns.size;
  int64_t allDepth = contraction.depth.size;
  if (auto matrix = dyn_cast<MatrixTilesAttr>(schedule)) {
    allColumns = llvm::alignTo(allColumns, getGroupExtent(matrix, 1));
    int64_t taps = countPatchTaps(contraction, matrix);
    allDepth = llvm::alignTo(allDepth, getGroupExtent(matrix, 2) * taps);
  }
  return {contraction.batches.size, ceilDiv(allColumns, columns),
          ceilDiv(allDepth, depth), columns, depth};
}

Index reorderDepth(const Contraction &contraction, Attribute schedule,
                   const Index &depth) {
  auto matrix = dyn_cast<MatrixTilesAttr>(schedule);
  if (!matrix || !matrix.getStrip())
    return depth;
  int64_t taps = contraction.countTaps(), run = getGroupExtent(matrix, 2);
  int64_t channels = contraction.countChannels();
  Index channel = depth.mod(channels);
  return (channel.floorDiv(run) * taps + depth.floorDiv(channels)) * run +
         channel.mod(run);
}

} // namespace weft::codegen
