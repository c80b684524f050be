#ifndef WEFT_RUNTIME_VULKAN_COPYTHREADS_H
#define WEFT_RUNTIME_VULKAN_COPYTHREADS_H

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

namespace weft::runtime {

/// A memcpy on several threads, since one core is several times slower than
/// the link to a GPU. The threads start with the first copy that needs them.
class CopyThreads {
public:
  /// With `spins`, a thread stays awake for a moment after a copy.
  explicit CopyThreads(bool spins) : spins(spins) {}
  ~CopyThreads();

  /// Any thread may call. One that finds the threads busy copies alone.
  void copy(std::byte *to, const std::byte *from, size_t bytes);

private:
  void wake(size_t wanted);
  void serve();
  void copyPieces();

  bool spins;
  /// Held for the whole of a copy.
  std::mutex turn;
  std::vector<std::thread> threads;

  /// Only a thread that has claimed a piece may read these.
  std::byte *target = nullptr;
  const std::byte *source = nullptr;
  size_t size = 0;
  std::atomic<size_t> unclaimed = 0, unfinished = 0;

  std::mutex sleep;
  std::condition_variable alarm;
  /// `sleep` guards these.
  size_t sleeping = 0, wakeUps = 0;
  bool isStopping = false;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_COPYTHREADS_H
