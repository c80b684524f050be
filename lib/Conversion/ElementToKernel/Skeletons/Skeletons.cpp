#include "Skeletons/Skeletons.h"
#include "weft/Analysis/Access.h"
#include "weft/Schedule/FragmentEpilogue.h"

using namespace mlir;

namespace weft {

/// Whether there is a shape, and a schedule's fragments have it.
static bool hasSides(const MatrixShape *shape, ArrayRef<int64_t> sides) {
  return shape &&
         sides ==
             ArrayRef({shape->m, shape->n, shape->k}).take_front(sides.size());
}

/// The contraction that a matrix schedule applies to, if the passes before have
/// prepared it.
static std::optional<Contraction> matchScheduled(const Domain &domain,
                                                 MatrixTilesAttr schedule,
                                                 const Target &target) {
  std::optional<Contraction> whole = Contraction::match(domain.kernel),
                             part = Contraction::match(domain);
  if (!whole || !part ||
      !hasSides(part->findMatrixShape(target), schedule.getFragment()))
    return std::nullopt;
  ReadOp weights = whole->getWeights();
  if (weights && weights.getTensor().getType().getShape() !=
                     ArrayRef(getPackedShape(*whole, schedule)))
    return std::nullopt;
  if (schedule.getDirect() &&
      (!weights || domain.isStage || part->multipliesBytes()))
    return std::nullopt;
  if (schedule.getInRegisters() &&
      (schedule.getSubgroups()[2] > 1 || schedule.getStrip() ||
       !FragmentEpilogue::match(domain, *part, target)))
    return std::nullopt;
  if (schedule.getPipelineDepth() < 1 || schedule.getTaps() < 1 ||
      (schedule.getStrip() ? schedule.getStrip() < 0 || part->slides.empty() ||
                                 part->countTaps() % schedule.getTaps() != 0
                           : schedule.getTaps() > 1))
    return std::nullopt;
  return part;
}

std::optional<Skeleton> findSkeleton(const Domain &domain, Attribute schedule,
                                     const Target &target) {
  if (auto tiles = dyn_cast_or_null<ThreadTilesAttr>(schedule))
    return Skeleton{tiles.getThreads(),
                    [=](Evaluator &into) { emitThreadTiles(into, tiles); }};
  if (auto tiles = dyn_cast_or_null<MatrixTilesAttr>(schedule))
    if (std::optional<Contraction> contraction =
            matchScheduled(domain, tiles, target))
      return Skeleton{
          product(tiles.getSubgroups()) * target.subgroupSize,
          [=](Evaluator &into) { emitMatrixTiles(into, *contraction, tiles); }};
  if (domain.isStage)
    return std::nullopt;
  if (auto greedy = dyn_cast_or_null<GreedyChoiceAttr>(schedule))
    if (ChooseOp choice = findChoice(domain.kernel))
      return Skeleton{greedy.getThreads(),
                      [=](Evaluator &into) { emitGreedyChoice(into, choice); }};
  if (auto bins = dyn_cast_or_null<SharedBinsAttr>(schedule))
    if (std::optional<Histogram> histogram = Histogram::match(domain.kernel))
      return Skeleton{bins.getThreads(), [=](Evaluator &into) {
                        emitSharedBins(into, *histogram, bins);
                      }};
  if (auto tiles = dyn_cast_or_null<AttentionTilesAttr>(schedule))
    if (std::optional<Attention> attention =
            Attention::match(domain.kernel.getRoot(), target);
        attention &&
        hasSides(target.findMatrixShape("f16", "f32"), tiles.getFragment()))
      return Skeleton{tiles.getSubgroups() * target.subgroupSize,
                      [=](Evaluator &into) {
                        emitAttentionTiles(into, *attention, tiles);
                      }};
  return std::nullopt;
}

} // namespace weft
