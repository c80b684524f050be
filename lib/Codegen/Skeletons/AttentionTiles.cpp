// Attention with an online softmax. Each subgroup owns one fragment's rows of
// queries, and the workgroup walks over the keys in blocks. Fragments hide
// which lane holds what, so scores pass through shared memory to the lanes that
// own their rows, and come back as weights and as a factor for the sums so far.

#include "Skeletons/Skeletons.h"

#include <cfloat>

using namespace mlir;

namespace weft::codegen {
namespace {

using Panel = MatrixTiling::Panel;
constexpr int64_t kHalves = MatrixTiling::kHalvesPerWord;
constexpr int64_t kSums = MatrixTiling::kSumsPerWord;

class AttentionTiles {
public:
  AttentionTiles(Evaluator &evaluator, const Attention &attention,
                 AttentionTilesAttr schedule)
      : evaluator(evaluator), shader(evaluator.shader),
        indexer(evaluator.indexer), scores(attention.scores),
        output(attention.output), logits(attention.logits),
        tiling(attention, schedule, shader.getTarget()),
        m(schedule.getFragment()[0]), n(schedule.getFragment()[1]),
        keys(schedule.getKeys()),
        lanesPerRow(shader.getTarget().subgroupSize / m),
        shared(
            shader.declareShared(shader.getWordsType(4), tiling.sharedWords)),
        thread(indexer.getThread(/*bySubgroup=*/true)),
        firstLine(thread.floorDiv(m * lanesPerRow) * m),
        line(firstLine + thread.mod(m)),
        part(thread.floorDiv(m).mod(lanesPerRow)),
        sumType(shader.getFragmentType(FragmentUse::Accumulator, m, n)) {}

  Grid emit() {
    return indexer.forEachGroup(tiling.groups, [&](const Index &group) {
      batch = delinearize(group.floorDiv(tiling.rowTiles),
                          output.compute.getShape().drop_back(2));
      firstRow = group.mod(tiling.rowTiles) * tiling.queries.lines;
      Values queries = loadQueries();
      // The greatest logit and this lane's total so far, the sums, then a
      // block.
      Values state = {shader.real(-FLT_MAX), shader.real(0)};
      state.append(tiling.sums.wordsPerLine * kSums / n,
                   shader.zeroFragment(sumType));
      state.append(fetchBlock(0));
      finish(indexer.loop(tiling.steps, state,
                          [&](const Index &step, const Values &carried) {
                            return takeStep(queries, step, carried);
                          }));
    });
  }

private:
  Point locate(const Index &row, const Index &column) const {
    Point point = batch;
    point.append({row, column});
    return point;
  }

  Value getPlace(const Panel &panel, const Index &at, const Index &word) {
    return indexer.compute(at * panel.getStride() + word + panel.offset);
  }

  /// For a line and an element of it: the operand's point, and its depth.
  using Locator =
      function_ref<std::pair<Point, Index>(const Index &, const Index &)>;

  Values fetch(const Panel &panel, const MatrixProduct &product, Value operand,
               Locator locator) {
    Values words;
    for (int64_t turn :
         llvm::seq(ceilDiv(panel.lines * panel.wordsPerLine, tiling.threads))) {
      Index word = thread + turn * tiling.threads;
      SmallVector<Point> points;
      SmallVector<Index> depths;
      for (int64_t lane : llvm::seq(kHalves))
        std::tie(points.emplace_back(), depths.emplace_back()) =
            locator(word.floorDiv(panel.wordsPerLine),
                    word.mod(panel.wordsPerLine) * kHalves + lane);
      words.push_back(
          fetchOperandWord(evaluator, product.fold, operand, points, depths));
    }
    return words;
  }

  Values loadQueries() {
    stagePanel(evaluator, shared, thread, tiling.queries,
               fetch(tiling.queries, scores, scores.lhs,
                     [&](const Index &row, const Index &depth) {
                       return std::pair(locate(firstRow + row, 0), depth);
                     }));
    shader.barrier();
    // The first barrier of a step comes before anything replaces them.
    Values fragments;
    for (int64_t word = 0; word < tiling.queries.wordsPerLine;
         word += n / kHalves)
      fragments.push_back(
          load(FragmentUse::Lhs, tiling.queries, firstLine, word));
    return fragments;
  }

  Values fetchBlock(const Index &step) {
    Values words =
        fetch(tiling.keys, scores, scores.rhs,
              [&](const Index &key, const Index &depth) {
                return std::pair(locate(0, step * keys + key), depth);
              });
    words.append(fetch(tiling.values, output, output.rhs,
                       [&](const Index &key, const Index &column) {
                         return std::pair(locate(0, column), step * keys + key);
                       }));
    return words;
  }

  Value load(FragmentUse use, const Panel &panel, const Index &at,
             int64_t word) {
    return shader.loadFragment(
        shader.getFragmentType(use, use == FragmentUse::Rhs ? n : m, n), shared,
        getPlace(panel, at, word), panel.getStride(),
        /*columnMajor=*/use == FragmentUse::Rhs && panel.alongDepth);
  }

  void store(Value sums, const Panel &panel, int64_t column) {
    shader.storeFragment(sums, shared,
                         getPlace(panel, firstLine, column / kSums),
                         panel.getStride());
  }

  Values takeStep(ArrayRef<Value> queries, const Index &step, Values state) {
    size_t held = 2 + tiling.sums.wordsPerLine * kSums / n;
    stagePanel(evaluator, shared, thread, tiling.values,
               stagePanel(evaluator, shared, thread, tiling.keys,
                          ArrayRef(state).drop_front(held)));
    shader.barrier();
    state.truncate(held);
    state.append(fetchBlock(step + 1));

    for (int64_t key = 0; key < keys; key += n) {
      Value sum = shader.zeroFragment(sumType);
      for (auto [number, query] : llvm::enumerate(queries))
        sum =
            shader.multiplyAdd(query,
                               load(FragmentUse::Rhs, tiling.keys, key,
                                    static_cast<int64_t>(number) * n / kHalves),
                               sum);
      store(sum, tiling.scores, key);
    }
    shader.barrier();
    weigh(step, state[0], state[1]);
    shader.barrier();

    MutableArrayRef<Value> sums = MutableArrayRef(state).slice(2, held - 2);
    Value factors =
        load(FragmentUse::Accumulator, tiling.factors, firstLine, 0);
    for (Value &sum : sums)
      sum = shader.apply(FloatOp::Mul, sum, factors);
    for (int64_t key = 0; key < keys; key += n) {
      Value weights =
          load(FragmentUse::Lhs, tiling.weights, firstLine, key / kHalves);
      for (auto [number, sum] : llvm::enumerate(sums))
        sum =
            shader.multiplyAdd(weights,
                               load(FragmentUse::Rhs, tiling.values, key,
                                    static_cast<int64_t>(number) * n / kHalves),
                               sum);
    }
    shader.barrier();
    return state;
  }

  /// This lane's part of its row of a panel of sums, and where that lies.
  std::pair<Values, SmallVector<Point>> loadPart(const Panel &panel,
                                                 const Index &firstColumn) {
    int64_t words = panel.wordsPerLine / lanesPerRow;
    Values sums;
    SmallVector<Point> points;
    for (int64_t word : llvm::seq(words)) {
      Value loaded =
          shader.load(shared, getPlace(panel, line, part * words + word));
      for (int64_t lane : llvm::seq(kSums)) {
        sums.push_back(shader.bitcast(shader.extract(loaded, lane),
                                      shader.types().getF32Type()));
        points.push_back(
            locate(firstRow + line,
                   firstColumn + (part * words + word) * kSums + lane));
      }
    }
    return {sums, points};
  }

  void storePart(const Panel &panel, ArrayRef<Value> values, Type element) {
    int64_t words = panel.wordsPerLine / lanesPerRow,
            lanes = std::ssize(values) / words;
    for (int64_t word : llvm::seq(words))
      shader.store(
          shared, getPlace(panel, line, part * words + word),
          evaluator.memory.pack(values.slice(word * lanes, lanes), element));
  }

  Value combineParts(FloatOp op, Value own) {
    for (int64_t distance = m; distance < m * lanesPerRow; distance *= 2)
      own = shader.apply(op, own, shader.shuffleXor(own, distance));
    return own;
  }

  /// Turns a block's scores into weights that are relative to the greatest
  /// logit.
  void weigh(const Index &step, Value &greatest, Value &total) {
    auto [sums, points] = loadPart(tiling.scores, step * keys);
    evaluator.provideFold(scores.fold, points, sums);
    Values weights = evaluator.readTensor(logits, points);
    Value before = greatest;
    for (auto [logit, point] : llvm::zip_equal(weights, points)) {
      logit = shader.select(indexer.isWithin(point.back(), output.getDepth()),
                            logit, shader.real(-INFINITY));
      greatest = shader.apply(FloatOp::Max, greatest, logit);
    }
    greatest = combineParts(FloatOp::Max, greatest);

    auto weighOne = [&](Value logit) {
      return shader.exp(shader.apply(FloatOp::Sub, logit, greatest));
    };
    Value factor = weighOne(before);
    total = shader.apply(FloatOp::Mul, total, factor);
    for (Value &weight : weights)
      total = shader.apply(FloatOp::Add, total, weight = weighOne(weight));
    storePart(tiling.weights, weights, shader.types().getF16Type());
    storePart(tiling.factors, Values(n / lanesPerRow, factor),
              factor.getType());
  }

  void finish(const Values &state) {
    for (int64_t column = 0; column < tiling.sums.wordsPerLine * kSums;
         column += n)
      store(state[2 + column / n], tiling.sums, column);
    shader.barrier();
    Value scale = shader.apply(FloatOp::Div, shader.real(1),
                               combineParts(FloatOp::Add, state[1]));
    auto [sums, points] = loadPart(tiling.sums, 0);
    for (Value &sum : sums)
      sum = shader.apply(FloatOp::Mul, sum, scale);
    Frame frame(points.size());
    frame.bind(*output.compute.getBody(), points);
    frame.values[output.fold.getResult(0)] = sums;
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
  AttentionTiling tiling;
  /// A fragment's rows, and its columns, which equal its depth.
  int64_t m, n;
  int64_t keys, lanesPerRow;
  Array shared;
  /// The subgroup's first row in the workgroup, this lane's row, and its part.
  Index thread, firstLine, line, part;
  Type sumType;
  Point batch;
  Index firstRow;
};

} // namespace

Grid emitAttentionTiles(Evaluator &evaluator, const Attention &attention,
                        AttentionTilesAttr schedule) {
  return AttentionTiles(evaluator, attention, schedule).emit();
}

} // namespace weft::codegen
