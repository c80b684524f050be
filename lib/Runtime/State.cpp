#include "State.h"

namespace weft::runtime {

State::State(const std::shared_ptr<const Device> &device, uint64_t bytes,
             std::span<const std::byte> initial)
    : current(std::make_shared<Buffer>(device, bytes)),
      spare(std::make_shared<Buffer>(device, bytes)),
      initial(initial.begin(), initial.end()) {
  current->write(0, initial);
}

State::State(std::shared_ptr<Buffer> buffer)
    : current(std::move(buffer)),
      spare(
          std::make_shared<Buffer>(current->shareDevice(), current->getSize())),
      borrowed(true) {}

void State::advance() {
  if (!borrowed)
    std::swap(current, spare);
}

void State::reset() {
  if (initial.empty())
    current->fill(0);
  else
    current->write(0, initial);
}

} // namespace weft::runtime
