#include "Skeletons/Panels.h"
#include "weft/Support/Constants.h"

using namespace mlir;

namespace weft::codegen {

using Panel = MatrixTiling::Panel;

SmallVector<std::pair<Index, Index>>
listOwnWords(const Shader &shader, const Index &thread, const Panel &panel) {
  SmallVector<std::pair<Index, Index>> words;
  for (int64_t first = 0; first < panel.lines * panel.wordsPerLine;
       first += shader.getThreads())
    words.emplace_back((thread + first).floorDiv(panel.wordsPerLine),
                       (thread + first).mod(panel.wordsPerLine));
  return words;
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
  for (auto &[line, word] : listOwnWords(shader, thread, panel)) {
    SmallVector<Point> points, terms;
    Values exist;
    for (int64_t lane : llvm::seq(panel.perWord)) {
      auto [point, channel, term] =
          source.locate(line, word * panel.perWord + lane);
      ArrayRef<int64_t> extents = fold.getExtents().drop_front(term.size());
      term.append(delinearize(channel, extents));
      points.push_back(point);
      terms.push_back(term);
      if (source.needsZeros)
        exist.push_back(evaluator.indexer.isWithin(channel, product(extents)));
    }
    Frame frame(panel.perWord);
    frame.bind(*fold->getBlock(), points);
    frame.bind(fold.getTerms().front(), terms);
    Values values = evaluator.evaluate(frame, source.operand);
    Value zero = element.isF16() ? shader.real(0) : shader.integer(0);
    for (auto [value, exists] : llvm::zip(values, exist))
      value = evaluator.memory.select(exists, value, zero);
    values.resize(16 / getByteWidth(element), zero);
    words.push_back(evaluator.memory.pack(values, element));
  }
  return words;
}

ArrayRef<Value> stagePanel(Evaluator &evaluator, const Array &shared,
                           const Index &thread, const Panel &panel,
                           ArrayRef<Value> fetched) {
  Shader &shader = evaluator.shader;
  for (auto &[line, word] : listOwnWords(shader, thread, panel)) {
    Index place = line * panel.getStride() + word + panel.offset;
    Value value = fetched.consume_front();
    shader.when(evaluator.indexer.isWithin(line, panel.lines), [&] {
      shader.store(shared, evaluator.indexer.compute(place), value);
    });
  }
  return fetched;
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
