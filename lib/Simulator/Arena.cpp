#include "Arena.h"

namespace weft::simulator {

Arena::Tensor &Arena::claim(uint64_t offset, uint64_t bytes) {
  auto next = tensors.lower_bound(offset);
  if (next != tensors.end() && next->first == offset &&
      next->second.bytes == bytes)
    return next->second;
  if (next != tensors.begin())
    --next;
  while (next != tensors.end() && next->first < offset + bytes) {
    if (next->first + next->second.bytes <= offset) {
      ++next;
      continue;
    }
    memory.forget(next->first, next->second.bytes);
    next = tensors.erase(next);
  }
  return tensors[offset] = {bytes};
}

void Arena::prepareToRead(uint64_t offset, uint64_t bytes) {
  claim(offset, bytes).wasRead = true;
}

void Arena::prepareToWrite(uint64_t offset, uint64_t bytes, bool isInPlace) {
  Tensor &tensor = claim(offset, bytes);
  if (tensor.wasRead && !isInPlace)
    memory.forget(offset, bytes);
  tensor.wasRead = false;
}

} // namespace weft::simulator
