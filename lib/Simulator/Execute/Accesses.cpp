// Loads, stores and atomics of single threads.

#include "Execute/Arithmetic.h"
#include "Execute/Workgroup.h"

#include <algorithm>

namespace weft::simulator {

static bool hasDefinedIndices(Workgroup &workgroup, const Step &step,
                              const Place &place) {
  return std::ranges::all_of(
      std::span(step.operands).first(place.address.terms.size()),
      [&](Register index) { return workgroup[index].isDefined(); });
}

/// A kernel may look up a table at a clamped index that came from padding, and
/// discard what it finds. So such a load only gives an undefined value.
static void loadAnywhere(Workgroup &workgroup, const Step &step,
                         const Place &place, uint32_t thread, uint64_t byte,
                         const Value &index) {
  if (!workgroup.holds(place.array, byte,
                       step.results.size() * place.scalarBytes))
    workgroup.reportUndefined(index, "an address", thread);
  uint32_t mask = getLowMask(place.scalarBytes * 8);
  for (Register result : step.results)
    workgroup[result].set(thread, {kPoison & mask, mask, index.origin});
}

Action loadFrom(Place place) {
  return [place = std::move(place)](Workgroup &workgroup, const Step &step) {
    std::span<const uint64_t> bytes =
        workgroup.locate(place.address, step, place.array);
    bool isDefined = hasDefinedIndices(workgroup, step, place);
    uint32_t array = place.array, size = place.scalarBytes;
    for (Register result : step.results)
      workgroup[result].markDefined();
    for (uint32_t thread : workgroup.getActiveThreads()) {
      uint64_t byte = bytes[thread];
      if (!isDefined)
        if (Value index = workgroup.findUndefined(
                step, place.address.terms.size(), thread);
            index.undefined) {
          loadAnywhere(workgroup, step, place, thread, byte, index);
          continue;
        }
      workgroup.touch(array, byte, step.results.size() * size, AccessKind::Read,
                      Accessor::thread(thread));
      for (Register result : step.results) {
        workgroup[result].set(thread, workgroup.load(array, byte, size,
                                                     Accessor::thread(thread)));
        byte += size;
      }
    }
  };
}

static std::span<const uint64_t>
locateWrites(Workgroup &workgroup, const Step &step, const Place &place) {
  if (!hasDefinedIndices(workgroup, step, place))
    for (uint32_t thread : workgroup.getActiveThreads())
      if (Value index =
              workgroup.findUndefined(step, place.address.terms.size(), thread);
          index.undefined)
        workgroup.reportUndefined(index, "an address", thread);
  return workgroup.locate(place.address, step, place.array);
}

Action storeTo(Place place) {
  return [place = std::move(place)](Workgroup &workgroup, const Step &step) {
    std::span<const uint64_t> bytes = locateWrites(workgroup, step, place);
    std::span scalars =
        std::span(step.operands).subspan(place.address.terms.size());
    uint32_t array = place.array, size = place.scalarBytes;
    for (uint32_t thread : workgroup.getActiveThreads()) {
      uint64_t byte = bytes[thread];
      workgroup.touch(array, byte, scalars.size() * size, AccessKind::Write,
                      Accessor::thread(thread));
      for (Register scalar : scalars) {
        workgroup.write(array, byte, size, workgroup[scalar].get(thread));
        byte += size;
      }
    }
  };
}

Action loadAtomically(Place place, Semantics semantics) {
  return [place = std::move(place), semantics](Workgroup &workgroup,
                                               const Step &step) {
    std::span<const uint64_t> bytes = locateWrites(workgroup, step, place);
    Lanes &result = workgroup[step.results.front()];
    result.markDefined();
    for (uint32_t thread : workgroup.getActiveThreads()) {
      workgroup.touch(place.array, bytes[thread], kWordBytes,
                      AccessKind::Atomic, Accessor::thread(thread));
      result.set(thread, workgroup.acquire(place.array, bytes[thread],
                                           semantics, thread));
    }
  };
}

Action updateAtomically(Place place, const Operation &update,
                        Semantics semantics) {
  return [place = std::move(place), &update, semantics](Workgroup &workgroup,
                                                        const Step &step) {
    std::span<const uint64_t> bytes = locateWrites(workgroup, step, place);
    const Lanes &operand = workgroup[step.operands.back()];
    Lanes &result = workgroup[step.results.front()];
    result.markDefined();
    for (uint32_t thread : workgroup.getActiveThreads()) {
      workgroup.touch(place.array, bytes[thread], kWordBytes,
                      AccessKind::Atomic, Accessor::thread(thread));
      Value old = workgroup.read(place.array, bytes[thread], kWordBytes);
      result.set(thread, old);
      workgroup.write(place.array, bytes[thread], kWordBytes,
                      update.evaluate({old, operand.get(thread)}, {}));
      workgroup.release(place.array, bytes[thread], old, semantics, thread);
    }
  };
}

} // namespace weft::simulator
