#include "Races.h"

namespace weft::simulator {

AccessLog::History &AccessLog::getHistoryOfByte(uint64_t byte) {
  size_t word = byte / kWordBytes;
  if (!splits[word]) {
    splitWords.emplace_back().fill(words[word]);
    splits[word] = splitWords.size();
  }
  return splitWords[splits[word] - 1][byte % kWordBytes];
}

template <AccessKind kKind>
std::optional<Conflict> AccessLog::recordAs(uint64_t byte, uint64_t end,
                                            Access access,
                                            const Ordering &ordering) {
  using enum AccessKind;
  while (byte < end) {
    size_t word = byte / kWordBytes;
    bool isWhole =
        byte % kWordBytes == 0 && end - byte >= kWordBytes && !splits[word];
    History &history = isWhole ? words[word] : getHistoryOfByte(byte);
    for (AccessKind other : {Write, Read, Atomic})
      if (const Access &earlier = history[static_cast<size_t>(other)];
          (other != kKind || kKind == Write) &&
          !ordering.isBefore(earlier, access.by))
        return Conflict{byte, other, earlier};

    // Reads do not conflict with each other, nor do atomics. One entry stands
    // for all that are concurrent: whatever is ordered after it is after them.
    Access &latest = history[static_cast<size_t>(kKind)];
    if (kKind == Write || ordering.isBefore(latest, access.by))
      latest = access;
    else if (latest.time >= ordering.workgroupStart)
      latest = {access.time, ordering.shareSubgroup(latest.by, access.by)
                                 ? Accessor::subgroupOf(access.by.getThread())
                                 : Accessor::workgroup()};
    byte += isWhole ? kWordBytes : 1;
  }
  return std::nullopt;
}

std::optional<Conflict> AccessLog::record(uint64_t byte, uint64_t bytes,
                                          AccessKind kind, Access access,
                                          const Ordering &ordering) {
  using enum AccessKind;
  if (kind == Read)
    return recordAs<Read>(byte, byte + bytes, access, ordering);
  if (kind == Write)
    return recordAs<Write>(byte, byte + bytes, access, ordering);
  return recordAs<Atomic>(byte, byte + bytes, access, ordering);
}

} // namespace weft::simulator
