#include "Skeletons/Skeletons.h"
#include "FragmentEpilogue.h"
#include "weft/Fusion/Access.h"

using namespace mlir;

namespace weft::codegen {

/// Whether there is a shape, and a schedule's fragments have it.
static bool hasSides(const MatrixShape *shape, ArrayRef<int64_t> sides) {
  return shape &&
         sides ==
             ArrayRef({shape->m, shape->n, shape->k}).take_front(sides.size());
}

/// The contraction that a matrix schedule applies to, if the passes before have
/// prepared it.
static std::optional<Contraction> matchScheduled(const Portion &portion,
                                                 MatrixTilesAttr schedule,
                                                 const Target &target) {
  std::optional<Contraction> whole = Contraction::match(portion.kernel),
                             part = Contraction::match(portion);
  if (!whole || !part ||
      !hasSides(part->findMatrixShape(target), schedule.getFragment()))
    return std::nullopt;
  ReadOp weights = whole->getWeights();
  if (weights && weights.getTensor().getType().getShape() !=
                     ArrayRef(getPackedShape(*whole, schedule)))
    return std::nullopt;
  if (schedule.getDirect() &&
      (!weights || portion.isStage || part->multipliesBytes()))
    return std::nullopt;
  if (schedule.getInRegisters() &&
      (schedule.getSubgroups()[2] > 1 || schedule.getStrip() ||
       !FragmentEpilogue::match(portion, *part, target)))
    return std::nullopt;
  if (schedule.getAhead() < 1 || schedule.getTaps() < 1 ||
      (schedule.getStrip() ? schedule.getStrip() < 0 || part->slides.empty() ||
                                 part->countTaps() % schedule.getTaps() != 0
                           : schedule.getTaps() > 1))
    return std::nullopt;
  return part;
}

std::optional<Skeleton> findSkeleton(const Portion &portion, Attribute schedule,
                                     const Target &target) {
  if (auto tiles = dyn_cast_or_null<ThreadTilesAttr>(schedule)) {
    ThreadTiling tiling(portion, findSweptAxes(portion.kernel.getRoot()), tiles,
                        target);
    return Skeleton{
        tiles.getThreads(), false,
        [=](Evaluator &into) { return emitThreadTiles(into, tiles); },
        tiling.groups};
  }
  if (auto tiles = dyn_cast_or_null<MatrixTilesAttr>(schedule))
    if (std::optional<Contraction> contraction =
            matchScheduled(portion, tiles, target))
      return Skeleton{product(tiles.getSubgroups()) * target.subgroupSize, true,
                      [=](Evaluator &into) {
                        return emitMatrixTiles(into, *contraction, tiles);
                      }};
  if (portion.isStage)
    return std::nullopt;
  if (auto greedy = dyn_cast_or_null<GreedyChoiceAttr>(schedule))
    if (ChooseOp choice = findChoice(portion.kernel))
      return Skeleton{greedy.getThreads(), false, [=](Evaluator &into) {
                        return emitGreedyChoice(into, choice);
                      }};
  if (auto bins = dyn_cast_or_null<SharedBinsAttr>(schedule))
    if (std::optional<Histogram> histogram = Histogram::match(portion.kernel))
      return Skeleton{bins.getThreads(), false, [=](Evaluator &into) {
                        return emitSharedBins(into, *histogram, bins);
                      }};
  if (auto tiles = dyn_cast_or_null<AttentionTilesAttr>(schedule))
    if (std::optional<Attention> attention =
            Attention::match(portion.kernel.getRoot(), target);
        attention &&
        hasSides(target.findMatrixShape("f16", "f32"), tiles.getFragment()))
      return Skeleton{tiles.getSubgroups() * target.subgroupSize, true,
                      [=](Evaluator &into) {
                        return emitAttentionTiles(into, *attention, tiles);
                      }};
  return std::nullopt;
}

} // namespace weft::codegen
