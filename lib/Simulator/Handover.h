// How a workgroup hands its accesses over to one of a later dispatch, with no
// barrier between the dispatches: it releases a counter, and the other acquires
// that. The rules are those of Vulkan's memory model, without transitivity.

#ifndef WEFT_SIMULATOR_HANDOVER_H
#define WEFT_SIMULATOR_HANDOVER_H

#include "Races.h"

#include <map>
#include <span>

namespace weft::simulator {

/// What a barrier or an atomic does for the accesses to buffers.
struct Semantics {
  /// Whether its scope holds other workgroups.
  bool isWide = false;
  bool acquires = false, releases = false;
  bool makesAvailable = false, makesVisible = false;
};

/// The accesses that one update of a counter hands over.
struct Release {
  bool covers(const Access &access) const {
    return !access.by.isPrivate && access.time >= start &&
           access.time <
               (access.by.isThread() && access.by.getThread() == thread
                    ? end
                    : barrier);
  }

  /// From the start of the workgroup, those of any thread until `barrier`, and
  /// those of `thread` until `end`.
  Time start = 0, barrier = 0, end = 0;
  uint32_t thread = 0;
};

/// What the threads of the present workgroup have acquired, and can release.
class Handover {
public:
  explicit Handover(uint32_t threads) : threads(threads) {}

  void startWorkgroup(Time now);

  /// A barrier at which the `active` threads meet in teams of `teamSize`.
  void pass(const Semantics &semantics, std::span<const uint32_t> active,
            uint32_t teamSize, Time now);
  /// What an atomic update hands over, if anything.
  std::optional<Release> release(const Semantics &semantics, uint32_t thread,
                                 Time now) const;
  /// Whether an atomic load sees the update that made `release`. A thread's
  /// first does not, so that only a kernel which really waits acquires it.
  bool observe(const Release &release, const Semantics &semantics,
               uint32_t thread);

  /// Whether the `count` threads from `first` have all acquired the access.
  bool hasAcquired(const Access &access, uint32_t first, uint32_t count) const;

private:
  /// How far a thread has come with a release.
  enum class Stage : uint8_t { Unseen, Missed, Seen, Ordered, Visible };
  struct Acquisition {
    Release release;
    /// By thread. Empty once all have come to the last.
    std::vector<Stage> stages;
  };

  static void advance(std::span<Stage> team, const Semantics &semantics);

  uint32_t threads;
  Time start = 0;
  /// Of the latest barrier at which all threads made their writes available.
  Time gathered = 0;
  /// By thread, what its latest wide barrier lets any later atomic release.
  std::vector<std::optional<Release>> fences;
  /// By the start and the end of the release.
  std::map<std::pair<Time, Time>, Acquisition> acquisitions;
  std::vector<Acquisition *> unfinished;
};

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_HANDOVER_H
