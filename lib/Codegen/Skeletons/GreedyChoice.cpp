// A greedy choice, such as non-maximum suppression. A workgroup takes one
// candidate a thread at a time, and stops once the slots are full, so the
// candidates after that cost nothing.

#include "Skeletons/Skeletons.h"

using namespace mlir;

namespace weft::codegen {

ChooseOp findChoice(KernelOp kernel) {
  for (FoldOp fold : kernel.getRoot().getOps<FoldOp>())
    if (auto choice = fold.getTerm().getDefiningOp<ChooseOp>())
      return choice;
  return {};
}

namespace {

class GreedyChoice {
public:
  GreedyChoice(Evaluator &evaluator, ChooseOp choice)
      : evaluator(evaluator), shader(evaluator.shader),
        indexer(evaluator.indexer), choice(choice), fold(choice->getParentOp()),
        root(evaluator.kernel.getRoot()), threads(shader.getThreads()),
        candidates(fold.getExtents()[0]), slots(root.getShape().back()),
        capacity(std::min(candidates, slots)),
        chosen(shader.declareShared(shader.getWordsType(1), capacity + 1)),
        thread(indexer.getThread(/*bySubgroup=*/false)) {}

  Grid emit() {
    return indexer.forEachGroup(
        product(root.getShape().drop_back()), [&](const Index &group) {
          row = delinearize(group * slots, root.getShape());
          shareOut(capacity + 1, [&](const Index &slot) {
            shader.store(chosen, indexer.compute(slot), shader.integer(kNone));
          });
          shader.barrier();
          choose();
          shareOut(slots, [&](const Index &slot) { store(slot); });
        });
  }

private:
  /// The greatest unsigned word.
  static constexpr int64_t kNone = -1;
  static constexpr int64_t kTestsAStep = 8;

  void shareOut(int64_t count, Indexer::IndexFn body) {
    indexer.loop(ceilDiv(count, threads), {},
                 [&](const Index &turn, const Values &) {
                   indexer.whenWithin(turn * threads + thread, count, body);
                   return Values();
                 });
  }

  Value ask(Value question, Value candidate, Value earlier) {
    auto toIndex = [&](Value number) {
      return indexer.makeIndex(
          shader.apply(IntOp::UMin, number, candidates - 1),
          {0, candidates - 1});
    };
    Frame frame(1);
    frame.bind(*root.getBody(), row);
    frame.bind(fold.getTerms().front(),
               Point{toIndex(candidate), toIndex(earlier)});
    return evaluator.evaluate(frame, question)[0];
  }

  Value isEligible(Value candidate) {
    return shader.both(shader.apply(IntOp::ULess, candidate, candidates),
                       ask(choice.getEligible(), candidate, candidate));
  }

  /// `claim`, which is this thread's candidate or none, once `other` is chosen.
  Value yieldTo(Value claim, Value own, Value other) {
    return shader.select(ask(choice.getClashes(), own, other),
                         shader.integer(kNone), claim);
  }

  void choose() {
    indexer.loop(
        ceilDiv(candidates, threads), shader.integer(0),
        [&](const Index &turn, const Values &count) {
          Value own = indexer.compute(turn * threads + thread);
          return Values{
              chooseAmongThreads(testEarlier(own, count[0]), own, count[0])};
        },
        [&](Value turn, const Values &count) {
          return shader.both(
              shader.apply(IntOp::ULess, count[0], capacity),
              isEligible(shader.apply(IntOp::Mul, turn, threads)));
        });
  }

  /// The claim that `own` still has after the `count` choices of earlier turns.
  Value testEarlier(Value own, Value count) {
    Value last = shader.apply(IntOp::Add, count, -1);
    return indexer.loop(
        ceilDiv(capacity, kTestsAStep),
        shader.select(isEligible(own), own, shader.integer(kNone)),
        [&](const Index &step, Values claim) {
          for (int64_t test : llvm::seq(kTestsAStep)) {
            Value slot = shader.apply(
                IntOp::UMin, indexer.compute(step * kTestsAStep + test), last);
            claim[0] = yieldTo(claim[0], own, shader.load(chosen, slot));
          }
          return claim;
        },
        [&](Value step, const Values &claim) {
          return shader.both(
              shader.apply(IntOp::NotEqual, claim[0], kNone),
              shader.apply(IntOp::ULess,
                           shader.apply(IntOp::Mul, step, kTestsAStep), count));
        })[0];
  }

  /// The least claim takes the next slot, until there is none. Gives the count.
  Value chooseAmongThreads(Value firstClaim, Value own, Value firstCount) {
    enum : uint8_t { Claim, Count, Winner };
    Values end = indexer.loop(
        threads, {firstClaim, firstCount, shader.integer(0)},
        [&](const Index &, const Values &state) {
          Value claim = state[Claim], count = state[Count];
          shader.when(shader.apply(IntOp::NotEqual, claim, kNone),
                      [&] { shader.lower(chosen, count, claim); });
          shader.barrier();
          Value winner = shader.load(chosen, count);
          return Values{
              shader.select(shader.apply(IntOp::Equal, winner, own),
                            shader.integer(kNone), yieldTo(claim, own, winner)),
              shader.select(shader.apply(IntOp::Equal, winner, kNone), count,
                            shader.apply(IntOp::Add, count, 1)),
              winner};
        },
        [&](Value, const Values &state) {
          return shader.both(
              shader.apply(IntOp::NotEqual, state[Winner], kNone),
              shader.apply(IntOp::ULess, state[Count], capacity));
        });
    // All must have seen that the slot is free before the next turn claims it.
    shader.barrier();
    return end[Count];
  }

  void store(const Index &slot) {
    Point point = row;
    point.back() = slot;
    Frame frame(1);
    frame.bind(*root.getBody(), point);
    frame.values[fold.getResult(0)] = {
        shader.load(chosen, indexer.compute(slot.atMost(capacity)))};
    evaluator.storeResults(frame, point, Value());
  }

  Evaluator &evaluator;
  Shader &shader;
  Indexer &indexer;
  ChooseOp choice;
  FoldOp fold;
  ComputeOp root;
  int64_t threads, candidates, slots, capacity;
  /// The candidates chosen so far, and after them none.
  Array chosen;
  Index thread;
  /// The root's point for the first slot.
  Point row;
};

} // namespace

Grid emitGreedyChoice(Evaluator &evaluator, ChooseOp choice) {
  return GreedyChoice(evaluator, choice).emit();
}

} // namespace weft::codegen
