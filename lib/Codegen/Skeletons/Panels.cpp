// How the operands of the matrix units get from element code to shared memory.

#include "Skeletons/Skeletons.h"

using namespace mlir;

namespace weft::codegen {

Value fetchOperandWord(Evaluator &evaluator, FoldOp fold, Value operand,
                       ArrayRef<Point> points, ArrayRef<Index> depths,
                       bool isPadded) {
  Shader &shader = evaluator.shader;
  Frame frame(points.size());
  frame.bind(*fold->getBlock(), points);
  frame.bind(fold.getTerms().front(),
             llvm::map_to_vector(depths, [&](const Index &depth) {
               return delinearize(depth, fold.getExtents());
             }));
  Values values = evaluator.evaluate(frame, operand);
  if (!isPadded)
    for (auto [value, depth] : llvm::zip_equal(values, depths))
      value = shader.select(
          evaluator.indexer.isWithin(depth, product(fold.getExtents())), value,
          shader.real(0));
  return evaluator.memory.pack(values, shader.types().getF16Type());
}

ArrayRef<Value> stagePanel(Evaluator &evaluator, const Array &shared,
                           const Index &thread,
                           const MatrixTiling::Panel &panel,
                           ArrayRef<Value> fetched) {
  Shader &shader = evaluator.shader;
  int64_t words = panel.lines * panel.wordsPerLine,
          turns = ceilDiv(words, shader.getThreads());
  for (int64_t turn : llvm::seq(turns)) {
    Index word = thread + turn * shader.getThreads();
    Index place = word.floorDiv(panel.wordsPerLine) * panel.getStride() +
                  word.mod(panel.wordsPerLine) + panel.offset;
    shader.when(evaluator.indexer.isWithin(word, words), [&] {
      shader.store(shared, evaluator.indexer.compute(place), fetched[turn]);
    });
  }
  return fetched.drop_front(turns);
}

} // namespace weft::codegen
