#include "Evaluator.h"
#include "Border.h"
#include "Reduction.h"
#include "weft/Analysis/Access.h"
#include "weft/Dialect/Element/Notes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <set>

using namespace mlir;

namespace weft {

void Frame::bind(Block &block, ArrayRef<Point> points) {
  for (BlockArgument argument : block.getArguments()) {
    auto &bound = coordinates[argument];
    bound.clear();
    for (const Point &point : points)
      bound.push_back(point[argument.getArgNumber()]);
  }
}

Frame Frame::repeat(size_t times) const {
  Frame repeated(lanes * times);
  for (auto &[key, known] : values)
    for (Value value : known)
      repeated.values[key].append(times, value);
  for (auto &[key, known] : coordinates)
    for (const Index &index : known)
      repeated.coordinates[key].append(times, index);
  return repeated;
}

Points enumerateBox(ArrayRef<Index> origin, ArrayRef<int64_t> extents) {
  Points points;
  for (int64_t lane : llvm::seq(product(extents)))
    points.push_back(add(origin, delinearize(lane, extents)));
  return points;
}

Evaluator::Evaluator(const Domain &domain, Point origin, Buffers buffers,
                     KernelBuilder &builder, Indexer &indexer,
                     const Target &target)
    : domain(domain), origin(std::move(origin)), kernel(domain.kernel),
      builder(builder), indexer(indexer), target(target),
      memory(builder, indexer), buffers(std::move(buffers)) {}

void Evaluator::forEachTile(ShapeRef counts, ShapeRef shape,
                            Indexer::TileFn body) {
  if (!domain.isStage) {
    indexer.forEachTile(counts, shape, body);
    return;
  }
  indexer.loop(product(counts), {}, [&](const Index &turn, const Values &) {
    body(delinearize(turn, counts));
    return Values();
  });
}

Points Evaluator::locate(Frame &frame, ValueRange dims, AffineMap map) {
  Points points(frame.lanes);
  for (Value dim : dims) {
    if (auto symbol = dim.getDefiningOp<SymbolOp>()) {
      for (Point &point : points)
        point.push_back(symbol.getExtent());
      continue;
    }
    if (auto fromData = dim.getDefiningOp<arith::IndexCastOp>()) {
      Values integers = evaluate(frame, fromData.getIn());
      for (auto [point, integer] : llvm::zip_equal(points, integers)) {
        auto [known, isNew] = dataIndices.try_emplace(integer);
        if (isNew)
          known->second = indexer.makeIndex(integer, {INT32_MIN, INT32_MAX});
        point.push_back(known->second);
      }
      continue;
    }
    for (auto [point, index] : llvm::zip_equal(points, frame.coordinates[dim]))
      point.push_back(index);
  }
  for (Point &point : points)
    point = applyMap(map, point);
  return points;
}

/// A read that may land far outside, as one at a position from data does, has
/// no use for what it finds there. Its producer's index arithmetic would
/// overflow on such a range, and then be wrong inside too.
static Point keepNear(Point point, ShapeRef shape) {
  constexpr int64_t kFar = 4096;
  for (auto [coordinate, extent] : llvm::zip_equal(point, shape))
    if (Span span = coordinate.getSpan();
        !span.min.isAtLeast(-kFar) || !span.max.isAtMost(extent + kFar))
      coordinate = coordinate.atLeast(0).atMost(extent - 1);
  return point;
}

Values Evaluator::readTensor(Value tensor, ArrayRef<Point> points) {
  auto producer = tensor.getDefiningOp<ComputeOp>();
  if (!producer) {
    const Buffer &buffer = getOperandBuffer(tensor);
    return memory.load(buffer, buffer.locateAll(points));
  }
  if (producer.getPlacement())
    return placed.at(tensor);

  Points missing;
  std::set<Point> listed;
  for (const Point &point : points)
    if (!builder.isVisible(inlined[tensor][point]) &&
        listed.insert(point).second)
      missing.push_back(point);
  if (!missing.empty()) {
    Frame frame(missing.size());
    Shape shape = producer.getExtents();
    frame.bind(*producer.getBody(),
               llvm::map_to_vector<1>(missing, [&](const Point &point) {
                 return keepNear(point, shape);
               }));
    Values values = evaluate(frame, producer.getElement());
    for (auto [point, value] : llvm::zip_equal(missing, values))
      inlined[tensor][point] = value;
  }
  return llvm::map_to_vector(
      points, [&](const Point &point) { return inlined[tensor][point]; });
}

void Evaluator::provideReduction(ReductionOp reduction, ArrayRef<Point> points,
                                 const Values &results) {
  auto compute = cast<ComputeOp>(reduction->getParentOp());
  Frame frame(points.size());
  frame.bind(*compute.getBody(), points);
  frame.values[reduction.getResult(0)] = results;
  for (auto [point, value] :
       llvm::zip_equal(points, evaluate(frame, compute.getElement())))
    inlined[compute][point] = value;
}

Values Evaluator::evaluateRead(Frame &frame, ReadOp read) {
  if (Value element = provided.lookup(read))
    return Values(frame.lanes, element);
  Points points = locate(frame, read.getDims(), read.getMap());
  Values fallbacks;
  if (read.getFallback())
    fallbacks = evaluate(frame, read.getFallback());
  return readWithBorder(builder, indexer, memory, read, points, fallbacks,
                        [&](ArrayRef<Point> inside) {
                          return readTensor(read.getTensor(), inside);
                        });
}

/// The operation of element code on one lane's operands.
static Value copy(KernelBuilder &builder, Operation *op, ValueRange operands) {
  if (auto literal = dyn_cast<arith::ConstantOp>(op))
    return builder.constant(literal.getValue());
  if (isa<arith::SelectOp>(op))
    return builder.select(operands[0], operands[1], operands[2]);
  Operation *made = builder.clone(*op);
  made->setOperands(operands);
  if (made->removeAttr(note::kRounded))
    cast<arith::MulFOp>(made).setFastmath(arith::FastMathFlags::none);
  return made->getResult(0);
}

Values Evaluator::evaluateScalar(Frame &frame, Operation *op) {
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return evaluate(frame, operand);
  });
  // An f16 is held as the f32 that equals it, or with more bits after a
  // cast for storage, which is marked `contract`.
  auto rounding = dyn_cast<arith::TruncFOp>(op);
  if (isa<arith::ExtFOp>(op) ||
      (rounding && rounding.getFastmath() == arith::FastMathFlags::contract))
    return operands[0];

  // Lanes with the same operands share a result.
  Values results;
  DenseMap<Values, Value> shared;
  for (size_t lane = 0; lane < frame.lanes; ++lane) {
    Values own =
        llvm::map_to_vector(operands, [&](Values &of) { return of[lane]; });
    Value &result = shared[own];
    if (!result)
      result = rounding && rounding.getType().isF16()
                   ? memory.roundToHalf(own[0])
                   : copy(builder, op, own);
    results.push_back(result);
  }
  return results;
}

Values Evaluator::evaluate(Frame &frame, Value value) {
  if (auto known = frame.values.find(value); known != frame.values.end())
    return known->second;

  Operation *op = value.getDefiningOp();
  Values results;
  if (auto read = dyn_cast<ReadOp>(op)) {
    results = evaluateRead(frame, read);
  } else if (auto position = dyn_cast<PositionOp>(op)) {
    for (Point &point : locate(frame, position.getDims(), position.getMap()))
      results.push_back(indexer.compute(point[0]));
  } else if (auto reduction = dyn_cast<ReductionOp>(op)) {
    // A reduction that no skeleton has scheduled is a small window.
    ReductionPlan plan;
    if (Extent terms = product(reduction.getBox());
        terms.isConstant() && terms.isAtMost(target.machine.unrollLimit))
      plan.unroll = reduction.getExtents();
    emitReduction(*this, frame, reduction, plan);
    return frame.values.at(value);
  } else {
    results = evaluateScalar(frame, op);
  }
  return frame.values[value] = results;
}

static Points placeAll(ComputeOp compute, ArrayRef<Point> points) {
  return llvm::map_to_vector<1>(
      points, [&](const Point &point) { return place(compute, point); });
}

SmallVector<Values> Evaluator::evaluateResults(Frame &root,
                                               ArrayRef<Point> points) {
  placed.clear();
  for (ComputeOp compute : kernel.getOps<ComputeOp>()) {
    if (!compute.getPlacement())
      continue;
    Frame own(points.size());
    own.bind(*compute.getBody(), placeAll(compute, points));
    Values values = evaluate(placed.empty() ? root : own, compute.getElement());
    placed[compute] = values;
  }
  return llvm::map_to_vector(kernel.getStored(),
                             [&](Value stored) { return placed.at(stored); });
}

void Evaluator::storeResults(Frame &root, ArrayRef<Point> points,
                             ArrayRef<Value> guards) {
  SmallVector<Values> results = evaluateResults(root, points);
  for (auto [number, stored] : llvm::enumerate(kernel.getStored())) {
    Points places = placeAll(stored.getDefiningOp<ComputeOp>(), points);
    for (const Buffer &buffer : buffers.results[number]) {
      // A stage's box may reach outside its tensor.
      Values allowed(guards);
      if (domain.isStage && !buffer.isShared())
        for (auto [guard, point] : llvm::zip_equal(allowed, points))
          guard = indexer.both(
              indexer.both(guard, buffer.isOurs),
              indexer.isWithin(point, kernel.getRoot().getExtents()));
      memory.store(buffer, buffer.locateAll(places), results[number], allowed);
    }
  }
}

void Evaluator::prefetchEpilogue(ArrayRef<Point> points) {
  for (ComputeOp compute : kernel.getOps<ComputeOp>()) {
    if (!compute.getPlacement())
      continue;
    Frame frame(points.size());
    frame.bind(*compute.getBody(), placeAll(compute, points));
    for (ReadOp read : compute.getOps<ReadOp>())
      if (read.getOutside() == Outside::Never && isAffine(read))
        prefetch(read.getTensor(),
                 locate(frame, read.getDims(), read.getMap()));
  }
}

void Evaluator::prefetchInlined(Value tensor, ArrayRef<Point> points) {
  auto producer = tensor.getDefiningOp<ComputeOp>();
  if (!producer)
    return prefetch(tensor, points);
  Frame frame(points.size());
  frame.bind(*producer.getBody(), points);
  DenseSet<Value> seen;
  for (ReadOp read : producer.getOps<ReadOp>())
    if (read.getOutside() == Outside::Never && isAffine(read) &&
        seen.insert(read.getTensor()).second)
      prefetchInlined(read.getTensor(),
                      locate(frame, read.getDims(), read.getMap()));
}

/// Looks through inlined maps, such as one that widens a residual.
void Evaluator::prefetch(Value tensor, ArrayRef<Point> points) {
  auto producer = tensor.getDefiningOp<ComputeOp>();
  if (!producer) {
    const Buffer &buffer = getOperandBuffer(tensor);
    return memory.prefetch(buffer, buffer.locateAll(points));
  }
  if (!producer.getPlacement())
    for (ReadOp read : producer.getOps<ReadOp>())
      if (isIdentity(read))
        return prefetch(read.getTensor(), points);
}

} // namespace weft
