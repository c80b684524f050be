#include "Hoisting.h"
#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Kernel/Passes.h"
#include "weft/Target/Target.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_PLACELOADS
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

class LoadPlacer {
public:
  explicit LoadPlacer(bool pins) : pins(pins) {}

  void place(PrefetchOp prefetch) const {
    for (Value load : prefetch.getLoads())
      pin(load.getDefiningOp());
    prefetch.erase();
  }

  void place(TilesOp tiles) const {
    hoist(*tiles.getBody(), tiles.getHoist());
    if (tiles.getIdle()) {
      putBehindBranch(tiles);
      hoist(*tiles.getBody(), tiles.getIdle());
    }
    tiles.setHoist(0);
    tiles.setIdle(0);
  }

private:
  void pin(Operation *load) const {
    if (pins)
      setPinned(load, true);
  }

  /// A small kernel's time is that of its loads, one after the other. They go
  /// out together if a branch, always taken, parts them from their uses.
  static void putBehindBranch(TilesOp tiles) {
    KernelBuilder builder(tiles.getParentOp());
    auto &body = tiles.getBody()->getOperations();
    if (body.empty())
      return;
    // Only the ids that the loads need come back before the branch.
    for (IdOp id : llvm::to_vector(tiles.getParentOp().getOps<IdOp>()))
      if (llvm::all_of(id->getUsers(), [&](Operation *user) {
            return tiles->isAncestor(user);
          }))
        id->moveBefore(&body.front());
    Block::iterator first = body.begin();
    builder.moveTo(&*first);
    builder.when(builder.apply(IntOp::ULess, builder.id(Id::GroupX),
                               tiles.getParentOp().getGrid()[0]),
                 [&] {
                   builder.getBlock()->getOperations().splice(
                       builder.getInsertionPoint(), body, first, body.end());
                 });
  }

  /// Moves loads before the first store, loop or barrier of `block`, in order.
  void hoist(Block &block, int64_t registers) const {
    Operation *place = findFirstEffect(block);
    if (!place || !registers)
      return;
    SmallVector<Operation *> loads;
    block.walk([&](Operation *op) {
      if (isReadOnlyLoad(op) && !op->use_empty())
        loads.push_back(op);
    });
    Hoister hoister(place);
    for (Operation *load : loads)
      if (int64_t size = countRegisters(load);
          size <= registers && !hoister.isEarly(load->getResult(0)) &&
          hoister.canMove(load)) {
        hoister.move(load->getResult(0));
        pin(load);
        registers -= size;
      }
  }

  bool pins;
};

struct PlaceLoadsPass : impl::PlaceLoadsBase<PlaceLoadsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (!resolved && !(resolved = resolveTarget(target, getOperation())))
      return signalPassFailure();
    LoadPlacer placer(!resolved->machine.quirks.hasReadOnlyCache);
    getOperation().walk([&](PrefetchOp prefetch) { placer.place(prefetch); });
    for (TilesOp tiles : getOperation().getOps<TilesOp>())
      placer.place(tiles);
  }

  std::optional<Target> resolved;
};

} // namespace
} // namespace weft
