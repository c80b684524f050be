#include "Vulkan/Process.h"

#include "Vulkan/Device.h"

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif

using namespace std::chrono_literals;

namespace weft::runtime {
namespace {

enum class Phase : uint8_t {
  Open,
  /// Only the thread that exits may call.
  Exiting,
  Closed,
  Forked
};

std::atomic<Phase> phase = Phase::Open;
std::atomic<int> callers = 0, driverUses = 0;
std::atomic<bool> hasLoadedDriver = false, hasInheritedDriver = false;
std::atomic<bool> refusesChildren = false;
/// Held while the driver comes to rest.
std::mutex stopping;

/// A diagnostic handler may call again.
thread_local int depth = 0;
thread_local bool hasStopped = false, hasLingered = false;

constexpr const char *kForked =
    "this process was forked after its parent began to use a Vulkan "
    "device, and drivers do not survive a fork: fork before the first "
    "use, or start a new process (in Python, with multiprocessing's "
    "'spawn' method)";

const char *findRefusal() {
  switch (phase) {
  case Phase::Open:
    return nullptr;
  case Phase::Forked:
    return kForked;
  default:
    return phase == Phase::Exiting && hasStopped
               ? nullptr
               : "the runtime has shut down, as the process is exiting";
  }
}

/// A thread that went on would report errors, or run the driver's thread
/// destructors, in the process's last moments. It is not held for ever, since
/// an exit handler may join it.
void linger() {
  hasLingered = true;
  {
    std::scoped_lock atRest(stopping);
  }
  std::this_thread::sleep_for(1s);
}

/// Moves on to `next`. Once the driver is at rest, calls `finish`.
void stop(Phase next, void (*finish)() = nullptr) {
  if (phase == Phase::Forked)
    return;
  hasStopped = true;
  std::scoped_lock lock(stopping);
  if (phase == Phase::Closed)
    return;
  bool wasOpen = phase.exchange(next) == Phase::Open;
  // A call that this thread is still in may hold locks that others wait for.
  if (depth > 0)
    return;
  while (callers > 0)
    std::this_thread::sleep_for(1ms);
  // After the first handler, some of the driver's may have run.
  if (wasOpen || finish)
    Device::waitForAll();
  if (finish)
    finish();
}

#ifndef _WIN32
[[gnu::constructor]] void watchForks() {
  pthread_atfork(nullptr, nullptr, [] {
    hasInheritedDriver = hasLoadedDriver.load();
    if (refusesChildren || driverUses > 0 || callers > 0)
      phase = Phase::Forked;
  });
}
#endif

} // namespace

Call::Call() {
  if (depth++ > 0)
    return;
  // Counted before the phase is read again, so that `stop` cannot miss it.
  refusal = findRefusal();
  if (refusal)
    return;
  ++callers;
  refusal = findRefusal();
  if (refusal)
    --callers;
}

Call::~Call() {
  if (--depth > 0)
    return;
  if (!refusal)
    --callers;
  if (Phase now = phase; (now == Phase::Exiting || now == Phase::Closed) &&
                         !hasStopped && !hasLingered)
    linger();
}

DriverUse::DriverUse() {
  ++driverUses;
  hasLoadedDriver = true;
}

DriverUse::~DriverUse() { --driverUses; }

const char *blameFork() { return hasInheritedDriver ? kForked : nullptr; }

void refuseForkedChildren() { refusesChildren = true; }

void watchExitAfter([[maybe_unused]] Milestone milestone) {
  // Windows has ended all other threads before a library's handlers run.
#ifndef _WIN32
  static std::array<std::atomic<bool>, size_t(Milestone::Run) + 1> reached;
  // An application that lends its devices also sees to their end.
  bool isOwn =
      milestone == Milestone::Instance || reached[size_t(Milestone::Instance)];
  std::atomic<bool> &isReached = reached[size_t(milestone)];
  if (!isOwn || isReached || isReached.exchange(true))
    return;
  // Handlers that the application registers once it has a device may use it.
  if (milestone <= Milestone::Device)
    std::atexit([] { stop(Phase::Closed); });
  else
    std::atexit([] { stop(Phase::Exiting); });
#ifdef __GLIBC__
  // In a child, the driver's handlers would wait for threads that it lacks, or
  // release what the parent still uses.
  on_exit(
      [](int status, void *) {
        if (phase != Phase::Forked)
          return;
        std::fflush(nullptr);
        std::_Exit(status);
      },
      nullptr);
#endif
#endif
}

void shutDown() {
  stop(Phase::Closed, [] {
    Device::destroyAll();
    Instance::destroyOwn();
  });
}

} // namespace weft::runtime
