// Runs the workgroups of one dispatch, one after another, with their threads
// in lockstep.

#ifndef WEFT_SIMULATOR_EXECUTE_WORKGROUP_H
#define WEFT_SIMULATOR_EXECUTE_WORKGROUP_H

#include "Execute/Actions.h"
#include "Execute/Lanes.h"
#include "Memory.h"
#include "Reporter.h"

#include <deque>
#include <map>

namespace weft::simulator {

/// The times of one run.
struct Timeline {
  Time advance();
  /// The dispatch that ran at a time since the latest barrier.
  uint32_t findDispatch(Time time) const {
    return std::prev(dispatchStarts.upper_bound(time))->second;
  }

  Time now = 1;
  /// Of the latest barrier between dispatches.
  Time barrier = 1;
  /// When each dispatch since that barrier began, and its number.
  std::map<Time, uint32_t> dispatchStarts;

  /// An atomic update that released, and what it replaced.
  struct Update {
    Release release;
    Value old;
  };
  /// Those of each word since that barrier, by its memory and its byte.
  std::map<std::pair<const Memory *, uint64_t>, std::vector<Update>> updates;
};

class Workgroup {
public:
  /// `waits` is as the program says of the dispatch.
  Workgroup(uint32_t dispatch, bool waits, const Kernel &kernel,
            std::span<const View> bindings, Timeline &timeline,
            const Reporter &reporter);

  void runAll(std::array<uint32_t, 3> groups);

  Lanes &operator[](Register place) { return registers[place]; }

  //===-- The threads that the present step is for ------------------------===//

  bool areAllActive() const { return activeThreads.size() == active.size(); }
  std::span<const uint32_t> getActiveThreads() const { return activeThreads; }
  /// All ones for an active thread, and zero for another.
  std::span<const uint32_t> getActiveMasks() const { return active; }
  /// The first thread of each active subgroup. It is a fault if a subgroup is
  /// active only in part.
  std::span<const uint32_t> getActiveSubgroups(const char *operation);
  uint32_t getSubgroupSize() const { return kernel.subgroupSize; }

  //===-- Memory ----------------------------------------------------------===//

  /// Where each active thread's address points, with its indices checked
  /// against the types. `array` is absent for a variable.
  std::span<const uint64_t> locate(const Address &address, const Step &step,
                                   std::optional<uint32_t> array);
  /// The first of the step's leading operands that is undefined in `thread`.
  Value findUndefined(const Step &step, size_t count, uint32_t thread);

  /// Checks an access to the array against its bounds and the earlier ones.
  void touch(uint32_t array, uint64_t byte, uint64_t bytes, AccessKind kind,
             Accessor by) {
    if (!holds(array, byte, bytes))
      reportOutOfBounds(array, byte, bytes, kind, by);
    if (views[array].log)
      checkRaces(array, byte, bytes, kind, by);
    else if (kind != AccessKind::Read)
      reportWrite(array, by);
  }

  Value read(uint32_t array, uint64_t byte, uint32_t bytes) const {
    const View &view = views[array];
    Value value = view.memory->read(view.offset + byte, bytes);
    if (value.undefined && value.origin.cause == Cause::None)
      value.origin = {dispatch, Cause::UnwrittenMemory,
                      static_cast<uint16_t>(array),
                      static_cast<uint32_t>(byte)};
    return value;
  }
  /// A read that is no atomic. It is undefined where the dispatch has not
  /// waited.
  Value load(uint32_t array, uint64_t byte, uint32_t bytes, Accessor by) const {
    Value value = read(array, byte, bytes);
    if (views[array].log && orderings[array]->overlapEnd)
      spoilIfUnordered(value, array, byte, bytes, by);
    return value;
  }
  void write(uint32_t array, uint64_t byte, uint32_t bytes,
             const Value &value) {
    views[array].memory->write(views[array].offset + byte, bytes, value);
  }
  bool holds(uint32_t array, uint64_t byte, uint64_t bytes) const {
    return byte <= views[array].bytes && bytes <= views[array].bytes - byte;
  }

  void pass(const Barrier &barrier);
  void passAlone(const Semantics &semantics);
  /// For a thread that has atomically replaced `old`.
  void release(uint32_t array, uint64_t byte, const Value &old,
               const Semantics &semantics, uint32_t thread);
  /// What a thread's atomic load gives.
  Value acquire(uint32_t array, uint64_t byte, const Semantics &semantics,
                uint32_t thread);

  //===-- Faults ----------------------------------------------------------===//

  Origin blame(Cause cause) const { return {dispatch, cause}; }
  [[noreturn]] void report(const char *fault, const std::string &detail) const;
  /// `use` is "an address" or the like.
  [[noreturn]] void reportUndefined(const Value &value, const char *use,
                                    uint32_t thread) const;
  std::string describe(Accessor accessor) const;
  std::string describeArray(uint32_t array) const {
    return reporter.describeArray(dispatch, array);
  }

private:
  void start();
  uint32_t getInput(const Kernel::Input &input, uint32_t thread) const;
  void run();
  void branch(const Block &block);
  uint32_t activateEarliest();
  void checkRaces(uint32_t array, uint64_t byte, uint64_t bytes,
                  AccessKind kind, Accessor by);
  void spoilIfUnordered(Value &value, uint32_t array, uint64_t byte,
                        uint32_t bytes, Accessor by) const;

  [[noreturn]] void reportOutOfBounds(uint32_t array, uint64_t byte,
                                      uint64_t bytes, AccessKind kind,
                                      Accessor by) const;
  [[noreturn]] void reportWrite(uint32_t array, Accessor by) const;
  [[noreturn]] void reportRace(uint32_t array, uint64_t byte, AccessKind kind,
                               Accessor by, const Conflict &conflict) const;

  const Kernel &kernel;
  Timeline &timeline;
  const Reporter &reporter;
  uint32_t dispatch;
  Time dispatchStart;
  std::array<uint32_t, 3> groups = {}, group = {};

  std::vector<Lanes> registers;
  /// The block that each thread runs next.
  std::vector<uint32_t> positions;
  std::vector<uint32_t> active, activeThreads, activeSubgroups;
  std::vector<uint64_t> addresses;

  std::deque<Memory> shared;
  Handover handover;
  /// For shared memory and buffers, and for each where barriers have no effect.
  Ordering sharedOrder, bufferOrder, privateSharedOrder, privateBufferOrder;
  /// By array.
  std::vector<View> views;
  std::vector<const Ordering *> orderings;
};

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_EXECUTE_WORKGROUP_H
