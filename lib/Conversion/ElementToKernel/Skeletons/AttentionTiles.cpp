// Attention with an online softmax. Each subgroup owns one fragment's rows of
// queries, and the workgroup walks over the keys in blocks. Fragments hide
// which lane holds what, so scores pass through shared memory to the lanes that
// own their rows, and come back as weights and as a factor for the sums so far.

#include "Skeletons/Panels.h"
#include "Skeletons/Skeletons.h"

#include <cfloat>

using namespace mlir;
using weft::kernel::FragmentUse;

namespace weft {
namespace {

using Panel = MatrixTiling::Panel;
constexpr int64_t kHalves = MatrixTiling::kHalvesPerVector;
constexpr int64_t kSums = MatrixTiling::kSumsPerVector;

class AttentionTiles {
public:
  AttentionTiles(Evaluator &evaluator, const Attention &attention,
                 AttentionTilesAttr schedule)
      : evaluator(evaluator), builder(evaluator.builder),
        indexer(evaluator.indexer), scores(attention.scores),
        output(attention.output), logits(attention.logits),
        zeroesNan(attention.zeroesNan),
        tiling(attention, schedule, evaluator.target),
        m(schedule.getFragment()[0]), n(schedule.getFragment()[1]),
        keys(schedule.getKeys()), parts(schedule.getParts()),
        lanesPerRow(builder.getSubgroupSize() / m),
        shared(builder.declareShared(builder.getWordsType(4),
                                     tiling.sharedVectors)),
        thread(indexer.getThread(/*bySubgroup=*/true)),
        firstLine(thread.floorDiv(m * lanesPerRow) * m),
        line(firstLine + thread.mod(m)),
        piece(thread.floorDiv(m).mod(lanesPerRow)),
        row(line.mod(tiling.queries.lines)),
        firstKey(firstLine.floorDiv(tiling.queries.lines) * keys),
        sumType(builder.getFragmentType(FragmentUse::Accumulator, m, n)) {}

  void emit() {
    Shape shape = output.compute.getExtents();
    ShapeRef heads = ShapeRef(shape).drop_back(2);
    evaluator.forEachTile({product(heads), tiling.rowTiles},
                          {tiling.queries.lines, shape.back()},
                          [&](const Point &tile) {
                            batch = delinearize(tile[0], heads);
                            firstRow = tile[1] * tiling.queries.lines;
                            finish(takeSteps(loadQueries()));
                          });
  }

private:
  Point locate(const Index &query, const Index &column) const {
    Point point = batch;
    point.append({query, column});
    return point;
  }

  Value getPlace(const Panel &panel, const Index &at, const Index &vector) {
    return indexer.compute(at * panel.getStride() + vector + panel.offset);
  }

  Values fetch(const Panel &panel, const MatrixProduct &product, Value operand,
               decltype(PanelSource::locate) locator) {
    return fetchPanel(evaluator, thread, panel,
                      {product.reduction, operand, locator});
  }

  Values loadQueries() {
    (void)stagePanel(evaluator, shared, thread, tiling.queries,
                     fetch(tiling.queries, scores, scores.lhs,
                           [&](const Index &query, const Index &depth) {
                             return PanelSource::Place(
                                 locate(firstRow + query, 0), depth);
                           }));
    builder.barrier();
    Values fragments;
    for (int64_t vector = 0; vector < tiling.queries.vectorsPerLine;
         vector += n / kHalves)
      fragments.push_back(load(FragmentUse::Lhs, tiling.queries,
                               firstLine.mod(tiling.queries.lines), vector));
    builder.barrier();
    return fragments;
  }

  Values fetchBlock(const Index &step) {
    Values vectors = fetch(tiling.keys, scores, scores.rhs,
                           [&](const Index &key, const Index &depth) {
                             return PanelSource::Place(
                                 locate(0, step * keys * parts + key), depth);
                           });
    vectors.append(fetch(tiling.values, output, output.rhs,
                         [&](const Index &key, const Index &column) {
                           return PanelSource::Place(locate(0, column),
                                                     step * keys * parts + key);
                         }));
    return vectors;
  }

  Value load(FragmentUse use, const Panel &panel, const Index &at,
             int64_t vector) {
    return builder.loadFragment(
        builder.getFragmentType(use, use == FragmentUse::Rhs ? n : m, n),
        shared, getPlace(panel, at, vector), panel.getStride(),
        /*columnMajor=*/use == FragmentUse::Rhs && panel.alongDepth);
  }

  void store(Value sums, const Panel &panel, int64_t column) {
    builder.storeFragment(sums, shared,
                          getPlace(panel, firstLine, column / kSums),
                          panel.getStride());
  }

  /// The state is the greatest logit, this lane's total so far, and the sums.
  Values takeSteps(ArrayRef<Value> queries) {
    Values state = {builder.real(-FLT_MAX), builder.real(0)};
    state.append(tiling.sums.vectorsPerLine * kSums / n,
                 kernel::FragmentZeroOp::create(builder, sumType));
    const Extent &steps = tiling.steps;
    auto pipeline = builder.getAttr<kernel::PipelineAttr>(
        /*depth=*/1, /*past_end=*/true, /*early=*/true);
    return builder.loop(
        steps, state,
        [&](Value step, const Values &carried) {
          Values block = builder.fetch([&] {
            return fetchBlock(
                indexer.makeIndex(step, {0, steps != 1 ? steps : 0}));
          });
          return takeStep(queries, indexer.makeIndex(step, {0, steps - 1}),
                          block, carried);
        },
        NamedAttribute(kernel::kPipelineAttr, pipeline));
  }

  Values takeStep(ArrayRef<Value> queries, const Index &step,
                  ArrayRef<Value> block, Values state) {
    (void)stagePanel(evaluator, shared, thread, tiling.values,
                     stagePanel(evaluator, shared, thread, tiling.keys, block));
    builder.barrier();

    for (int64_t key = 0; key < keys; key += n) {
      Value sum = kernel::FragmentZeroOp::create(builder, sumType);
      for (auto [number, query] : llvm::enumerate(queries))
        sum = kernel::MmaOp::create(
            builder, query,
            load(FragmentUse::Rhs, tiling.keys, firstKey + key,
                 static_cast<int64_t>(number) * n / kHalves),
            sum);
      store(sum, tiling.scores, key);
    }
    builder.barrier(/*justSubgroup=*/true);
    weigh(step, state[0], state[1]);
    builder.barrier(/*justSubgroup=*/true);

    MutableArrayRef<Value> sums = MutableArrayRef(state).drop_front(2);
    Value factors =
        load(FragmentUse::Accumulator, tiling.factors, firstLine, 0);
    for (Value &sum : sums)
      sum = kernel::FragmentScaleOp::create(builder, sum, factors);
    for (int64_t key = 0; key < keys; key += n) {
      Value weights =
          load(FragmentUse::Lhs, tiling.weights, firstLine, key / kHalves);
      for (auto [number, sum] : llvm::enumerate(sums))
        sum = kernel::MmaOp::create(
            builder, weights,
            load(FragmentUse::Rhs, tiling.values, firstKey + key,
                 static_cast<int64_t>(number) * n / kHalves),
            sum);
    }
    builder.barrier();
    return state;
  }

  /// This lane's piece of its row of a panel of sums, and where that lies.
  std::pair<Values, Points> loadPiece(const Panel &panel, const Index &at,
                                      const Index &firstColumn) {
    int64_t vectors = panel.vectorsPerLine / lanesPerRow;
    Points points;
    for (int64_t lane : llvm::seq(vectors * kSums))
      points.push_back(
          locate(firstRow + row, firstColumn + piece * vectors * kSums + lane));
    Index first = at * panel.getStride() + piece * vectors + panel.offset;
    return {loadSums(evaluator, shared, first, vectors, builder.getF32Type()),
            points};
  }

  void storePiece(const Panel &panel, ArrayRef<Value> values, Type element) {
    int64_t vectors = panel.vectorsPerLine / lanesPerRow,
            lanes = std::ssize(values) / vectors;
    for (int64_t vector : llvm::seq(vectors))
      builder.store(
          shared, getPlace(panel, line, piece * vectors + vector),
          evaluator.memory.pack(values.slice(vector * lanes, lanes), element));
  }

  Value combinePieces(FloatOp op, Value own) {
    for (int64_t distance = m; distance < m * lanesPerRow; distance *= 2)
      own = builder.apply(op, own, builder.shuffleXor(own, distance));
    return own;
  }

  /// Turns a block's scores into weights that are relative to the greatest
  /// logit.
  void weigh(const Index &step, Value &greatest, Value &total) {
    auto [sums, points] =
        loadPiece(tiling.scores, line, step * keys * parts + firstKey);
    evaluator.provideReduction(scores.reduction, points, sums);
    Values weights = evaluator.readTensor(logits, points);
    Value before = greatest;
    for (auto [logit, point] : llvm::zip_equal(weights, points)) {
      logit = builder.select(indexer.isWithin(point.back(), output.getDepth()),
                             logit, builder.real(-INFINITY));
      greatest = builder.apply(FloatOp::MaxNum, greatest, logit);
    }
    greatest = combinePieces(FloatOp::MaxNum, greatest);

    auto weighOne = [&](Value logit) {
      return builder.exp(builder.apply(FloatOp::Sub, logit, greatest));
    };
    Value factor = weighOne(before);
    total = builder.apply(FloatOp::Mul, total, factor);
    for (Value &weight : weights)
      total = builder.apply(FloatOp::Add, total, weight = weighOne(weight));
    builder.barrier(/*justSubgroup=*/true);
    storePiece(tiling.weights, weights, builder.getF16Type());
    storePiece(tiling.factors, Values(n / lanesPerRow, factor),
               factor.getType());
  }

  void finish(const Values &state) {
    for (int64_t column = 0; column < tiling.sums.vectorsPerLine * kSums;
         column += n)
      store(state[2 + column / n], tiling.sums, column);
    Value total = combinePieces(FloatOp::Add, state[1]);
    // The vector that pads a line of sums tells the other parts how to weigh
    // it.
    Type word = builder.getI32Type();
    if (parts > 1)
      builder.when(indexer.isWithin(piece, 1), [&] {
        Value greatest = builder.bitcast(state[0], word),
              own = builder.bitcast(total, word);
        builder.store(shared,
                      getPlace(tiling.sums, line, tiling.sums.vectorsPerLine),
                      builder.construct({greatest, own, own, own}));
      });
    builder.barrier(/*justSubgroup=*/parts == 1);
    builder.when(indexer.isWithin(firstKey, 1), [&] {
      auto [sums, points] = loadPiece(tiling.sums, row, 0);
      if (parts > 1)
        total = mergeParts(sums);
      storeResults(sums, total, points);
    });
  }

  /// Adds the other parts to the first's sums, and returns the total of all.
  Value mergeParts(Values &sums) {
    SmallVector<Values> notes;
    Value greatest, total;
    for (int64_t part : llvm::seq(parts)) {
      Index at = row + part * tiling.queries.lines;
      notes.push_back(
          loadSums(evaluator, shared,
                   at * tiling.sums.getStride() + tiling.sums.vectorsPerLine, 1,
                   builder.getF32Type()));
      greatest = part
                     ? builder.apply(FloatOp::MaxNum, greatest, notes.back()[0])
                     : notes[0][0];
    }
    for (int64_t part : llvm::seq(parts)) {
      Value factor =
          builder.exp(builder.apply(FloatOp::Sub, notes[part][0], greatest));
      auto addTo = [&](Value &sum, Value term) {
        term = builder.apply(FloatOp::Mul, term, factor);
        sum = part ? builder.apply(FloatOp::Add, sum, term) : term;
      };
      addTo(total, notes[part][1]);
      Values terms =
          part ? loadPiece(tiling.sums, row + part * tiling.queries.lines, 0)
                     .first
               : sums;
      for (auto [sum, term] : llvm::zip_equal(sums, terms))
        addTo(sum, term);
    }
    return total;
  }

  void storeResults(Values sums, Value total, ArrayRef<Point> points) {
    Value scale = builder.apply(FloatOp::Div, builder.real(1), total),
          isPositive;
    if (zeroesNan) {
      constexpr int64_t kInfinity = 0x7F800000;
      Value bits = builder.bitcast(total, builder.getWordsType(1));
      isPositive = builder.apply(
          IntOp::ULess, builder.apply(IntOp::Add, bits, -1), kInfinity);
    }
    for (Value &sum : sums)
      sum = builder.select(isPositive, builder.apply(FloatOp::Mul, sum, scale),
                           builder.real(0));
    Frame frame(points.size());
    frame.bind(*output.compute.getBody(), points);
    frame.values[output.reduction.getResult(0)] = sums;
    evaluator.storeResults(
        frame, points, llvm::map_to_vector(points, [&](const Point &point) {
          return indexer.isWithin(point, output.compute.getExtents());
        }));
  }

  Evaluator &evaluator;
  KernelBuilder &builder;
  Indexer &indexer;
  const MatrixProduct &scores, &output;
  Value logits;
  bool zeroesNan;
  AttentionTiling tiling;
  /// A fragment's rows, and its columns, which equal its depth.
  int64_t m, n;
  int64_t keys, parts, lanesPerRow;
  Value shared;
  /// The subgroup's first line in its panels, this lane's, and its piece of
  /// that.
  Index thread, firstLine, line, piece;
  /// This lane's query in the workgroup, and its subgroup's keys in a block.
  Index row, firstKey;
  Type sumType;
  Point batch;
  Index firstRow;
};

} // namespace

void emitAttentionTiles(Evaluator &evaluator, const Attention &attention,
                        AttentionTilesAttr schedule) {
  AttentionTiles(evaluator, attention, schedule).emit();
}

} // namespace weft
