#include "Races.h"

#include "Handover.h"

namespace weft::simulator {

bool Ordering::isAcquired(const Access &earlier, Accessor present) const {
  uint32_t count = present.isThread() ? 1 : 1U << laneBits;
  return handover->hasAcquired(earlier, present.getThread() / count * count,
                               count);
}

AccessLog::History &AccessLog::getHistoryOfByte(uint64_t byte) {
  size_t word = byte / kWordBytes;
  if (!splits[word]) {
    splitWords.emplace_back().fill(words[word]);
    splits[word] = splitWords.size();
  }
  return splitWords[splits[word] - 1][byte % kWordBytes];
}

const AccessLog::History &AccessLog::findHistory(uint64_t byte) const {
  size_t word = byte / kWordBytes;
  return splits[word] ? splitWords[splits[word] - 1][byte % kWordBytes]
                      : words[word];
}

void AccessLog::displace(const Displaced &entry, const Ordering &ordering) {
  std::vector<Displaced> &entries = displaced[entry.byte / kWordBytes];
  if (!entries.empty() && entries.back().access.time < ordering.settled)
    entries.clear();
  entries.push_back(entry);
}

template <AccessKind kKind>
std::optional<Conflict>
AccessLog::findConflict(const History &history, uint64_t byte, uint64_t end,
                        Accessor by, const Ordering &ordering) const {
  using enum AccessKind;
  auto races = [&](AccessKind other, const Access &earlier) {
    return (other != kKind || kKind == Write) &&
           !ordering.isBefore(earlier, by);
  };
  for (AccessKind other : {Write, Read, Atomic})
    if (const Access &earlier = history[static_cast<size_t>(other)];
        races(other, earlier))
      return Conflict{byte, other, earlier};
  if (displaced.empty())
    return std::nullopt;
  if (auto found = displaced.find(byte / kWordBytes); found != displaced.end())
    for (const Displaced &each : found->second)
      if (each.byte < end && byte < each.end && races(each.kind, each.access))
        return Conflict{byte, each.kind, each.access};
  return std::nullopt;
}

template <AccessKind kKind>
std::optional<Conflict>
AccessLog::recordAs(uint64_t byte, uint64_t end, Access access,
                    const Ordering &ordering, bool keepsAll) {
  using enum AccessKind;
  for (uint64_t next = 0; byte < end; byte = next) {
    size_t word = byte / kWordBytes;
    bool isWhole =
        byte % kWordBytes == 0 && end - byte >= kWordBytes && !splits[word];
    next = byte + (isWhole ? kWordBytes : 1);
    History &history = isWhole ? words[word] : getHistoryOfByte(byte);
    if (std::optional<Conflict> conflict =
            findConflict<kKind>(history, byte, next, access.by, ordering)) {
      if (kKind == Read && conflict->access.time < ordering.overlapEnd)
        continue;
      return conflict;
    }

    // Reads do not conflict with each other, nor do atomics. One entry stands
    // for all that are concurrent: whatever is ordered after it is after them.
    Access &latest = history[static_cast<size_t>(kKind)];
    if (kKind == Write || ordering.isBefore(latest, access.by)) {
      latest = access;
    } else if (latest.time >= ordering.workgroupStart) {
      Accessor both = ordering.shareSubgroup(latest.by, access.by)
                          ? Accessor::subgroupOf(access.by.getThread())
                          : Accessor::workgroup();
      both.isPrivate = latest.by.isPrivate || access.by.isPrivate;
      latest = {access.time, both};
    } else if (keepsAll) {
      displace({byte, next, kKind, latest}, ordering);
      latest = access;
    }
  }
  return std::nullopt;
}

std::optional<Conflict> AccessLog::record(uint64_t byte, uint64_t bytes,
                                          AccessKind kind, Access access,
                                          const Ordering &ordering,
                                          bool keepsAll) {
  using enum AccessKind;
  if (kind == Read)
    return recordAs<Read>(byte, byte + bytes, access, ordering, keepsAll);
  if (kind == Write)
    return recordAs<Write>(byte, byte + bytes, access, ordering, keepsAll);
  return recordAs<Atomic>(byte, byte + bytes, access, ordering, keepsAll);
}

std::optional<Conflict>
AccessLog::findUnorderedWrite(uint64_t byte, Accessor by,
                              const Ordering &ordering) const {
  return findConflict<AccessKind::Read>(findHistory(byte), byte, byte + 1, by,
                                        ordering);
}

bool AccessLog::hasSeenAtomic(uint64_t byte) const {
  return findHistory(byte)[static_cast<size_t>(AccessKind::Atomic)].time;
}

} // namespace weft::simulator
