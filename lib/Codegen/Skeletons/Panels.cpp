// How the operands of the matrix units get from element code to shared memory,
// and how their sums come back.

#include "Skeletons/Skeletons.h"
#include "weft/Support/Constants.h"

using namespace mlir;

namespace weft::codegen {

using Panel = MatrixTiling::Panel;

static int64_t countTurns(const Panel &panel, const Shader &shader) {
  return ceilDiv(panel.lines * panel.wordsPerLine, shader.getThreads());
}

Values fetchPanel(Evaluator &evaluator, const Index &thread, const Panel &panel,
                  const PanelSource &source) {
  Type element = source.operand.getDefiningOp<ReadOp>()
                     .getTensor()
                     .getType()
                     .getElementType();
  Shader &shader = evaluator.shader;
  FoldOp fold = source.fold;
  Values words;
  for (int64_t turn : llvm::seq(countTurns(panel, shader))) {
    Index word = thread + turn * shader.getThreads();
    SmallVector<Point> points, terms;
    SmallVector<Index> depths;
    for (int64_t lane : llvm::seq(source.perWord)) {
      std::tie(points.emplace_back(), depths.emplace_back()) =
          source.locate(word.floorDiv(panel.wordsPerLine),
                        word.mod(panel.wordsPerLine) * source.perWord + lane);
      terms.push_back(delinearize(depths.back(), fold.getExtents()));
    }
    Frame frame(source.perWord);
    frame.bind(*fold->getBlock(), points);
    frame.bind(fold.getTerms().front(), terms);
    Values values = evaluator.evaluate(frame, source.operand);
    Value zero = element.isF16() ? shader.real(0) : shader.integer(0);
    if (!source.isPadded)
      for (auto [value, depth] : llvm::zip_equal(values, depths))
        value = evaluator.memory.select(
            evaluator.indexer.isWithin(depth, product(fold.getExtents())),
            value, zero);
    values.resize(16 / getByteWidth(element), zero);
    words.push_back(evaluator.memory.pack(values, element));
  }
  return words;
}

ArrayRef<Value> stagePanel(Evaluator &evaluator, const Array &shared,
                           const Index &thread, const Panel &panel,
                           ArrayRef<Value> fetched) {
  Shader &shader = evaluator.shader;
  int64_t turns = countTurns(panel, shader);
  for (int64_t turn : llvm::seq(turns)) {
    Index word = thread + turn * shader.getThreads();
    Index place = word.floorDiv(panel.wordsPerLine) * panel.getStride() +
                  word.mod(panel.wordsPerLine) + panel.offset;
    shader.when(
        evaluator.indexer.isWithin(word, panel.lines * panel.wordsPerLine),
        [&] {
          shader.store(shared, evaluator.indexer.compute(place), fetched[turn]);
        });
  }
  return fetched.drop_front(turns);
}

Values loadSums(Evaluator &evaluator, const Array &shared, const Index &first,
                int64_t words, Type type) {
  Shader &shader = evaluator.shader;
  Values sums;
  for (int64_t word : llvm::seq(words)) {
    Value loaded = shader.load(shared, evaluator.indexer.compute(first + word));
    for (int64_t lane : llvm::seq(MatrixTiling::kSumsPerWord))
      sums.push_back(shader.bitcast(shader.extract(loaded, lane), type));
  }
  return sums;
}

} // namespace weft::codegen
