#include "Handover.h"

#include <algorithm>

namespace weft::simulator {

static bool publishes(const Semantics &semantics) {
  return semantics.isWide && semantics.releases && semantics.makesAvailable;
}

void Handover::startWorkgroup(Time now) {
  start = gathered = now;
  fences.clear();
  acquisitions.clear();
  unfinished.clear();
}

void Handover::advance(std::span<Stage> team, const Semantics &semantics) {
  auto acquire = [&](Stage stage) {
    if (!semantics.isWide || stage < Stage::Seen)
      return stage;
    return semantics.makesVisible ? Stage::Visible
                                  : std::max(stage, Stage::Ordered);
  };
  std::ranges::transform(team, team.begin(), acquire);
  // The thread that has come furthest passes that on to the others.
  Stage best = std::ranges::max(team);
  if (!semantics.releases || best < Stage::Ordered)
    return;
  for (Stage &stage : team)
    stage = std::max(stage, semantics.makesVisible ? best : Stage::Ordered);
}

void Handover::pass(const Semantics &semantics,
                    std::span<const uint32_t> active, uint32_t teamSize,
                    Time now) {
  if (teamSize == threads && semantics.acquires && semantics.releases &&
      semantics.makesAvailable)
    gathered = now;
  if (publishes(semantics)) {
    fences.resize(threads);
    for (uint32_t thread : active)
      fences[thread] = release(semantics, thread, now);
  }
  if (!semantics.acquires)
    return;
  std::erase_if(unfinished, [&](Acquisition *each) {
    for (size_t i = 0; i < active.size(); i += teamSize)
      advance(std::span(each->stages).subspan(active[i], teamSize), semantics);
    if (std::ranges::min(each->stages) == Stage::Visible)
      each->stages.clear();
    return each->stages.empty();
  });
}

std::optional<Release> Handover::release(const Semantics &semantics,
                                         uint32_t thread, Time now) const {
  if (publishes(semantics))
    return Release{start, gathered, now, thread};
  return semantics.isWide && !fences.empty() ? fences[thread] : std::nullopt;
}

bool Handover::observe(const Release &release, const Semantics &semantics,
                       uint32_t thread) {
  auto [found, isNew] = acquisitions.try_emplace({release.start, release.end});
  Acquisition &acquisition = found->second;
  if (isNew) {
    acquisition = {release, std::vector(threads, Stage::Unseen)};
    unfinished.push_back(&acquisition);
  }
  if (acquisition.stages.empty())
    return true;
  Stage &stage = acquisition.stages[thread];
  if (stage == Stage::Unseen) {
    stage = Stage::Missed;
    return false;
  }
  stage = std::max(stage, Stage::Seen);
  if (semantics.acquires)
    advance({&stage, 1}, semantics);
  return true;
}

bool Handover::hasAcquired(const Access &access, uint32_t first,
                           uint32_t count) const {
  auto after = acquisitions.lower_bound({access.time + 1, 0});
  if (after == acquisitions.begin())
    return false;
  const auto &[release, stages] = std::prev(after)->second;
  return release.covers(access) &&
         (stages.empty() || std::ranges::min(std::span(stages).subspan(
                                first, count)) == Stage::Visible);
}

} // namespace weft::simulator
