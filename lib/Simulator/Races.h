// Finds data races. Workgroups run one after another and threads in lockstep,
// so a race never shows in the values. Instead each word remembers its latest
// accesses, and a new one must be ordered after those that it conflicts with.

#ifndef WEFT_SIMULATOR_RACES_H
#define WEFT_SIMULATOR_RACES_H

#include "Value.h"

#include <array>
#include <optional>
#include <vector>

namespace weft::simulator {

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

private:
  enum class Extent : uint8_t { Thread, Subgroup, Workgroup };
  Accessor(uint32_t number, Extent extent) : number(number), extent(extent) {}

  uint16_t number = 0;
  Extent extent = Extent::Thread;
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
      return false;
    if (earlier.time < workgroupBarrier)
      return true;
    if (earlier.by.isThread() && present.isThread() &&
        earlier.by.getThread() == present.getThread())
      return true;
    return shareSubgroup(earlier.by, present) &&
           earlier.time < subgroupBarriers[present.getThread() >> laneBits];
  }

  bool shareSubgroup(Accessor earlier, Accessor present) const {
    return !earlier.isWorkgroup() &&
           earlier.getThread() >> laneBits == present.getThread() >> laneBits;
  }

  /// What came before this needs no barrier in the kernel.
  Time settled = 0;
  Time workgroupStart = 0, workgroupBarrier = 0;
  std::vector<Time> subgroupBarriers;
  uint32_t laneBits = 0;
};

struct Conflict {
  AccessKind kind;
  Access access;
};

/// The latest accesses to each byte of one memory.
class AccessLog {
public:
  explicit AccessLog(size_t words) : words(words), splits(words) {}

  /// Notes an access within one word, unless it races with an earlier one.
  std::optional<Conflict> record(uint64_t byte, uint32_t bytes, AccessKind kind,
                                 const Access &access,
                                 const Ordering &ordering) {
    size_t word = byte / kWordBytes;
    if (bytes == kWordBytes && (splitWords.empty() || !splits[word]))
      return record(words[word], kind, access, ordering);
    return recordBytes(byte, bytes, kind, access, ordering);
  }

private:
  /// By AccessKind.
  using History = std::array<Access, 3>;

  static std::optional<Conflict> record(History &history, AccessKind kind,
                                        Access access,
                                        const Ordering &ordering) {
    using enum AccessKind;
    for (AccessKind other : {Write, Read, Atomic})
      if (const Access &earlier = history[static_cast<size_t>(other)];
          (other != kind || kind == Write) &&
          !ordering.isBefore(earlier, access.by))
        return Conflict{other, earlier};

    // Reads do not conflict with each other, nor do atomics. One entry stands
    // for all that are concurrent: whatever is ordered after it is after them.
    Access &latest = history[static_cast<size_t>(kind)];
    if (kind != Write && !ordering.isBefore(latest, access.by)) {
      if (latest.time < ordering.workgroupStart)
        return std::nullopt;
      access.by = ordering.shareSubgroup(latest.by, access.by)
                      ? Accessor::subgroupOf(access.by.getThread())
                      : Accessor::workgroup();
    }
    latest = access;
    return std::nullopt;
  }

  std::optional<Conflict> recordBytes(uint64_t byte, uint32_t bytes,
                                      AccessKind kind, const Access &access,
                                      const Ordering &ordering);

  std::vector<History> words;
  /// From its first narrow access on, a word has a history for each byte. This
  /// is one more than its place in `splitWords`.
  std::vector<uint32_t> splits;
  std::vector<std::array<History, kWordBytes>> splitWords;
};

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_RACES_H
