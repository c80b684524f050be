#include "Execute/Arithmetic.h"
#include "Execute/Workgroup.h"

namespace weft::simulator {

Action waitAt(Barrier barrier) {
  return [barrier](Workgroup &workgroup, const Step &) {
    workgroup.pass(barrier);
  };
}

Action fence(Semantics semantics) {
  return [semantics](Workgroup &workgroup, const Step &) {
    workgroup.passAlone(semantics);
  };
}

Action shuffle(bool isXor) {
  return [isXor](Workgroup &workgroup, const Step &step) {
    std::span<const uint32_t> subgroups =
        workgroup.getActiveSubgroups("a shuffle");
    uint32_t size = workgroup.getSubgroupSize();
    const Lanes &selectors = workgroup[step.operands.back()];
    for (size_t i = 0; i < step.results.size(); ++i) {
      const Lanes &from = workgroup[step.operands[i]];
      Lanes &result = workgroup[step.results[i]];
      result.markDefined();
      for (uint32_t first : subgroups)
        for (uint32_t lane = 0; lane < size; ++lane) {
          Value selector = selectors.get(first + lane);
          uint32_t source = isXor ? lane ^ selector.bits : selector.bits;
          Value value = from.get(first + (source & (size - 1)));
          if (selector.undefined)
            value = {value.bits, kAllBits, selector.origin};
          else if (source >= size)
            value = {value.bits, kAllBits, workgroup.blame(Cause::Shuffle)};
          result.set(first + lane, value);
        }
    }
  };
}

Action vote(const Operation &combine) {
  return [&combine](Workgroup &workgroup, const Step &step) {
    const Lanes &votes = workgroup[step.operands.front()];
    Lanes &result = workgroup[step.results.front()];
    result.markDefined();
    uint32_t size = workgroup.getSubgroupSize();
    // A device need not keep the lanes of a divided subgroup together.
    for (uint32_t first : workgroup.getActiveSubgroups("a vote")) {
      Value outcome = votes.get(first);
      for (uint32_t lane = 1; lane < size; ++lane)
        outcome = combine.evaluate({outcome, votes.get(first + lane)}, {});
      for (uint32_t lane = 0; lane < size; ++lane)
        result.set(first + lane, outcome);
    }
  };
}

} // namespace weft::simulator
