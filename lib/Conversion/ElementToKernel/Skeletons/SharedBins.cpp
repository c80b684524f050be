// A histogram: a workgroup counts into shared memory with integer atomics,
// whose order cannot change the result.

#include "Skeletons/Skeletons.h"

using namespace mlir;

namespace weft {

Grid emitSharedBins(Evaluator &evaluator, const Histogram &histogram,
                    SharedBinsAttr schedule) {
  Shader &shader = evaluator.shader;
  Indexer &indexer = evaluator.indexer;
  ArrayRef<int64_t> shape = histogram.root.getShape(),
                    terms = histogram.reduction.getExtents();
  int64_t bins = shape.back(), run = schedule.getRun();
  Array counts = shader.declareShared(shader.getWordsType(1), bins);
  Index thread = indexer.getThread(/*bySubgroup=*/false);
  auto shareOut = [&](int64_t count, Indexer::IndexFn body) {
    indexer.loop(ceilDiv(count, shader.getThreads()), {},
                 [&](const Index &turn, const Values &) {
                   indexer.whenWithin(turn * shader.getThreads() + thread,
                                      count, body);
                   return Values();
                 });
  };

  return indexer.forEachGroup(
      product(shape.drop_back()), [&](const Index &group) {
        shareOut(bins, [&](const Index &bin) {
          shader.store(counts, indexer.compute(bin), shader.integer(0));
        });
        shader.barrier();
        shareOut(product(terms) / run, [&](const Index &number) {
          SmallVector<Point> places;
          for (int64_t lane : llvm::seq(run))
            places.push_back(delinearize(number * run + lane, terms));
          Frame frame(run);
          frame.bind(*histogram.root.getBody(),
                     SmallVector<Point>(run, delinearize(group * bins, shape)));
          frame.bind(histogram.reduction.getTerms().front(), places);
          for (Value bin : evaluator.evaluate(frame, histogram.bin))
            shader.when(shader.apply(IntOp::ULess, bin, bins),
                        [&] { shader.increment(counts, bin); });
        });
        shader.barrier();
        shareOut(bins, [&](const Index &bin) {
          Point point = delinearize(group * bins + bin, shape);
          Frame frame(1);
          frame.bind(*histogram.root.getBody(), point);
          frame.values[histogram.reduction.getResult(0)] = {
              shader.load(counts, indexer.compute(bin))};
          evaluator.storeResults(frame, point, Value());
        });
      });
}

} // namespace weft
