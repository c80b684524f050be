#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Kernel/Passes.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Dialect/Weft/Counts.h"
#include "weft/Format/Container.h"
#include "weft/Target/Target.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_LAUNCHINDIRECTLY
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

constexpr int64_t kRowWords = format::kLaunchBytes / kWordBytes;

/// A launcher in the making. Its first row is a flag, which is 1 if the
/// function is to run, and each other row has the workgroup counts of some
/// dispatches.
struct Launcher {
  void add(DispatchOp dispatch, const Shape &groups) {
    const Shape *known = llvm::find(grids, groups);
    dispatch.setRow(1 + (known - grids.begin()));
    if (known == grids.end())
      grids.push_back(groups);
    dispatches.push_back(dispatch);
  }

  /// The counts that the grids depend on.
  SmallVector<Value> counts;
  SmallVector<Shape> grids;
  SmallVector<DispatchOp> dispatches;
};

/// What must hold for a function to run. A program has neither tensor.
struct Gate {
  /// A launcher's result, whose flag must be set.
  Value launches;
  Value condition;
  bool expected = true;
};

Value emitFlag(KernelBuilder &builder, const Gate &gate) {
  Value zero = builder.integer(0), flag = builder.integer(1);
  auto load = [&](unsigned binding) {
    return builder.load(builder.buffer(binding, /*readOnly=*/true), zero,
                        builder.getI32Type());
  };
  if (gate.condition) {
    Value byte = builder.apply(IntOp::And, load(gate.launches ? 1 : 0), 0xFF);
    flag = builder.select(
        builder.apply(gate.expected ? IntOp::NotEqual : IntOp::Equal, byte, 0),
        flag, zero);
  }
  // Nothing has written the condition if the caller does not run.
  if (gate.launches)
    flag =
        builder.select(builder.apply(IntOp::NotEqual, load(0), 0), flag, zero);
  return flag;
}

void emitLauncher(FuncOp function, const Gate &gate, ArrayRef<Shape> grids,
                  unsigned binding) {
  KernelBuilder builder(function);
  Value zero = builder.integer(0), flag = emitFlag(builder, gate);
  Value rows = builder.buffer(binding, /*readOnly=*/false);
  builder.store(rows, zero, builder.construct({flag, zero, zero, zero}));
  Value runs = builder.apply(IntOp::NotEqual, flag, 0);
  for (auto [number, grid] : llvm::enumerate(grids)) {
    auto words = llvm::map_to_vector(grid, [&](const Extent &count) {
      return builder.select(runs, builder.integer(count), zero);
    });
    words.push_back(zero);
    builder.store(rows, builder.integer(int64_t(number) + 1),
                  builder.construct(words));
  }
}

class Launching {
public:
  Launching(ModuleOp module, const Target &target)
      : symbols(module), target(target) {}

  void run(func::FuncOp function, Location caller, const Gate &gate) {
    SmallVector<Count> counts = findCounts(function);
    Launcher first;
    SmallVector<Launcher, 1> counted;
    for (DispatchOp dispatch : function.getOps<DispatchOp>()) {
      Shape groups = findNeededGroups(dispatch);
      SmallVector<Value> needed = findNeededCounts(groups, counts);
      // Beside the counts, it binds the first launcher's result and its own.
      if (!needed.empty() && std::ssize(needed) + 2 <= target.maxStorageBuffers)
        findLauncher(counted, needed).add(dispatch, groups);
      else if (gate.condition)
        first.add(dispatch, dispatch.getGroupsAttr().getExtents());
    }

    Value launches;
    if (gate.condition)
      launches = insert(first, gate, &function.front().front(), caller);
    for (const Launcher &launcher : counted)
      insert(launcher, {launches, {}}, launcher.dispatches[0],
             launcher.dispatches[0]->getLoc());
    for (Operation &op : function.getOps())
      if (isControl(&op))
        enter(&op, launches);
  }

private:
  /// Only as many as have a tile, where a launcher is worth its barrier.
  Shape findNeededGroups(DispatchOp dispatch) {
    Shape grid = dispatch.getGroupsAttr().getExtents();
    auto function = symbols.lookup<FuncOp>(dispatch.getKernel());
    if (!function || function.getOps<TilesOp>().empty() ||
        product(grid).isAtMost(target.machine.computeUnits))
      return grid;
    Extent tiles = (*function.getOps<TilesOp>().begin()).getCount();
    if (!dependsOnCounts(tiles))
      return grid;
    tiles = tiles.max(0);
    return {tiles.min(grid[0]),
            grid[1] == 1 ? grid[1] : tiles.ceilDiv(grid[0]).min(grid[1]), 1};
  }

  static SmallVector<Value> findNeededCounts(ShapeRef groups,
                                             ArrayRef<Count> counts) {
    SmallVector<Dim> dims;
    for (const Extent &extent : groups)
      extent.collectDims(dims);
    return findCountsAmong(dims, counts);
  }

  static Launcher &findLauncher(SmallVectorImpl<Launcher> &launchers,
                                ArrayRef<Value> counts) {
    for (Launcher &launcher : launchers)
      if (ArrayRef(launcher.counts) == counts)
        return launcher;
    launchers.emplace_back().counts.assign(counts);
    return launchers.back();
  }

  Value insert(const Launcher &launcher, const Gate &gate, Operation *before,
               Location loc) {
    SmallVector<Value> inputs;
    for (Value tensor : {gate.launches, gate.condition})
      if (tensor)
        inputs.push_back(tensor);
    llvm::append_range(inputs, launcher.counts);
    FuncOp function = addKernel(symbols, loc, "launch", /*threads=*/1);
    emitLauncher(function, gate, launcher.grids, inputs.size());

    OpBuilder builder(before);
    Type type = RankedTensorType::get(
        {1 + std::ssize(launcher.grids), kRowWords}, builder.getI32Type());
    auto op = DispatchOp::create(builder, loc, type, function.getSymName(),
                                 inputs, function.getGridAttr(),
                                 ArrayRef(function.getOrigin()));
    op.setLauncher(true);
    for (DispatchOp dispatch : launcher.dispatches)
      dispatch.getLaunchesMutable().assign(op.getResult(0));
    return op.getResult(0);
  }

  /// A body runs only if its caller does, so it takes the caller's `launches`.
  void enter(Operation *control, Value launches) {
    if (launches)
      control->insertOperands(control->getNumOperands(), launches);
    bool expected = true;
    for (func::FuncOp body : getBodies(control)) {
      Gate gate{{}, body.getArgument(0), std::exchange(expected, false)};
      if (launches) {
        (void)body.insertArgument(body.getNumArguments(), launches.getType(),
                                  /*argAttrs=*/{}, control->getLoc());
        gate.launches = body.getArguments().back();
      }
      run(body, control->getLoc(), gate);
    }
  }

  SymbolTable symbols;
  const Target &target;
};

struct LaunchIndirectlyPass : impl::LaunchIndirectlyBase<LaunchIndirectlyPass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Target> resolved = resolveTarget(target, getOperation());
    if (!resolved || failed(checkBodies(getOperation())))
      return signalPassFailure();
    Launching launching(getOperation(), *resolved);
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!isBody(function) &&
          llvm::none_of(function.getOps<DispatchOp>(),
                        std::mem_fn(&DispatchOp::getLauncher)))
        launching.run(function, function.getLoc(), {});
  }
};

} // namespace
} // namespace weft
