#include "weft/Dialect/Kernel/Indexer.h"
#include "weft/Dialect/Kernel/Passes.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_DISTRIBUTETILES
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

void distribute(TilesOp tiles) {
  FuncOp function = tiles.getParentOp();
  KernelBuilder builder(function);
  Indexer indexer(builder);
  builder.moveTo(tiles);
  Shape grid = function.getGrid();
  Index group = 0;
  Extent stride = 1;
  for (auto [id, extent] :
       llvm::zip_equal(std::array{Id::GroupX, Id::GroupY, Id::GroupZ}, grid)) {
    if (extent != 1)
      group =
          group + indexer.makeIndex(builder.id(id), {0, extent - 1}) * stride;
    stride *= extent;
  }
  indexer.whenWithin(group, tiles.getCount(), [&](const Index &number) {
    for (auto [argument, index] :
         llvm::zip_equal(tiles.getBody()->getArguments(),
                         delinearize(number, tiles.getCounts())))
      argument.replaceAllUsesWith(indexer.compute(index));
    builder.getBlock()->getOperations().splice(
        builder.getInsertionPoint(), tiles.getBody()->getOperations());
  });
  tiles.erase();
}

struct DistributeTilesPass : impl::DistributeTilesBase<DistributeTilesPass> {
  void runOnOperation() override {
    for (TilesOp tiles : llvm::to_vector(getOperation().getOps<TilesOp>()))
      distribute(tiles);
  }
};

} // namespace
} // namespace weft
