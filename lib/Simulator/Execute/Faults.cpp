// The faults that a workgroup meets, in words.

#include "Execute/Workgroup.h"

namespace weft::simulator {

static const char *describeVerb(AccessKind kind, bool isPast = false) {
  constexpr std::array<std::array<const char *, 2>, 3> kVerbs = {
      {{"reads", "read"},
       {"writes", "wrote"},
       {"atomically updates", "atomically updated"}}};
  return kVerbs[static_cast<size_t>(kind)][isPast];
}

static std::string describeWithin(Accessor accessor, uint32_t subgroupSize) {
  uint32_t thread = accessor.getThread();
  if (accessor.isWorkgroup() || (!accessor.isThread() && !subgroupSize))
    return "other threads";
  if (!subgroupSize)
    return concat("thread ", thread);
  std::string subgroup = concat("subgroup ", thread / subgroupSize);
  return accessor.isThread()
             ? concat("lane ", thread % subgroupSize, " of ", subgroup)
             : subgroup;
}

std::string Workgroup::describe(Accessor accessor) const {
  std::string workgroup = groups[1] == 1 && groups[2] == 1
                              ? concat("workgroup ", group[0])
                              : concat("workgroup (", group[0], ", ", group[1],
                                       ", ", group[2], ")");
  return accessor.isWorkgroup()
             ? workgroup
             : concat(describeWithin(accessor, kernel.subgroupSize), " of ",
                      workgroup);
}

void Workgroup::report(const char *fault, const std::string &detail) const {
  reporter.report(fault, dispatch, detail);
}

void Workgroup::reportUndefined(const Value &value, const char *use,
                                uint32_t thread) const {
  std::string sink = concat(use, " in ", describe(Accessor::thread(thread)));
  if (value.origin.dispatch != dispatch)
    sink += " of " + reporter.describeDispatch(dispatch);
  reporter.reportUndefined(value.origin, sink);
}

void Workgroup::reportOutOfBounds(uint32_t array, uint64_t byte, uint64_t bytes,
                                  AccessKind kind, Accessor by) const {
  report(fault::kOutOfBounds,
         concat(describe(by), ' ', describeVerb(kind), " bytes ", byte, " to ",
                byte + bytes - 1, " of ", describeArray(array), ", which has ",
                views[array].bytes));
}

void Workgroup::reportWrite(uint32_t array, Accessor by) const {
  report(fault::kReadOnly,
         concat(describe(by), " writes ", describeArray(array)));
}

void Workgroup::reportRace(uint32_t array, uint64_t byte, AccessKind kind,
                           Accessor by, const Conflict &conflict) const {
  Time time = conflict.access.time;
  std::string other, remark = " with no barrier in between";
  if (time < dispatchStart) {
    other = reporter.describeDispatch(timeline.findDispatch(time));
    if (bufferOrder.overlapEnd)
      remark = ", without acquiring it from there";
  } else if (time < bufferOrder.workgroupStart) {
    other = "another workgroup";
    remark = "";
  } else {
    other = describeWithin(conflict.access.by, kernel.subgroupSize);
    if (kernel.arrays[array].hasPrivateAccess)
      remark = "; barriers order only accesses marked NonPrivatePointer";
  }
  report(fault::kRace,
         concat(describe(by), ' ', describeVerb(kind), " byte ", byte, " of ",
                describeArray(array), ", which ", other, ' ',
                describeVerb(conflict.kind, true), remark));
}

} // namespace weft::simulator
