#include "Vulkan/CopyThreads.h"

#include <algorithm>
#include <chrono>
#include <cstring>

namespace weft::runtime {

/// Threads take pieces as they come, so one that wakes late delays nothing.
constexpr size_t kPieceBytes = 32 << 10;
/// Less than this is not worth another thread.
constexpr size_t kBytesPerThread = 128 << 10;
/// With the caller's. These fill a PCIe 5 link.
constexpr size_t kMaxThreads = 8;
/// Long enough for the next chunk, or the next call of a small network.
constexpr std::chrono::microseconds kSpin(500);

CopyThreads::~CopyThreads() {
  {
    std::scoped_lock lock(sleep);
    isStopping = true;
  }
  alarm.notify_all();
  for (std::thread &thread : threads)
    thread.join();
}

void CopyThreads::copy(std::byte *to, const std::byte *from, size_t bytes) {
  // Half of the cores are left to the application.
  static const size_t most = std::min<size_t>(
      kMaxThreads, (std::thread::hardware_concurrency() + 2) / 2);
  size_t wanted = std::min(bytes / kBytesPerThread, most);
  std::unique_lock lock(turn, std::defer_lock);
  if (wanted < 2 || !lock.try_lock()) {
    std::memcpy(to, from, bytes);
    return;
  }
  target = to;
  source = from;
  size = bytes;
  unclaimed = unfinished = (bytes + kPieceBytes - 1) / kPieceBytes;
  wake(wanted - 1);
  copyPieces();
  while (unfinished > 0)
    std::this_thread::yield();
}

void CopyThreads::wake(size_t wanted) {
  try {
    while (threads.size() < wanted)
      threads.emplace_back(&CopyThreads::serve, this);
  } catch (const std::exception &) {
    // The others do the share of a thread that cannot be started.
    wanted = threads.size();
  }
  std::unique_lock lock(sleep);
  size_t missing = wanted - std::min(wanted, threads.size() - sleeping);
  if (!missing)
    return;
  sleeping -= missing;
  wakeUps += missing;
  lock.unlock();
  alarm.notify_one();
}

void CopyThreads::serve() {
  using Clock = std::chrono::steady_clock;
  for (;;) {
    copyPieces();
    for (auto end = Clock::now() + kSpin; spins && Clock::now() < end;)
      if (unclaimed > 0) {
        copyPieces();
        end = Clock::now() + kSpin;
      } else {
        std::this_thread::yield();
      }
    std::unique_lock lock(sleep);
    ++sleeping;
    alarm.wait(lock, [&] { return wakeUps || isStopping; });
    if (isStopping)
      return;
    // Waking a thread takes a system call, which the caller is spared.
    bool wakesNext = --wakeUps;
    lock.unlock();
    if (wakesNext)
      alarm.notify_all();
  }
}

void CopyThreads::copyPieces() {
  for (size_t left = unclaimed; left > 0;) {
    if (!unclaimed.compare_exchange_weak(left, left - 1))
      continue;
    size_t start = (left - 1) * kPieceBytes;
    std::memcpy(target + start, source + start,
                std::min(kPieceBytes, size - start));
    --unfinished;
    left = unclaimed;
  }
}

} // namespace weft::runtime
