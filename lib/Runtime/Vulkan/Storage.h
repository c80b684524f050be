#ifndef WEFT_RUNTIME_VULKAN_STORAGE_H
#define WEFT_RUNTIME_VULKAN_STORAGE_H

#include "Format/Sizes.h"
#include "Vulkan/Commands.h"

#include <atomic>

namespace weft::runtime {

enum class Direction : uint8_t { Input, Output };

/// What an input or an output can be bound to: a buffer or an image.
class Storage {
public:
  Storage(std::shared_ptr<const Device> device, uint64_t bytes)
      : device(std::move(device)), size(bytes) {}
  Storage(const Storage &) = delete;
  Storage &operator=(const Storage &) = delete;
  virtual ~Storage() = default;

  const Device &getDevice() const { return *device; }
  const std::shared_ptr<const Device> &shareDevice() const { return device; }
  /// How many bytes of a tensor it holds.
  uint64_t getSize() const { return size; }
  /// Unlike an address or a handle, this is never given to another.
  uint64_t getIdentity() const { return identity; }
  /// Whether any commands but those of the execution that made it may use it.
  bool isShared() const { return shared; }
  void markShared() { shared = true; }

  /// Fails unless it can be bound to `tensor`.
  virtual void checkHolds(const SizedTensor &tensor,
                          Direction direction) const = 0;
  /// Whether kernels can bind it, for a tensor of this size.
  virtual bool isBindable(uint64_t bytes) const = 0;
  virtual bool overlaps(const Storage &other) const = 0;
  /// Copies an input to the start of `dense`, or an output from there. The
  /// caller's barriers order this, as a transfer.
  virtual void recordCopy(const Encoder &commands, VkBuffer dense,
                          uint64_t bytes, Direction direction) const = 0;

protected:
  /// For when other memory has taken the place of the old.
  void renew(uint64_t bytes) {
    size = bytes;
    identity = nextIdentity++;
  }

private:
  static inline std::atomic<uint64_t> nextIdentity;

  std::shared_ptr<const Device> device;
  uint64_t size;
  uint64_t identity = nextIdentity++;
  std::atomic<bool> shared = false;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_STORAGE_H
