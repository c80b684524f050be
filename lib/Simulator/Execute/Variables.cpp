// A thread's own variables, which are registers.

#include "Execute/Workgroup.h"

namespace weft::simulator {

void copy(Workgroup &workgroup, const Step &step) {
  for (size_t i = 0; i < step.results.size(); ++i)
    workgroup[step.results[i]].copyFrom(workgroup[step.operands[i]]);
}

void assign(Workgroup &workgroup, const Step &step) {
  if (workgroup.areAllActive())
    return copy(workgroup, step);
  std::span<const uint32_t> masks = workgroup.getActiveMasks();
  for (size_t i = 0; i < step.results.size(); ++i) {
    const Lanes &from = workgroup[step.operands[i]];
    Lanes &to = workgroup[step.results[i]];
    if (from.isDefined() && to.isDefined()) {
      const uint32_t *given = from.bits.data();
      uint32_t *kept = to.bits.data();
      for (size_t thread = 0; thread < masks.size(); ++thread)
        kept[thread] ^= (kept[thread] ^ given[thread]) & masks[thread];
      continue;
    }
    for (uint32_t thread : workgroup.getActiveThreads())
      to.set(thread, from.get(thread));
    to.recheck();
  }
}

Action extractAt(Address address) {
  return [address = std::move(address)](Workgroup &workgroup,
                                        const Step &step) {
    std::span<const uint64_t> places = workgroup.locate(address, step, {});
    size_t indices = address.terms.size();
    for (size_t i = 0; i < step.results.size(); ++i) {
      Lanes &result = workgroup[step.results[i]];
      result.markDefined();
      for (uint32_t thread : workgroup.getActiveThreads()) {
        Value value =
            workgroup[step.operands[indices + places[thread] + i]].get(thread);
        if (Value index = workgroup.findUndefined(step, indices, thread);
            index.undefined)
          value = {value.bits, kAllBits, index.origin};
        result.set(thread, value);
      }
    }
  };
}

Action insertAt(Address address) {
  return
      [address = std::move(address)](Workgroup &workgroup, const Step &step) {
        std::span<const uint64_t> places = workgroup.locate(address, step, {});
        size_t indices = address.terms.size();
        for (uint32_t thread : workgroup.getActiveThreads()) {
          if (Value index = workgroup.findUndefined(step, indices, thread);
              index.undefined)
            workgroup.reportUndefined(index, "an address", thread);
          for (size_t i = indices; i < step.operands.size(); ++i)
            workgroup[step.results[places[thread] + i - indices]].set(
                thread, workgroup[step.operands[i]].get(thread));
        }
        for (Register each : step.results)
          workgroup[each].recheck();
      };
}

} // namespace weft::simulator
