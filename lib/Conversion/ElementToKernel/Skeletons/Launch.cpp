#include "Skeletons/Launch.h"
#include "weft/Dialect/Program/Status.h"
#include "weft/Support/Constants.h"

#include <numeric>

using namespace mlir;

namespace weft {

/// The registers that a thread spends on loading ahead for later stages.
constexpr int64_t kHoisted = 32, kHoistedAlone = 64;

std::optional<Launch> Launch::match(KernelOp kernel, const Target &target) {
  Launch launch;
  launch.kernel = kernel;
  auto stages = llvm::to_vector(kernel.getOps<KernelOp>());
  SmallVector<Attribute> schedules = {kernel.getScheduleAttr()};
  if (stages.empty()) {
    launch.domains.emplace_back(kernel);
  } else if (auto staged = dyn_cast_or_null<StagesAttr>(schedules[0]);
             staged && staged.getStages().size() == stages.size() &&
             staged.getTile().size() ==
                 stages.back().getRoot().getType().getRank()) {
    launch.domains = planStages(stages, staged.getTile());
    schedules.assign(staged.getStages().begin(), staged.getStages().end());
  }
  for (auto [domain, schedule] : llvm::zip(launch.domains, schedules)) {
    std::optional<Skeleton> skeleton = findSkeleton(domain, schedule, target);
    if (!skeleton)
      return std::nullopt;
    launch.skeletons.push_back(*skeleton);
    if (skeleton->threads != launch.getThreads())
      return std::nullopt;
  }
  if (launch.skeletons.empty())
    return std::nullopt;
  return launch;
}

bool Launch::usesMatrixUnits() const {
  return llvm::any_of(skeletons, std::mem_fn(&Skeleton::usesMatrixUnits));
}

/// The buffers that the dispatch binds.
static Buffers bind(KernelOp kernel) {
  BindingLayout layout(kernel);
  Buffers buffers;
  for (auto [slot, input] :
       llvm::zip_equal(layout.operands, kernel.getInputs()))
    buffers.operands.emplace_back(slot,
                                  cast<RankedTensorType>(input.getType()));
  for (OpResult result : kernel.getResults()) {
    Buffer buffer({layout.firstResult + result.getResultNumber(), 0},
                  cast<RankedTensorType>(result.getType()));
    buffer.isStatus = status::isResult(result);
    buffers.results.push_back({buffer});
  }
  return buffers;
}

/// The registers that each thread has to spare, if they are many.
static int64_t countIdleRegisters(int64_t groups, int64_t threads,
                                  const Target &target) {
  constexpr int64_t kForWork = 40, kLeast = 20, kMax = 128;
  int64_t perUnit = ceilDiv(groups, target.machine.computeUnits) * threads;
  int64_t idle = target.machine.registersPerUnit / perUnit - kForWork;
  return idle < kLeast || !target.machine.quirks.hasSpareRegisters
             ? 0
             : std::min(idle, kMax);
}

FailureOr<Grid> Launch::emit(Shader &shader) const {
  std::optional<int64_t> groups = skeletons.front().threadTileGroups;
  if (groups && domains.back().isStage)
    groups = product(domains.back().tiles);
  int64_t idle =
      groups ? countIdleRegisters(*groups, getThreads(), shader.getTarget())
             : 0;
  if (!groups || !idle)
    return emitBody(shader, /*hoists=*/true);
  // A small kernel's time is that of its loads, one after the other. They go
  // out together if a branch, always taken, parts them from their uses.
  FailureOr<Grid> grid = failure();
  shader.when(
      shader.apply(IntOp::ULess, shader.builtin(Builtin::GroupX), *groups),
      [&] { grid = emitBody(shader, /*hoists=*/false); });
  shader.hoistLoads(idle);
  return grid;
}

FailureOr<Grid> Launch::emitBody(Shader &shader, bool hoists) const {
  Indexer indexer(shader);
  const Domain &last = domains.back();
  if (!last.isStage) {
    Evaluator evaluator(last, last.getOrigin({}), bind(kernel), shader,
                        indexer);
    Grid grid = skeletons.back().emit(evaluator);
    return evaluator.hasFailed() ? FailureOr<Grid>(failure()) : grid;
  }
  LogicalResult status = success();
  Grid grid =
      indexer.forEachGroup(product(last.tiles), [&](const Index &group) {
        // As variables, the tile's numbers stay out of all other arithmetic.
        Point tile = delinearize(group, last.tiles);
        for (auto [number, count] : llvm::zip_equal(tile, last.tiles))
          number = indexer.makeIndex(indexer.compute(number), {0, count - 1});
        status = emitStages(shader, indexer, tile);
        // A lone workgroup has its unit's registers to itself.
        bool isAlone =
            product(last.tiles) <= shader.getTarget().machine.computeUnits;
        if (hoists)
          shader.hoistLoads(isAlone ? kHoistedAlone : kHoisted);
      });
  return failed(status) ? FailureOr<Grid>(failure()) : grid;
}

/// An array is declared in one width. That is the one in which the next stage
/// reads it, since it is read more often than written.
Buffer Launch::declareShared(Shader &shader, size_t stage,
                             unsigned result) const {
  RankedTensorType type = domains[stage].getSharedType(result);
  int64_t bytes = 16;
  if (auto reader = dyn_cast<ThreadTilesAttr>(
          cast<StagesAttr>(kernel.getScheduleAttr()).getStages()[stage + 1])) {
    int64_t run = 1;
    for (DenseI64ArrayAttr box : {reader.getTile(), reader.getUnroll()})
      if (run == 1 && box && !box.empty())
        run = box.asArrayRef().back();
    bytes = std::max<int64_t>(
        std::gcd(bytes, run * getByteWidth(type.getElementType())), 4);
  }
  Buffer buffer({}, type);
  buffer.shared =
      shader.declareShared(shader.getWordsType(bytes / 4),
                           domains[stage].getSharedBytes(result) / bytes);
  return buffer;
}

LogicalResult Launch::emitStages(Shader &shader, Indexer &indexer,
                                 ArrayRef<Index> tile) const {
  Buffers bound = bind(kernel);
  DenseMap<Value, Buffer> readable;
  for (auto [argument, buffer] :
       llvm::zip_equal(kernel.getBody()->getArguments(), bound.operands))
    readable.try_emplace(argument, buffer);

  for (auto [number, domain] : llvm::enumerate(domains)) {
    Point origin = domain.getOrigin(tile);
    // Of the workgroups that have one box, the first stores it.
    Value isFirst;
    for (size_t axis = 0; axis < tile.size(); ++axis)
      if (llvm::none_of(domain.starts, [&](const Domain::Start &start) {
            return start.steps[axis];
          }))
        isFirst = shader.both(isFirst, indexer.isWithin(tile[axis], 1));

    Buffers buffers;
    for (Value input : domain.kernel.getInputs())
      buffers.operands.push_back(readable.at(input));
    for (OpResult result : domain.kernel.getResults()) {
      SmallVector<Buffer, 1> &places = buffers.results.emplace_back();
      for (auto [stored, of] :
           llvm::zip_equal(kernel.getStored(), bound.results))
        if (stored == result)
          places.emplace_back(of[0]).isOurs = isFirst;
      if (!domain.sharedResults[result.getResultNumber()])
        continue;
      places.push_back(declareShared(shader, number, result.getResultNumber()));
      places.back().origin = origin;
      readable.try_emplace(result, places.back());
    }
    if (number > 0)
      shader.barrier();
    Evaluator evaluator(domain, origin, buffers, shader, indexer);
    skeletons[number].emit(evaluator);
    if (evaluator.hasFailed())
      return failure();
  }
  return success();
}

} // namespace weft
