#include "Execution.h"

#include "Error.h"

namespace weft::runtime {

/// Enough for a ring of camera frames times a pair of alternating states.
constexpr size_t kMaxRecordings = 32;

Execution::Execution(std::shared_ptr<const Program> loaded)
    : program(std::move(loaded)),
      inputCount(program->getFile()->inputs()->size()),
      arena(program->getDevice(), program->getFile()->arena_bytes()),
      submission(*program->getDevice()) {
  size_t slots = inputCount + program->getFile()->outputs()->size();
  for (size_t slot = 0; slot < slots; ++slot)
    own.push_back(std::make_shared<Buffer>(program->getDevice(),
                                           getByteSize(getTensor(slot))));
  bound = own;
  for (const format::Tensor *state : elementsOf(program->getFile()->states())) {
    std::span<const uint8_t> initial;
    if (state->initial())
      initial = {state->initial()->data(), state->initial()->size()};
    ownStates.push_back(std::make_shared<State>(
        program->getDevice(), getByteSize(*state), std::as_bytes(initial)));
  }
  states = ownStates;
}

const format::Tensor &Execution::getTensor(size_t slot) const {
  const ProgramFile &file = program->getFile();
  if (slot >= inputCount + file->outputs()->size())
    return *file->states()->Get((slot - own.size()) / 2);
  return *(slot < inputCount ? file->inputs()->Get(slot)
                             : file->outputs()->Get(slot - inputCount));
}

void Execution::checkFits(const Buffer &buffer,
                          const format::Tensor &tensor) const {
  const char *name = tensor.name()->c_str();
  if (&buffer.getDevice() != program->getDevice().get())
    fail("the buffer for '", name, "' belongs to another device");
  if (buffer.getSize() < getByteSize(tensor))
    fail("'", name, "' needs a buffer of ", getByteSize(tensor), " bytes, got ",
         buffer.getSize());
}

void Execution::bind(size_t slot, std::shared_ptr<Buffer> buffer) {
  if (!buffer)
    buffer = own[slot];
  checkFits(*buffer, getTensor(slot));
  bound[slot] = std::move(buffer);
}

void Execution::bindState(size_t index, std::shared_ptr<State> state) {
  if (!state)
    state = ownStates[index];
  const format::Tensor &tensor = *program->getFile()->states()->Get(index);
  checkFits(*state->getCurrent(), tensor);
  // Alternating buffers would lose the bytes that a run does not write.
  if (!state->isBorrowed() &&
      state->getCurrent()->getSize() != getByteSize(tensor))
    fail("'", tensor.name()->str(), "' needs a state of exactly ",
         getByteSize(tensor), " bytes, got ", state->getCurrent()->getSize());
  states[index] = std::move(state);
}

void Execution::collectBuffers() {
  running = bound;
  for (const std::shared_ptr<State> &state : states)
    running.insert(running.end(), {state->getCurrent(), state->getSpare()});
}

/// Barriers were planned on the premise that what is written overlaps nothing.
void Execution::checkAliases() const {
  for (size_t written = inputCount; written < running.size(); ++written)
    for (size_t other = 0; other < written; ++other)
      if (running[other] == running[written])
        fail(written < own.size() ? "output '" : "state '",
             getTensor(written).name()->str(), "' cannot share a buffer with '",
             getTensor(other).name()->str(), "'");
}

Copies Execution::listCopies(Extra extra) const {
  Copies copies;
  for (size_t index = 0; index < states.size(); ++index)
    if (uint64_t bytes = ownStates[index]->getCurrent()->getSize();
        bytes && states[index]->isBorrowed())
      copies.after.push_back({states[index]->getSpare()->get(),
                              states[index]->getCurrent()->get(), bytes});
  for (size_t slot = 0; extra == Extra::HostTransfers && slot < own.size();
       ++slot) {
    uint64_t bytes = own[slot]->getSize();
    if (bytes && slot < inputCount)
      copies.before.push_back({staging[slot].get(), bound[slot]->get(), bytes});
    else if (bytes)
      copies.after.push_back({bound[slot]->get(), staging[slot].get(), bytes});
  }
  return copies;
}

const Recording &Execution::start(Extra extra) {
  wait();
  collectBuffers();
  auto found = std::ranges::find_if(recordings, [&](const Recording &known) {
    return known.matches(running, extra);
  });
  if (found != recordings.end()) {
    recordings.splice(recordings.begin(), recordings, found);
  } else {
    checkAliases();
    recordings.emplace_front(*program, arena, running, listCopies(extra),
                             extra);
    if (recordings.size() > kMaxRecordings)
      recordings.pop_back();
  }
  submission.start(recordings.front().getCommands());
  for (const std::shared_ptr<State> &state : states)
    state->advance();
  return recordings.front();
}

void Execution::wait() {
  submission.wait();
  running.clear();
}

void Execution::call(const void *const *inputs, void *const *outputs) {
  for (size_t slot = 0; slot < own.size(); ++slot) {
    bool given = slot < inputCount ? inputs && inputs[slot]
                                   : outputs && outputs[slot - inputCount];
    if (!given && own[slot]->getSize())
      fail("the pointer for '", getTensor(slot).name()->str(), "' is null");
  }
  while (staging.size() < own.size())
    staging.emplace_back(*program->getDevice(),
                         padToWords(own[staging.size()]->getSize()),
                         Allocation::Place::Host);
  for (size_t slot = 0; slot < inputCount; ++slot)
    if (uint64_t bytes = own[slot]->getSize())
      staging[slot].store(static_cast<const std::byte *>(inputs[slot]), bytes);
  start(Extra::HostTransfers);
  wait();
  for (size_t slot = inputCount; slot < own.size(); ++slot)
    if (uint64_t bytes = own[slot]->getSize())
      staging[slot].load(static_cast<std::byte *>(outputs[slot - inputCount]),
                         bytes);
}

void Execution::time(Extra extra, double *seconds) {
  const Recording &recording = start(extra);
  wait();
  recording.readSeconds(seconds);
}

void Execution::poison() {
  wait();
  collectBuffers();
  checkAliases();
  arena.fill(UINT32_MAX);
  for (const std::shared_ptr<State> &state : states)
    state->getSpare()->fill(UINT32_MAX);
  for (size_t output = inputCount; output < bound.size(); ++output)
    bound[output]->fill(UINT32_MAX);
}

} // namespace weft::runtime
