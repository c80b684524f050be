// A greedy choice, such as non-maximum suppression. A workgroup takes one
// candidate a thread at a time, and stops once the slots are full, so the
// candidates after that cost nothing.

#include "Skeletons/Skeletons.h"

using namespace mlir;

namespace weft {

namespace {

class GreedyChoice {
public:
  GreedyChoice(Evaluator &evaluator, ChooseOp choice)
      : evaluator(evaluator), shader(evaluator.shader),
        indexer(evaluator.indexer), choice(choice),
        reduction(choice->getParentOp()), root(evaluator.kernel.getRoot()),
        threads(shader.getThreads()), candidates(reduction.getExtents()[0]),
        slots(root.getShape().back()), capacity(std::min(candidates, slots)),
        isListed((capacity + threads) * 4 <= shader.getTarget().maxSharedBytes),
        winners(shader.declareShared(shader.getWordsType(1), threads)),
        chosen(shader.declareShared(shader.getWordsType(1),
                                    isListed ? capacity
                                             : ceilDiv(candidates, 32))),
        thread(indexer.getThread(/*bySubgroup=*/false)) {}

  Grid emit() {
    return indexer.forEachGroup(
        product(root.getShape().drop_back()), [&](const Index &group) {
          row = delinearize(group * slots, root.getShape());
          shader.store(winners, indexer.compute(thread), shader.integer(kNone));
          if (!isListed)
            shareOut(ceilDiv(candidates, 32), [&](const Index &word) {
              shader.store(chosen, indexer.compute(word), shader.integer(0));
            });
          shader.barrier();
          Value last = shader.apply(IntOp::Add, choose(), -1);
          shareOut(slots, [&](const Index &slot) {
            shader.when(shader.apply(IntOp::SLess, last, indexer.compute(slot)),
                        [&] { store(slot, shader.integer(kNone)); });
          });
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
    frame.bind(reduction.getTerms().front(),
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

  /// Gives the number of choices.
  Value choose() {
    return indexer.loop(
        ceilDiv(candidates, threads), shader.integer(0),
        [&](const Index &turn, const Values &count) {
          Value own = indexer.compute(turn * threads + thread);
          Value claim =
              shader.select(isEligible(own), own, shader.integer(kNone));
          claim = isListed ? testListed(claim, own, count[0])
                           : testMarked(claim, own);
          Value next = chooseAmongThreads(claim, own, count[0]);
          recordWinners(count[0]);
          return Values{next};
        },
        [&](Value turn, const Values &count) {
          return shader.both(
              shader.apply(IntOp::ULess, count[0], capacity),
              isEligible(shader.apply(IntOp::Mul, turn, threads)));
        })[0];
  }

  /// The claim that `own` still has after the `count` choices of earlier turns.
  Value testListed(Value firstClaim, Value own, Value count) {
    Value last = shader.apply(IntOp::Add, count, -1);
    return indexer.loop(
        ceilDiv(capacity, kTestsAStep), firstClaim,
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

  /// The same, where a bit for each candidate tells whether it is chosen.
  Value testMarked(Value firstClaim, Value own) {
    enum : uint8_t { Claim, Bits };
    return indexer.loop(
        ceilDiv(candidates, 32), firstClaim,
        [&](const Index &word, const Values &claim) {
          Values end = indexer.loop(
              32, {claim[0], shader.load(chosen, indexer.compute(word))},
              [&](const Index &, const Values &state) {
                Value bit = shader.findTopBit(state[Bits]);
                Value other =
                    shader.apply(IntOp::Add, indexer.compute(word * 32), bit);
                return Values{
                    yieldTo(state[Claim], own, other),
                    shader.apply(IntOp::Xor, state[Bits], getMark(bit))};
              },
              [&](Value, const Values &state) {
                return shader.apply(IntOp::NotEqual, state[Bits], 0);
              });
          return Values{end[Claim]};
        },
        [&](Value word, const Values &claim) {
          return shader.both(shader.apply(IntOp::NotEqual, claim[0], kNone),
                             shader.apply(IntOp::ULess,
                                          shader.apply(IntOp::Mul, word, 32),
                                          own));
        })[0];
  }

  Value getMark(Value candidate) {
    return shader.apply(IntOp::ShiftLeft, shader.integer(1),
                        shader.apply(IntOp::And, candidate, 31));
  }

  /// The least claim wins each round, until there is none. Gives the new count.
  Value chooseAmongThreads(Value firstClaim, Value own, Value firstCount) {
    enum : uint8_t { Claim, Count, Winner };
    Values end = indexer.loop(
        threads, {firstClaim, firstCount, shader.integer(0)},
        [&](const Index &round, const Values &state) {
          Value claim = state[Claim], count = state[Count];
          shader.when(shader.apply(IntOp::NotEqual, claim, kNone), [&] {
            shader.lower(winners, indexer.compute(round), claim);
          });
          shader.barrier();
          Value winner = shader.load(winners, indexer.compute(round));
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
    // All must have seen the last winner before it is cleared.
    shader.barrier();
    return end[Count];
  }

  /// Each thread stores one round's winner, and clears it for the next turn.
  void recordWinners(Value firstSlot) {
    Value round = indexer.compute(thread), winner = shader.load(winners, round);
    shader.store(winners, round, shader.integer(kNone));
    shader.when(shader.apply(IntOp::NotEqual, winner, kNone), [&] {
      Value slot = shader.apply(IntOp::Add, firstSlot, round);
      if (isListed)
        shader.store(chosen, slot, winner);
      else
        shader.storeBits(chosen, shader.apply(IntOp::ShiftRight, winner, 5),
                         getMark(winner), getMark(winner));
      store(indexer.makeIndex(slot, {0, capacity - 1}), winner);
    });
    shader.barrier();
  }

  void store(const Index &slot, Value candidate) {
    Point point = row;
    point.back() = slot;
    Frame frame(1);
    frame.bind(*root.getBody(), point);
    frame.values[reduction.getResult(0)] = {candidate};
    evaluator.storeResults(frame, point, Value());
  }

  Evaluator &evaluator;
  Shader &shader;
  Indexer &indexer;
  ChooseOp choice;
  ReductionOp reduction;
  ComputeOp root;
  int64_t threads, candidates, slots, capacity;
  /// Whether shared memory has room to list the choices, which is faster.
  bool isListed;
  /// The choices of this turn, and of earlier ones.
  Array winners, chosen;
  Index thread;
  /// The root's point for the first slot.
  Point row;
};

} // namespace

Grid emitGreedyChoice(Evaluator &evaluator, ChooseOp choice) {
  return GreedyChoice(evaluator, choice).emit();
}

} // namespace weft
