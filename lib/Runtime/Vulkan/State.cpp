#include "Vulkan/State.h"

namespace weft::runtime {

State::State(const std::shared_ptr<const Device> &device, uint64_t bytes,
             std::span<const std::byte> initial)
    : current(std::make_shared<Buffer>(device, bytes)),
      initial(initial.begin(), initial.end()) {
  current->write(0, initial);
}

State::State(std::shared_ptr<Buffer> borrowed) : current(std::move(borrowed)) {
  pin();
}

const std::shared_ptr<Buffer> &State::getSpare() {
  if (!spare)
    spare =
        std::make_shared<Buffer>(current->shareDevice(), current->getSize());
  return spare;
}

void State::pin() {
  if (pinned)
    return;
  // With a new spare, no commands that were recorded without the copy match.
  spare = nullptr;
  pinned = true;
}

void State::advance() {
  ++advanced;
  if (!pinned)
    std::swap(current, spare);
}

void State::takeBack(uint64_t advances) {
  if (advances == advanced)
    advance();
}

void State::reset() {
  if (initial.empty())
    current->fill(0);
  else
    current->write(0, initial);
}

} // namespace weft::runtime
