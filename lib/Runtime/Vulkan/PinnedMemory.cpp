#include "Vulkan/PinnedMemory.h"

#include "Format/Error.h"
#include "Vulkan/Process.h"

#include <cstring>
#include <map>

#ifdef __linux__
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace weft::runtime {
namespace {

struct Registry {
  struct Entry {
    std::weak_ptr<const PinnedMemory> memory;
    size_t bytes;
    /// While the process forks, the child's copy.
    void *snapshot = nullptr;
  };

  std::mutex mutex;
  std::map<const std::byte *, Entry> entries;
};

Registry &getRegistry() {
  // Never destroyed, since a transfer may come while the process exits.
  static auto *registry = new Registry;
  return *registry;
}

#ifdef __linux__
size_t getPageBytes() { return sysconf(_SC_PAGESIZE); }

// A driver's mapping is either missing in a forked child, or shared with the
// parent, whose next result would then change the child's. So the child gets a
// copy in its place.

void takeSnapshots() {
  // After a shutdown the memory is gone, and in a child it is already its own.
  Call call;
  getRegistry().mutex.lock();
  if (call.getRefusal())
    return;
  for (auto &[start, entry] : getRegistry().entries) {
    entry.snapshot = mmap(nullptr, entry.bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (entry.snapshot != MAP_FAILED)
      std::memcpy(entry.snapshot, start, entry.bytes);
  }
}

void dropSnapshots() {
  for (auto &[start, entry] : getRegistry().entries)
    if (void *copy = std::exchange(entry.snapshot, nullptr);
        copy && copy != MAP_FAILED)
      munmap(copy, entry.bytes);
  getRegistry().mutex.unlock();
}

void adoptSnapshots() {
  for (auto &[start, entry] : getRegistry().entries) {
    void *copy = std::exchange(entry.snapshot, nullptr);
    void *place = const_cast<std::byte *>(start);
    // With no copy, a fault is better than the parent's data.
    if (copy && (copy == MAP_FAILED ||
                 mremap(copy, entry.bytes, entry.bytes,
                        MREMAP_MAYMOVE | MREMAP_FIXED, place) == MAP_FAILED))
      mprotect(place, entry.bytes, PROT_NONE);
  }
  getRegistry().mutex.unlock();
}

void watchForks() {
  static std::once_flag once;
  std::call_once(once, pthread_atfork, takeSnapshots, dropSnapshots,
                 adoptSnapshots);
}
#else
size_t getPageBytes() { return 4096; }
void watchForks() {}
#endif

/// Enough for whole pages, wherever the driver's mapping starts.
uint64_t addPadding(uint64_t bytes) {
  if (bytes > UINT64_MAX / 2)
    fail("cannot allocate ", bytes, " bytes");
  return bytes + 2 * getPageBytes();
}

} // namespace

PinnedMemory::PinnedMemory(std::shared_ptr<const Device> device, uint64_t bytes)
    : buffer(std::move(device), addPadding(bytes), Allocation::Place::Host) {
  const Allocation &allocation = *buffer.getAllocation();
  allocation.invalidate();
  size_t page = getPageBytes();
  size_t skipped = -reinterpret_cast<uintptr_t>(allocation.getData()) % page;
  pages = {allocation.getData() + skipped, (bytes / page + 1) * page};
}

std::shared_ptr<const PinnedMemory>
PinnedMemory::create(std::shared_ptr<const Device> device, uint64_t bytes) {
  std::shared_ptr<const PinnedMemory> memory(
      new PinnedMemory(std::move(device), bytes));
  watchForks();
  Registry &registry = getRegistry();
  std::scoped_lock lock(registry.mutex);
  registry.entries[memory->pages.data()] = {memory, memory->pages.size()};
  return memory;
}

PinnedMemory::~PinnedMemory() {
  Registry &registry = getRegistry();
  std::scoped_lock lock(registry.mutex);
  registry.entries.erase(pages.data());
}

std::shared_ptr<const PinnedMemory>
PinnedMemory::find(const Device &device, std::span<const std::byte> range) {
  // It outlives the lock, which its destructor takes.
  std::shared_ptr<const PinnedMemory> memory;
  Registry &registry = getRegistry();
  std::scoped_lock lock(registry.mutex);
  auto next = registry.entries.upper_bound(range.data());
  if (next == registry.entries.begin())
    return nullptr;
  const auto &[start, entry] = *std::prev(next);
  size_t offset = reinterpret_cast<uintptr_t>(range.data()) -
                  reinterpret_cast<uintptr_t>(start);
  if (offset > entry.bytes || range.size() > entry.bytes - offset)
    return nullptr;
  memory = entry.memory.lock();
  // Keeping other memory coherent by hand would undo the application's writes
  // to the bytes beside a tensor.
  if (!memory || &memory->buffer.getDevice() != &device ||
      !memory->buffer.getAllocation()->isCoherent())
    return nullptr;
  return memory;
}

} // namespace weft::runtime
