#include "Execute/Workgroup.h"

namespace weft::simulator {

Action waitAt(Barrier barrier) {
  return [barrier](Workgroup &workgroup, const Step &) {
    workgroup.pass(barrier);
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

} // namespace weft::simulator
