// A histogram: a workgroup counts into shared memory with integer atomics,
// whose order cannot change the result.

#include "Skeletons/Skeletons.h"

using namespace mlir;

namespace weft {

void emitSharedBins(Evaluator &evaluator, const Histogram &histogram,
                    SharedBinsAttr schedule) {
  KernelBuilder &builder = evaluator.builder;
  Indexer &indexer = evaluator.indexer;
  Shape shape = histogram.root.getExtents(),
        terms = histogram.reduction.getBox();
  int64_t bins = shape.back().getConstant(), run = schedule.getRun();
  Value counts = builder.declareShared(builder.getWordsType(1), bins);
  Index thread = indexer.getThread(/*bySubgroup=*/false);

  evaluator.forEachTile(
      product(ShapeRef(shape).drop_back()), shape.back(),
      [&](const Point &tile) {
        const Index &group = tile[0];
        indexer.shareOut(bins, thread, [&](const Index &bin) {
          builder.store(counts, indexer.compute(bin), builder.integer(0));
        });
        builder.barrier();
        indexer.shareOut(
            product(terms).floorDiv(run), thread, [&](const Index &number) {
              Points places;
              for (int64_t lane : llvm::seq(run))
                places.push_back(delinearize(number * run + lane, terms));
              Frame frame(run);
              frame.bind(*histogram.root.getBody(),
                         Points(run, delinearize(group * bins, shape)));
              frame.bind(histogram.reduction.getTerms().front(), places);
              for (Value bin : evaluator.evaluate(frame, histogram.bin))
                builder.when(builder.apply(IntOp::ULess, bin, bins), [&] {
                  builder.atomic(kernel::AtomicKind::Add, counts, bin,
                                 builder.integer(1));
                });
            });
        builder.barrier();
        indexer.shareOut(bins, thread, [&](const Index &bin) {
          Point point = delinearize(group * bins + bin, shape);
          Frame frame(1);
          frame.bind(*histogram.root.getBody(), point);
          frame.values[histogram.reduction.getResult(0)] = {
              builder.load(counts, indexer.compute(bin))};
          evaluator.storeResults(frame, point, Value());
        });
      });
}

} // namespace weft
