#include "Vulkan/Execution.h"

#include "Format/Error.h"
#include "Vulkan/Process.h"

namespace weft::runtime {

/// Enough for a ring of camera frames times a pair of alternating states.
constexpr size_t kMaxRecordings = 32;

Execution::Execution(std::shared_ptr<const Program> loaded,
                     std::shared_ptr<Buffer> given)
    : program(std::move(loaded)),
      inputCount(program->getFile()->inputs()->size()), arena(std::move(given)),
      submission(*program->getDevice()) {
  uint64_t arenaBytes = program->getFile()->arena_bytes();
  if (!arena)
    arena = std::make_shared<Buffer>(program->getDevice(), arenaBytes);
  if (arena->shareDevice() != program->getDevice())
    fail("the arena belongs to another device");
  if (arenaBytes && !arena->isBindable(arenaBytes))
    fail("the arena needs ", padToVectors(arenaBytes),
         " dense bytes at an offset that kernels can bind");
  size_t slots = inputCount + program->getFile()->outputs()->size();
  for (size_t slot = 0; slot < slots; ++slot)
    own.push_back(std::make_shared<Buffer>(program->getDevice(),
                                           getByteSize(getTensor(slot))));
  bound.assign(own.begin(), own.end());
  for (const format::Tensor *state : elementsOf(program->getFile()->states())) {
    std::span<const uint8_t> initial;
    if (state->initial())
      initial = {state->initial()->data(), state->initial()->size()};
    ownStates.push_back(std::make_shared<State>(
        program->getDevice(), getByteSize(*state), std::as_bytes(initial)));
  }
  states = ownStates;
  if (program->getFile().mayFault())
    status.emplace(*program->getDevice());
}

const format::Tensor &Execution::getTensor(size_t slot) const {
  const ProgramFile &file = program->getFile();
  if (slot >= inputCount + file->outputs()->size())
    return *file->states()->Get((slot - own.size()) / 2);
  return *(slot < inputCount ? file->inputs()->Get(slot)
                             : file->outputs()->Get(slot - inputCount));
}

void Execution::checkFits(const Storage &storage, const format::Tensor &tensor,
                          Direction direction) const {
  if (storage.shareDevice() != program->getDevice())
    fail("the buffer for '", tensor.name()->str(),
         "' belongs to another device");
  storage.checkHolds(tensor, direction);
}

void Execution::bind(size_t slot, std::shared_ptr<Storage> storage) {
  if (!storage)
    storage = own[slot];
  checkFits(*storage, getTensor(slot), getDirection(slot));
  bound[slot] = std::move(storage);
}

void Execution::bindState(size_t index, std::shared_ptr<State> state) {
  if (!state)
    state = ownStates[index];
  const format::Tensor &tensor = *program->getFile()->states()->Get(index);
  const Buffer &current = *state->getCurrent();
  checkFits(current, tensor, Direction::Output);
  if (!current.isBindable(getByteSize(tensor)))
    fail("'", tensor.name()->str(), "' needs ",
         padToVectors(getByteSize(tensor)),
         " dense bytes at an offset that kernels can bind");
  // Alternating buffers would lose the bytes that a run does not write.
  if (!state->isPinned() && current.getSize() != getByteSize(tensor))
    fail("'", tensor.name()->str(), "' needs a state of exactly ",
         getByteSize(tensor), " bytes, got ", current.getSize());
  states[index] = std::move(state);
}

void Execution::collect(Bound &all) const {
  all = bound;
  for (const std::shared_ptr<State> &state : states)
    all.insert(all.end(), {state->getCurrent(), state->getSpare()});
}

/// Barriers were planned on the premise that what is written overlaps nothing.
void Execution::checkAliases(const Bound &all) const {
  for (size_t slot = 0; slot < all.size(); ++slot) {
    std::string name = getTensor(slot).name()->str();
    if (all[slot]->overlaps(*arena))
      fail("'", name, "' cannot share a buffer with the arena");
    for (size_t other = 0; slot >= inputCount && other < slot; ++other)
      if (all[slot]->overlaps(*all[other]))
        fail(slot < own.size() ? "output '" : "state '", name,
             "' cannot share a buffer with '", getTensor(other).name()->str(),
             "'");
  }
}

Route Execution::findRoute(Extra extra) const {
  Route route;
  if (status)
    route.status = status->get();
  for (size_t slot = 0; slot < own.size(); ++slot) {
    uint64_t bytes = own[slot]->getSize();
    bool isDirect = bound[slot]->isBindable(bytes);
    route.buffers.push_back(isDirect ? static_cast<Buffer *>(bound[slot].get())
                                     : own[slot].get());
    if (!bytes)
      continue;
    auto &copies = slot < inputCount ? route.before : route.after;
    std::string name = getTensor(slot).name()->str();
    if (extra == Extra::HostTransfers) {
      if (!isDirect)
        fail("'", name, "' is bound to an image or to a range that is copied, ",
             "so it cannot pass through host memory");
      // The host's memory is what an input is copied from.
      copies.push_back(
          {bound[slot].get(), staging[slot].get(), bytes,
           slot < inputCount ? Direction::Output : Direction::Input});
    } else if (!isDirect) {
      program->getDevice()->remark(
          concat("kernels cannot bind the memory of '", name,
                 "', so each run copies it on the device"));
      copies.push_back(
          {bound[slot].get(), own[slot]->get(), bytes, getDirection(slot)});
    }
  }
  for (size_t index = 0; index < states.size(); ++index) {
    const Buffer &current = *states[index]->getCurrent();
    const Buffer &spare = *states[index]->getSpare();
    route.buffers.insert(route.buffers.end(), {&current, &spare});
    if (uint64_t bytes = ownStates[index]->getCurrent()->getSize();
        bytes && states[index]->isPinned())
      route.after.push_back({&current, spare.get(), bytes, Direction::Output});
  }
  return route;
}

const Recording &Execution::findRecording(const Bound &all, Extra extra) {
  auto found = std::ranges::find_if(recordings, [&](const Recording &known) {
    return known.matches(all, extra);
  });
  if (found != recordings.end()) {
    recordings.splice(recordings.begin(), recordings, found);
    return recordings.front();
  }
  checkAliases(all);
  recordings.emplace_front(*program, *arena, all, findRoute(extra), extra);
  size_t kept = 0;
  std::erase_if(recordings, [&](const Recording &known) {
    return !known.isLent() && ++kept > kMaxRecordings;
  });
  return recordings.front();
}

const Recording &Execution::start(Extra extra, const Semaphores &semaphores) {
  wait();
  collect(running);
  const Recording &recording = findRecording(running, extra);
  submission.start(recording.getCommands(), semaphores);
  for (const std::shared_ptr<State> &state : states)
    state->advance();
  return recording;
}

void Execution::recordInto(VkCommandBuffer commands) {
  if (!program->getDevice()->isBorrowed())
    fail("only a borrowed device can record into the application's commands");
  wait();
  for (const std::shared_ptr<State> &state : states)
    state->pin();
  Bound all;
  collect(all);
  findRecording(all, Extra::Lent).recordInto({*program->getDevice(), commands});
}

/// A state that no other run has advanced since still has its old value.
void Execution::takeBackStates(const Bound &ran) {
  for (size_t slot = own.size(); slot < ran.size(); slot += 2)
    if (State &state = *states[(slot - own.size()) / 2];
        state.getSpare() == ran[slot])
      state.advance();
}

void Execution::wait() {
  submission.wait();
  if (!running.empty())
    watchExitAfter(Milestone::Run);
  std::optional<uint32_t> fault = status ? status->take() : std::nullopt;
  if (fault)
    takeBackStates(running);
  running.clear();
  if (fault)
    fail(program->getFile().describeFault(*fault));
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
                         padToVectors(own[staging.size()]->getSize()),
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
  constexpr uint8_t kOnes = 0xFF;
  wait();
  collect(running);
  checkAliases(running);
  arena->fill(kOnes);
  for (const std::shared_ptr<State> &state : states)
    state->getSpare()->fill(kOnes);
  for (size_t output = inputCount; output < bound.size(); ++output)
    (bound[output]->isBindable(own[output]->getSize())
         ? static_cast<Buffer &>(*bound[output])
         : *own[output])
        .fill(kOnes);
}

} // namespace weft::runtime
