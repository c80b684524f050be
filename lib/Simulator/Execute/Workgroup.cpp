#include "Execute/Workgroup.h"

#include <algorithm>
#include <bit>

namespace weft::simulator {

Time Timeline::advance() {
  if (now == std::numeric_limits<Time>::max())
    runtime::fail("the run is too long for the simulator: it has more than ",
                  now, " workgroups and barriers");
  return ++now;
}

Workgroup::Workgroup(uint32_t dispatch, bool waits, const Kernel &kernel,
                     std::span<const View> bindings, Timeline &timeline,
                     const Reporter &reporter)
    : kernel(kernel), timeline(timeline), reporter(reporter),
      dispatch(dispatch), dispatchStart(timeline.advance()),
      registers(kernel.registerCount, Lanes(kernel.getThreads())),
      positions(kernel.getThreads()), active(kernel.getThreads()),
      addresses(kernel.getThreads()), handover(kernel.getThreads()) {
  timeline.dispatchStarts.emplace(dispatchStart, dispatch);
  bufferOrder.handover = &handover;
  if (waits)
    bufferOrder.overlapEnd = privateBufferOrder.overlapEnd = dispatchStart;
  for (Ordering *ordering :
       {&sharedOrder, &bufferOrder, &privateSharedOrder, &privateBufferOrder}) {
    ordering->settled = timeline.barrier;
    ordering->laneBits = std::countr_zero(std::max(kernel.subgroupSize, 1U));
    ordering->subgroupBarriers.resize(kernel.getThreads() >>
                                      ordering->laneBits);
  }
  for (const Array &array : kernel.arrays) {
    if (array.isShared()) {
      Memory &memory = shared.emplace_back(array.sharedBytes);
      views.push_back({&memory, 0, array.sharedBytes, memory.getLog()});
      orderings.push_back(array.hasPrivateAccess ? &privateSharedOrder
                                                 : &sharedOrder);
    } else {
      views.push_back(bindings[*array.binding]);
      orderings.push_back(array.hasPrivateAccess ? &privateBufferOrder
                                                 : &bufferOrder);
    }
  }
  for (auto [place, value] : kernel.constants) {
    value.origin = blame(Cause::UnwrittenVariable);
    std::ranges::fill(registers[place].bits, value.bits);
    for (uint32_t thread = 0; value.undefined && thread < active.size();
         ++thread)
      registers[place].set(thread, value);
  }
}

void Workgroup::runAll(std::array<uint32_t, 3> counts) {
  groups = counts;
  for (group[2] = 0; group[2] < groups[2]; ++group[2])
    for (group[1] = 0; group[1] < groups[1]; ++group[1])
      for (group[0] = 0; group[0] < groups[0]; ++group[0]) {
        start();
        run();
      }
}

uint32_t Workgroup::getInput(const Kernel::Input &input,
                             uint32_t thread) const {
  // Vulkan does not say which threads form a subgroup, so the obvious guess
  // is made to fail.
  uint32_t index = kernel.subgroupSize ? active.size() - 1 - thread : thread;
  auto getCoordinate = [&] {
    for (uint32_t axis = 0; axis < input.axis; ++axis)
      index /= kernel.size[axis];
    return index % kernel.size[input.axis];
  };
  switch (input.builtIn) {
  case BuiltIn::NumWorkgroups:
    return groups[input.axis];
  case BuiltIn::WorkgroupId:
    return group[input.axis];
  case BuiltIn::LocalInvocationId:
    return getCoordinate();
  case BuiltIn::GlobalInvocationId:
    return group[input.axis] * kernel.size[input.axis] + getCoordinate();
  case BuiltIn::LocalInvocationIndex:
    break;
  case BuiltIn::SubgroupSize:
    return kernel.subgroupSize;
  case BuiltIn::NumSubgroups:
    return active.size() / kernel.subgroupSize;
  case BuiltIn::SubgroupId:
    return thread / kernel.subgroupSize;
  case BuiltIn::SubgroupLocalInvocationId:
    return thread % kernel.subgroupSize;
  }
  return index;
}

void Workgroup::start() {
  Time now = timeline.advance();
  for (Ordering *ordering :
       {&sharedOrder, &bufferOrder, &privateSharedOrder, &privateBufferOrder})
    ordering->workgroupStart = now;
  sharedOrder.settled = privateSharedOrder.settled = now;
  handover.startWorkgroup(now);
  for (Memory &memory : shared)
    memory.forget(0, memory.getSize());
  for (const Kernel::Input &input : kernel.inputs)
    for (uint32_t thread = 0; thread < active.size(); ++thread)
      registers[input.place].bits[thread] = getInput(input, thread);
  std::ranges::fill(positions, 0);
}

void Workgroup::run() {
  for (uint32_t next = activateEarliest(); next != kExit;) {
    const Block &block = kernel.blocks[next];
    for (const Step &step : block.steps)
      step.action(*this, step);
    if (!block.selector && areAllActive()) {
      next = block.otherwise;
    } else {
      branch(block);
      next = activateEarliest();
    }
  }
}

void Workgroup::branch(const Block &block) {
  size_t threads = active.size();
  uint32_t *next = positions.data(), otherwise = block.otherwise;
  const uint32_t *masks = active.data();
  for (size_t thread = 0; thread < threads; ++thread)
    next[thread] = masks[thread] ? otherwise : next[thread];
  if (!block.selector)
    return;
  const Lanes &selector = registers[*block.selector];
  if (!selector.isDefined())
    for (uint32_t thread : activeThreads)
      if (selector.getUndefined(thread))
        reportUndefined(selector.get(thread), "a branch", thread);
  const uint32_t *values = selector.bits.data();
  for (auto [value, target] : block.cases)
    for (size_t thread = 0; thread < threads; ++thread)
      next[thread] =
          (masks[thread] & (values[thread] == value)) ? target : next[thread];
}

uint32_t Workgroup::activateEarliest() {
  uint32_t earliest = kExit, threads = active.size(), count = 0;
  for (uint32_t position : positions)
    earliest = std::min(earliest, position);
  bool wereAllActive = areAllActive();
  for (uint32_t thread = 0; thread < threads; ++thread) {
    active[thread] = positions[thread] == earliest ? kAllBits : 0;
    count += positions[thread] == earliest;
  }
  if (count == threads && wereAllActive)
    return earliest;
  activeThreads.resize(count);
  for (uint32_t thread = 0, found = 0; found < count; ++thread) {
    activeThreads[found] = thread;
    found += active[thread] & 1;
  }
  return earliest;
}

std::span<const uint32_t> Workgroup::getActiveSubgroups(const char *operation) {
  activeSubgroups.clear();
  uint32_t size = kernel.subgroupSize;
  for (size_t i = 0; i < activeThreads.size(); i += size) {
    uint32_t first = activeThreads[i] / size * size;
    if (i + size > activeThreads.size() ||
        activeThreads[i + size - 1] != first + size - 1)
      report(fault::kDivergence,
             concat("only ",
                    std::count(active.begin() + first,
                               active.begin() + first + size, kAllBits),
                    " of the ", size, " threads of ",
                    describe(Accessor::subgroupOf(first)), " reach ",
                    operation));
    activeSubgroups.push_back(first);
  }
  return activeSubgroups;
}

void Workgroup::pass(const Barrier &barrier) {
  if (barrier.waitsForWorkgroup && !areAllActive())
    report(fault::kDivergence,
           concat("only ", activeThreads.size(), " of the ", active.size(),
                  " threads of ", describe(Accessor::workgroup()),
                  " reach a barrier"));
  std::span<const uint32_t> subgroups;
  if (!barrier.ordersWorkgroup)
    subgroups = getActiveSubgroups("a barrier");
  Time now = timeline.advance();
  for (auto [ordering, orders] : {std::pair(&sharedOrder, barrier.ordersShared),
                                  {&bufferOrder, barrier.ordersBuffers}}) {
    if (!orders)
      continue;
    if (barrier.ordersWorkgroup)
      ordering->workgroupBarrier = now;
    for (uint32_t first : subgroups)
      ordering->subgroupBarriers[first >> ordering->laneBits] = now;
  }
  handover.pass(barrier.semantics, activeThreads,
                barrier.ordersWorkgroup ? active.size() : kernel.subgroupSize,
                now);
}

void Workgroup::passAlone(const Semantics &semantics) {
  handover.pass(semantics, activeThreads, 1, timeline.advance());
}

void Workgroup::release(uint32_t array, uint64_t byte, const Value &old,
                        const Semantics &semantics, uint32_t thread) {
  const View &view = views[array];
  if (std::optional<Release> made =
          handover.release(semantics, thread, timeline.now + 1)) {
    timeline.advance();
    timeline.updates[{view.memory, view.offset + byte}].push_back({*made, old});
  }
}

Value Workgroup::acquire(uint32_t array, uint64_t byte,
                         const Semantics &semantics, uint32_t thread) {
  const View &view = views[array];
  auto found = timeline.updates.find({view.memory, view.offset + byte});
  if (found == timeline.updates.end())
    return read(array, byte, kWordBytes);
  // To see an update is to see all before it. No device promises progress to
  // the other workgroups of the same dispatch.
  bool seesAll = true;
  for (const Timeline::Update &update : found->second)
    if (update.release.start < dispatchStart)
      seesAll &= handover.observe(update.release, semantics, thread);
  return seesAll ? read(array, byte, kWordBytes) : found->second.back().old;
}

void Workgroup::spoilIfUnordered(Value &value, uint32_t array, uint64_t byte,
                                 uint32_t bytes, Accessor by) const {
  const View &view = views[array];
  uint32_t piece = view.log->isSplit(view.offset + byte) ? 1 : bytes;
  for (uint32_t at = 0; at < bytes; at += piece)
    if (std::optional<Conflict> write = view.log->findUnorderedWrite(
            view.offset + byte + at, by, *orderings[array])) {
      uint32_t mask = getLowMask(piece * 8) << at * 8;
      value = {(value.bits & ~mask) | (kPoison & mask),
               value.undefined | mask,
               {dispatch, Cause::UnorderedRead, static_cast<uint16_t>(array),
                static_cast<uint32_t>(byte + at),
                timeline.findDispatch(write->access.time)}};
    }
}

void Workgroup::checkRaces(uint32_t array, uint64_t byte, uint64_t bytes,
                           AccessKind kind, Accessor by) {
  const View &view = views[array];
  by.isPrivate = kernel.arrays[array].hasPrivateAccess;
  if (std::optional<Conflict> conflict =
          view.log->record(view.offset + byte, bytes, kind, {timeline.now, by},
                           *orderings[array], view.isAwaited))
    reportRace(array, conflict->byte - view.offset, kind, by, *conflict);
}

Value Workgroup::findUndefined(const Step &step, size_t count,
                               uint32_t thread) {
  for (Register operand : std::span(step.operands).first(count))
    if (registers[operand].getUndefined(thread))
      return registers[operand].get(thread);
  return {};
}

std::span<const uint64_t> Workgroup::locate(const Address &address,
                                            const Step &step,
                                            std::optional<uint32_t> array) {
  uint32_t first = activeThreads.front(), end = activeThreads.back() + 1;
  std::fill(addresses.begin() + first, addresses.begin() + end, address.offset);
  for (size_t term = 0; term < address.terms.size(); ++term) {
    auto [stride, count] = address.terms[term];
    const Lanes &index = registers[step.operands[term]];
    const uint32_t *indices = index.bits.data(), *masks = active.data();
    uint64_t *sums = addresses.data();
    uint32_t strays = 0;
    for (size_t thread = first; thread < end; ++thread) {
      sums[thread] += indices[thread] * stride;
      strays |= indices[thread] >= count ? masks[thread] : 0;
    }
    // A buffer's end is checked with the access, but a variable has no other.
    if (!strays || (!count && array))
      continue;
    uint32_t thread = *std::ranges::find_if(
        activeThreads, [&](uint32_t each) { return indices[each] >= count; });
    if (index.getUndefined(thread))
      reportUndefined(index.get(thread), "an address", thread);
    report(fault::kOutOfBounds,
           concat(describe(Accessor::thread(thread)), " uses index ",
                  static_cast<int32_t>(indices[thread]), " of ", count, " in ",
                  array ? describeArray(*array) : "a variable"));
  }
  return addresses;
}

} // namespace weft::simulator
