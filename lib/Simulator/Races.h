// Finds data races. Workgroups run one after another and threads in lockstep,
// so a race never shows in the values. Instead each word remembers its latest
// accesses, and a new one must be ordered after those that it conflicts with.

#ifndef WEFT_SIMULATOR_RACES_H
#define WEFT_SIMULATOR_RACES_H

#include "Value.h"

#include <array>
#include <optional>
#include <unordered_map>
#include <vector>

namespace weft::simulator {

class Handover;

enum class AccessKind : uint8_t { Read, Write, Atomic };

/// Who made an access: one thread, or any of a subgroup's or the workgroup's.
class Accessor {
public:
  Accessor() = default;
  static Accessor thread(uint32_t thread) { return {thread, Extent::Thread}; }
  static Accessor subgroupOf(uint32_t thread) {
    return {thread, Extent::Subgroup};
  }
  static Accessor workgroup() { return {0, Extent::Workgroup}; }

  bool isThread() const { return extent == Extent::Thread; }
  bool isWorkgroup() const { return extent == Extent::Workgroup; }
  uint32_t getThread() const { return number; }

  /// Whether the access is of a kind that no counter hands over.
  bool isPrivate = false;

private:
  enum class Extent : uint8_t { Thread, Subgroup, Workgroup };
  Accessor(uint32_t number, Extent extent) : extent(extent), number(number) {}

  Extent extent = Extent::Thread;
  uint16_t number = 0;
};

/// Advances at each barrier, workgroup and dispatch. Zero is before the run.
using Time = uint32_t;

struct Access {
  Time time = 0;
  Accessor by;
};

/// Which earlier accesses to one kind of memory happen before the present.
struct Ordering {
  bool isBefore(const Access &earlier, Accessor present) const {
    if (earlier.time < settled)
      return true;
    if (earlier.time < workgroupStart)
      return handover && isAcquired(earlier, present);
    if (earlier.time < workgroupBarrier)
      return true;
    if (earlier.by.isThread() && present.isThread() &&
        earlier.by.getThread() == present.getThread())
      return true;
    return shareSubgroup(earlier.by, present) &&
           earlier.time < subgroupBarriers[present.getThread() >> laneBits];
  }

  bool isAcquired(const Access &earlier, Accessor present) const;

  bool shareSubgroup(Accessor earlier, Accessor present) const {
    return !earlier.isWorkgroup() &&
           earlier.getThread() >> laneBits == present.getThread() >> laneBits;
  }

  /// What came before this needs no barrier in the kernel.
  Time settled = 0;
  Time workgroupStart = 0, workgroupBarrier = 0;
  std::vector<Time> subgroupBarriers;
  uint32_t laneBits = 0;
  /// Null where counters order nothing.
  const Handover *handover = nullptr;
  /// A dispatch that waits may load what it has not waited for, and discard it.
  /// A read that races with an access before this time is only undefined.
  Time overlapEnd = 0;
};

struct Conflict {
  uint64_t byte;
  AccessKind kind;
  Access access;
};

/// The latest accesses to each byte of one memory.
class AccessLog {
public:
  explicit AccessLog(size_t words) : words(words), splits(words) {}

  /// Notes an access, unless it races with an earlier one. `keepsAll` is needed
  /// if a later dispatch may wait for some of the workgroups that make such
  /// accesses, and not for others.
  std::optional<Conflict> record(uint64_t byte, uint64_t bytes, AccessKind kind,
                                 Access access, const Ordering &ordering,
                                 bool keepsAll);
  /// A write that a read of the byte would race with.
  std::optional<Conflict> findUnorderedWrite(uint64_t byte, Accessor by,
                                             const Ordering &ordering) const;
  /// Whether the bytes of a word may differ in that.
  bool isSplit(uint64_t byte) const { return splits[byte / kWordBytes]; }
  bool hasSeenAtomic(uint64_t byte) const;

private:
  /// By AccessKind.
  using History = std::array<Access, 3>;
  /// A read or an atomic that another workgroup's has replaced in a history.
  struct Displaced {
    uint64_t byte, end;
    AccessKind kind;
    Access access;
  };

  template <AccessKind kKind>
  std::optional<Conflict> recordAs(uint64_t byte, uint64_t end, Access access,
                                   const Ordering &ordering, bool keepsAll);
  template <AccessKind kKind>
  std::optional<Conflict> findConflict(const History &history, uint64_t byte,
                                       uint64_t end, Accessor by,
                                       const Ordering &ordering) const;
  void displace(const Displaced &entry, const Ordering &ordering);
  const History &findHistory(uint64_t byte) const;
  History &getHistoryOfByte(uint64_t byte);

  std::vector<History> words;
  /// From its first narrow access on, a word has a history for each byte. This
  /// is one more than its place in `splitWords`.
  std::vector<uint32_t> splits;
  std::vector<std::array<History, kWordBytes>> splitWords;
  /// By word.
  std::unordered_map<size_t, std::vector<Displaced>> displaced;
};

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_RACES_H
