// Attention with an online softmax. Each subgroup owns one fragment's rows of
// queries, and the workgroup walks over the keys in blocks. Fragments hide
// which lane holds what, so scores pass through shared memory to the lanes that
// own their rows, and come back as weights and as a factor for the sums so far.

#include "Skeletons/Panels.h"
#include "Skeletons/Skeletons.h"

#include <cfloat>

using namespace mlir;

namespace weft {
namespace {

using Panel = MatrixTiling::Panel;
constexpr int64_t kHalves = MatrixTiling::kHalvesPerVector;
constexpr int64_t kSums = MatrixTiling::kSumsPerVector;

class AttentionTiles {
public:
  AttentionTiles(Evaluator &evaluator, const Attention &attention,
                 AttentionTilesAttr schedule)
      : evaluator(evaluator), shader(evaluator.shader),
        indexer(evaluator.indexer), scores(attention.scores),
        output(attention.output), logits(attention.logits),
        zeroesNan(attention.zeroesNan),
        tiling(attention, schedule, shader.getTarget()),
        m(schedule.getFragment()[0]), n(schedule.getFragment()[1]),
        keys(schedule.getKeys()), parts(schedule.getParts()),
        lanesPerRow(shader.getTarget().subgroupSize / m),
        shared(
            shader.declareShared(shader.getWordsType(4), tiling.sharedVectors)),
        thread(indexer.getThread(/*bySubgroup=*/true)),
        firstLine(thread.floorDiv(m * lanesPerRow) * m),
        line(firstLine + thread.mod(m)),
        piece(thread.floorDiv(m).mod(lanesPerRow)),
        row(line.mod(tiling.queries.lines)),
        firstKey(firstLine.floorDiv(tiling.queries.lines) * keys),
        sumType(shader.getFragmentType(FragmentUse::Accumulator, m, n)) {}

  Grid emit() {
    return indexer.forEachGroup(tiling.groups, [&](const Index &group) {
      batch = delinearize(group.floorDiv(tiling.rowTiles),
                          output.compute.getShape().drop_back(2));
      firstRow = group.mod(tiling.rowTiles) * tiling.queries.lines;
      Values block = fetchBlock(0), queries = loadQueries();
      // The greatest logit and this lane's total so far, the sums, then a
      // block.
      Values state = {shader.real(-FLT_MAX), shader.real(0)};
      state.append(tiling.sums.vectorsPerLine * kSums / n,
                   shader.zeroFragment(sumType));
      state.append(block);
      finish(indexer.loop(tiling.steps, state,
                          [&](const Index &step, const Values &carried) {
                            return takeStep(queries, step, carried);
                          }));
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
    shader.barrier();
    Values fragments;
    for (int64_t vector = 0; vector < tiling.queries.vectorsPerLine;
         vector += n / kHalves)
      fragments.push_back(load(FragmentUse::Lhs, tiling.queries,
                               firstLine.mod(tiling.queries.lines), vector));
    shader.barrier();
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
    return shader.loadFragment(
        shader.getFragmentType(use, use == FragmentUse::Rhs ? n : m, n), shared,
        getPlace(panel, at, vector), panel.getStride(),
        /*columnMajor=*/use == FragmentUse::Rhs && panel.alongDepth);
  }

  void store(Value sums, const Panel &panel, int64_t column) {
    shader.storeFragment(sums, shared,
                         getPlace(panel, firstLine, column / kSums),
                         panel.getStride());
  }

  Values takeStep(ArrayRef<Value> queries, const Index &step, Values state) {
    size_t held = 2 + tiling.sums.vectorsPerLine * kSums / n;
    (void)stagePanel(evaluator, shared, thread, tiling.values,
                     stagePanel(evaluator, shared, thread, tiling.keys,
                                ArrayRef(state).drop_front(held)));
    shader.barrier();
    state.truncate(held);
    state.append(fetchBlock(step + 1));

    for (int64_t key = 0; key < keys; key += n) {
      Value sum = shader.zeroFragment(sumType);
      for (auto [number, query] : llvm::enumerate(queries))
        sum = shader.multiplyAdd(
            query,
            load(FragmentUse::Rhs, tiling.keys, firstKey + key,
                 static_cast<int64_t>(number) * n / kHalves),
            sum);
      store(sum, tiling.scores, key);
    }
    shader.barrier(/*justSubgroup=*/true);
    weigh(step, state[0], state[1]);
    shader.barrier(/*justSubgroup=*/true);

    MutableArrayRef<Value> sums = MutableArrayRef(state).slice(2, held - 2);
    Value factors =
        load(FragmentUse::Accumulator, tiling.factors, firstLine, 0);
    for (Value &sum : sums)
      sum = shader.apply(FloatOp::Mul, sum, factors);
    for (int64_t key = 0; key < keys; key += n) {
      Value weights =
          load(FragmentUse::Lhs, tiling.weights, firstLine, key / kHalves);
      for (auto [number, sum] : llvm::enumerate(sums))
        sum = shader.multiplyAdd(
            weights,
            load(FragmentUse::Rhs, tiling.values, firstKey + key,
                 static_cast<int64_t>(number) * n / kHalves),
            sum);
    }
    shader.barrier();
    return state;
  }

  /// This lane's piece of its row of a panel of sums, and where that lies.
  std::pair<Values, SmallVector<Point>>
  loadPiece(const Panel &panel, const Index &at, const Index &firstColumn) {
    int64_t vectors = panel.vectorsPerLine / lanesPerRow;
    SmallVector<Point> points;
    for (int64_t lane : llvm::seq(vectors * kSums))
      points.push_back(
          locate(firstRow + row, firstColumn + piece * vectors * kSums + lane));
    Index first = at * panel.getStride() + piece * vectors + panel.offset;
    return {loadSums(evaluator, shared, first, vectors,
                     shader.types().getF32Type()),
            points};
  }

  void storePiece(const Panel &panel, ArrayRef<Value> values, Type element) {
    int64_t vectors = panel.vectorsPerLine / lanesPerRow,
            lanes = std::ssize(values) / vectors;
    for (int64_t vector : llvm::seq(vectors))
      shader.store(
          shared, getPlace(panel, line, piece * vectors + vector),
          evaluator.memory.pack(values.slice(vector * lanes, lanes), element));
  }

  Value combinePieces(FloatOp op, Value own) {
    for (int64_t distance = m; distance < m * lanesPerRow; distance *= 2)
      own = shader.apply(op, own, shader.shuffleXor(own, distance));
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
      logit = shader.select(indexer.isWithin(point.back(), output.getDepth()),
                            logit, shader.real(-INFINITY));
      greatest = shader.apply(FloatOp::MaxNum, greatest, logit);
    }
    greatest = combinePieces(FloatOp::MaxNum, greatest);

    auto weighOne = [&](Value logit) {
      return shader.exp(shader.apply(FloatOp::Sub, logit, greatest));
    };
    Value factor = weighOne(before);
    total = shader.apply(FloatOp::Mul, total, factor);
    for (Value &weight : weights)
      total = shader.apply(FloatOp::Add, total, weight = weighOne(weight));
    shader.barrier(/*justSubgroup=*/true);
    storePiece(tiling.weights, weights, shader.types().getF16Type());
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
    Type vector = shader.types().getI32Type();
    if (parts > 1)
      shader.when(indexer.isWithin(piece, 1), [&] {
        Value greatest = shader.bitcast(state[0], vector),
              own = shader.bitcast(total, vector);
        shader.store(shared,
                     getPlace(tiling.sums, line, tiling.sums.vectorsPerLine),
                     shader.construct({greatest, own, own, own}));
      });
    shader.barrier(/*justSubgroup=*/parts == 1);
    shader.when(indexer.isWithin(firstKey, 1), [&] {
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
                   shader.types().getF32Type()));
      greatest = part ? shader.apply(FloatOp::MaxNum, greatest, notes.back()[0])
                      : notes[0][0];
    }
    for (int64_t part : llvm::seq(parts)) {
      Value factor =
          shader.exp(shader.apply(FloatOp::Sub, notes[part][0], greatest));
      auto addTo = [&](Value &sum, Value term) {
        term = shader.apply(FloatOp::Mul, term, factor);
        sum = part ? shader.apply(FloatOp::Add, sum, term) : term;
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
    Value scale = shader.apply(FloatOp::Div, shader.real(1), total), isPositive;
    if (zeroesNan) {
      constexpr int64_t kInfinity = 0x7F800000;
      Value bits = shader.bitcast(total, shader.getWordsType(1));
      isPositive = shader.apply(IntOp::ULess,
                                shader.apply(IntOp::Add, bits, -1), kInfinity);
    }
    for (Value &sum : sums)
      sum = shader.select(isPositive, shader.apply(FloatOp::Mul, sum, scale),
                          shader.real(0));
    Frame frame(points.size());
    frame.bind(*output.compute.getBody(), points);
    frame.values[output.reduction.getResult(0)] = sums;
    evaluator.storeResults(
        frame, points, llvm::map_to_vector(points, [&](const Point &point) {
          return indexer.isWithin(point, output.compute.getShape());
        }));
  }

  Evaluator &evaluator;
  Shader &shader;
  Indexer &indexer;
  const MatrixProduct &scores, &output;
  Value logits;
  bool zeroesNan;
  AttentionTiling tiling;
  /// A fragment's rows, and its columns, which equal its depth.
  int64_t m, n;
  int64_t keys, parts, lanesPerRow;
  Array shared;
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

Grid emitAttentionTiles(Evaluator &evaluator, const Attention &attention,
                        AttentionTilesAttr schedule) {
  return AttentionTiles(evaluator, attention, schedule).emit();
}

} // namespace weft
