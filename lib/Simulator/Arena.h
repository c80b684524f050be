#ifndef WEFT_SIMULATOR_ARENA_H
#define WEFT_SIMULATOR_ARENA_H

#include "Memory.h"

#include <map>

namespace weft::simulator {

/// The memory of the tensors between kernels. A tensor is a range that a
/// dispatch writes. It dies when another takes any of its bytes, and all that
/// it left then counts as never written.
class Arena {
public:
  explicit Arena(uint64_t bytes) : memory(bytes) {}

  void prepareToRead(uint64_t offset, uint64_t bytes);
  /// Dispatches may fill a tensor together until one has read it. One that
  /// works in place keeps it alive too.
  void prepareToWrite(uint64_t offset, uint64_t bytes, bool isInPlace);

  Memory memory;

private:
  struct Tensor {
    uint64_t bytes;
    bool wasRead = false;
  };

  /// Unless a tensor has just this range, it replaces those that overlap it.
  Tensor &claim(uint64_t offset, uint64_t bytes);

  /// By offset.
  std::map<uint64_t, Tensor> tensors;
};

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_ARENA_H
