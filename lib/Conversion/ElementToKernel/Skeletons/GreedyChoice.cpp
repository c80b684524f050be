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
      : evaluator(evaluator), builder(evaluator.builder),
        indexer(evaluator.indexer), choice(choice),
        reduction(choice->getParentOp()), root(evaluator.kernel.getRoot()),
        threads(builder.getThreads()), candidates(reduction.getBox()[0]),
        slots(root.getExtents().back()), capacity(candidates.min(slots)),
        isListed(((capacity + threads) * 4)
                     .isAtMost(evaluator.target.maxSharedBytes)),
        winners(builder.declareShared(builder.getWordsType(1), threads)),
        chosen(builder.declareShared(
            builder.getWordsType(1),
            (isListed ? capacity : candidates.ceilDiv(32)).getBounds().max)),
        thread(indexer.getThread(/*bySubgroup=*/false)) {}

  void emit() {
    evaluator.forEachTile(
        product(ShapeRef(root.getExtents()).drop_back()), slots,
        [&](const Point &tile) {
          row = delinearize(tile[0] * slots, root.getExtents());
          builder.store(winners, indexer.compute(thread),
                        builder.integer(kNone));
          if (!isListed)
            indexer.shareOut(candidates.ceilDiv(32), thread,
                             [&](const Index &word) {
                               builder.store(chosen, indexer.compute(word),
                                             builder.integer(0));
                             });
          builder.barrier();
          Value last = builder.apply(IntOp::Add, choose(), -1);
          indexer.shareOut(slots, thread, [&](const Index &slot) {
            builder.when(
                builder.apply(IntOp::SLess, last, indexer.compute(slot)),
                [&] { store(slot, builder.integer(kNone)); });
          });
        });
  }

private:
  /// The greatest unsigned word.
  static constexpr int64_t kNone = -1;
  static constexpr int64_t kTestsAStep = 8;

  Value ask(Value question, Value candidate, Value earlier) {
    auto toIndex = [&](Value number) {
      return indexer.makeIndex(
          builder.apply(IntOp::UMin, number, candidates - 1),
          {0, candidates - 1});
    };
    Frame frame(1);
    frame.bind(*root.getBody(), row);
    frame.bind(reduction.getTerms().front(),
               Point{toIndex(candidate), toIndex(earlier)});
    return evaluator.evaluate(frame, question)[0];
  }

  Value isEligible(Value candidate) {
    return indexer.both(builder.apply(IntOp::ULess, candidate, candidates),
                        ask(choice.getEligible(), candidate, candidate));
  }

  /// `claim`, which is this thread's candidate or none, once `other` is chosen.
  Value yieldTo(Value claim, Value own, Value other) {
    return builder.select(ask(choice.getClashes(), own, other),
                          builder.integer(kNone), claim);
  }

  /// Gives the number of choices.
  Value choose() {
    return indexer.loop(
        candidates.ceilDiv(threads), builder.integer(0),
        [&](const Index &turn, const Values &count) {
          Value own = indexer.compute(turn * threads + thread);
          Value claim =
              builder.select(isEligible(own), own, builder.integer(kNone));
          claim = isListed ? testListed(claim, own, count[0])
                           : testMarked(claim, own);
          Value next = chooseAmongThreads(claim, own, count[0]);
          recordWinners(count[0]);
          return Values{next};
        },
        [&](Value turn, const Values &count) {
          return indexer.both(
              builder.apply(IntOp::ULess, count[0], capacity),
              isEligible(builder.apply(IntOp::Mul, turn, threads)));
        })[0];
  }

  /// The claim that `own` still has after the `count` choices of earlier turns.
  Value testListed(Value firstClaim, Value own, Value count) {
    Value last = builder.apply(IntOp::Add, count, -1);
    return indexer.loop(
        capacity.ceilDiv(kTestsAStep), firstClaim,
        [&](const Index &step, Values claim) {
          for (int64_t test : llvm::seq(kTestsAStep)) {
            Value slot = builder.apply(
                IntOp::UMin, indexer.compute(step * kTestsAStep + test), last);
            claim[0] = yieldTo(claim[0], own, builder.load(chosen, slot));
          }
          return claim;
        },
        [&](Value step, const Values &claim) {
          return indexer.both(
              builder.apply(IntOp::NotEqual, claim[0], kNone),
              builder.apply(IntOp::ULess,
                            builder.apply(IntOp::Mul, step, kTestsAStep),
                            count));
        })[0];
  }

  /// The same, where a bit for each candidate tells whether it is chosen.
  Value testMarked(Value firstClaim, Value own) {
    enum : uint8_t { Claim, Bits };
    return indexer.loop(
        candidates.ceilDiv(32), firstClaim,
        [&](const Index &word, const Values &claim) {
          Values end = indexer.loop(
              32, {claim[0], builder.load(chosen, indexer.compute(word))},
              [&](const Index &, const Values &state) {
                Value bit = builder.findTopBit(state[Bits]);
                Value other =
                    builder.apply(IntOp::Add, indexer.compute(word * 32), bit);
                return Values{
                    yieldTo(state[Claim], own, other),
                    builder.apply(IntOp::Xor, state[Bits], getMark(bit))};
              },
              [&](Value, const Values &state) {
                return builder.apply(IntOp::NotEqual, state[Bits], 0);
              });
          return Values{end[Claim]};
        },
        [&](Value word, const Values &claim) {
          return indexer.both(builder.apply(IntOp::NotEqual, claim[0], kNone),
                              builder.apply(IntOp::ULess,
                                            builder.apply(IntOp::Mul, word, 32),
                                            own));
        })[0];
  }

  Value getMark(Value candidate) {
    return builder.apply(IntOp::ShiftLeft, builder.integer(1),
                         builder.apply(IntOp::And, candidate, 31));
  }

  /// The least claim wins each round, until there is none. Gives the new count.
  Value chooseAmongThreads(Value firstClaim, Value own, Value firstCount) {
    enum : uint8_t { Claim, Count, Winner };
    Values end = indexer.loop(
        threads, {firstClaim, firstCount, builder.integer(0)},
        [&](const Index &round, const Values &state) {
          Value claim = state[Claim], count = state[Count];
          builder.when(builder.apply(IntOp::NotEqual, claim, kNone), [&] {
            builder.atomic(kernel::AtomicKind::UMin, winners,
                           indexer.compute(round), claim);
          });
          builder.barrier();
          Value winner = builder.load(winners, indexer.compute(round));
          return Values{
              builder.select(builder.apply(IntOp::Equal, winner, own),
                             builder.integer(kNone),
                             yieldTo(claim, own, winner)),
              builder.select(builder.apply(IntOp::Equal, winner, kNone), count,
                             builder.apply(IntOp::Add, count, 1)),
              winner};
        },
        [&](Value, const Values &state) {
          return indexer.both(
              builder.apply(IntOp::NotEqual, state[Winner], kNone),
              builder.apply(IntOp::ULess, state[Count], capacity));
        });
    // All must have seen the last winner before it is cleared.
    builder.barrier();
    return end[Count];
  }

  /// Each thread stores one round's winner, and clears it for the next turn.
  void recordWinners(Value firstSlot) {
    Value round = indexer.compute(thread),
          winner = builder.load(winners, round);
    builder.store(winners, round, builder.integer(kNone));
    builder.when(builder.apply(IntOp::NotEqual, winner, kNone), [&] {
      Value slot = builder.apply(IntOp::Add, firstSlot, round);
      if (isListed)
        builder.store(chosen, slot, winner);
      else
        builder.atomic(kernel::AtomicKind::Or, chosen,
                       builder.apply(IntOp::ShiftRight, winner, 5),
                       getMark(winner));
      store(indexer.makeIndex(slot, {0, capacity - 1}), winner);
    });
    builder.barrier();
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
  KernelBuilder &builder;
  Indexer &indexer;
  ChooseOp choice;
  ReductionOp reduction;
  ComputeOp root;
  int64_t threads;
  Extent candidates, slots, capacity;
  /// Whether shared memory has room to list the choices, which is faster.
  bool isListed;
  /// The choices of this turn, and of earlier ones.
  Value winners, chosen;
  Index thread;
  /// The root's point for the first slot.
  Point row;
};

} // namespace

void emitGreedyChoice(Evaluator &evaluator) {
  ReductionOp reduction = evaluator.kernel.getRoot().getSoleReduction();
  auto choice = reduction.getTerm().getDefiningOp<ChooseOp>();
  GreedyChoice(evaluator, choice).emit();
}

} // namespace weft
