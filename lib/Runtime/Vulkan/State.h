#ifndef WEFT_RUNTIME_VULKAN_STATE_H
#define WEFT_RUNTIME_VULKAN_STATE_H

#include "Vulkan/Buffer.h"

#include <vector>

namespace weft::runtime {

/// A tensor that runs read and replace. A kernel may read an element's
/// neighbours while another thread replaces them, so a run writes a spare
/// buffer, and the two then change places.
class State {
public:
  /// An empty `initial` stands for zeros.
  State(const std::shared_ptr<const Device> &device, uint64_t bytes,
        std::span<const std::byte> initial);
  /// The value stays in the caller's buffer: a run ends by copying it there.
  explicit State(std::shared_ptr<Buffer> borrowed);

  const std::shared_ptr<Buffer> &getCurrent() const { return current; }
  /// It is made when it is first needed, which for a state that grows is never.
  const std::shared_ptr<Buffer> &getSpare();
  /// Whether the value stays in one buffer.
  bool isPinned() const { return pinned; }
  /// For commands that are replayed without Weft's knowledge.
  void pin();

  /// Called once a run is submitted.
  void advance();
  /// Takes back the run that made `advances` what it is, unless others have
  /// followed.
  void takeBack(uint64_t advances);
  uint64_t countAdvances() const { return advanced; }
  void reset();

private:
  std::shared_ptr<Buffer> current, spare;
  std::vector<std::byte> initial;
  bool pinned = false;
  uint64_t advanced = 0;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_STATE_H
