#include "Vulkan/Execution.h"

#include "Format/Loops.h"
#include "Vulkan/Process.h"

#include <utility>

namespace weft::runtime {

/// Enough for a ring of camera frames times a pair of alternating states.
constexpr size_t kMaxRecordings = 32;

static const SizedTensor &getTensor(const Sizes &sizes, size_t slot) {
  return slot < sizes.inputs.size() ? sizes.inputs[slot]
                                    : sizes.outputs[slot - sizes.inputs.size()];
}

/// Slots number the inputs, the outputs, and then each state twice.
static const format::Tensor &getTensor(const ProgramFile &file, size_t slot) {
  size_t inputs = file->inputs()->size(), outputs = file->outputs()->size();
  if (slot >= inputs + outputs)
    return *file->states()->Get((slot - inputs - outputs) / 2);
  return *(slot < inputs ? file->inputs()->Get(slot)
                         : file->outputs()->Get(slot - inputs));
}

Execution::Execution(std::shared_ptr<const Program> loaded,
                     std::shared_ptr<Buffer> given)
    : program(std::move(loaded)),
      inputCount(program->getFile()->inputs()->size()),
      sizes(program->getOnlySizes()), ownsArena(!given),
      arena(std::move(given)),
      parameters(*program->getDevice(), program->getFile()),
      launches(*program->getDevice(), program->getFile()),
      submission(*program->getDevice()) {
  const ProgramFile &file = program->getFile();
  if (ownsArena)
    arena = std::make_shared<Buffer>(program->getDevice(),
                                     sizes ? sizes->arenaBytes : 0);
  if (arena->shareDevice() != program->getDevice())
    fail("the arena belongs to another device");
  if (sizes)
    checkArena();
  for (size_t slot = 0; slot < inputCount + file->outputs()->size(); ++slot) {
    const format::Tensor &tensor = getTensor(file, slot);
    own.push_back(std::make_shared<Buffer>(
        program->getDevice(), tensor.axes() ? 0 : getByteSize(tensor)));
  }
  if (sizes)
    makeRoom(*sizes);
  bound.assign(own.begin(), own.end());
  for (const format::Tensor *state : elementsOf(file->states())) {
    std::span<const uint8_t> initial;
    if (state->initial())
      initial = {state->initial()->data(), state->initial()->size()};
    ownStates.push_back(std::make_shared<State>(
        program->getDevice(), getByteSize(*state), std::as_bytes(initial)));
  }
  states = ownStates;
  if (file.mayFault())
    status.emplace(*program->getDevice());
  if (file->counter_bytes())
    counters.emplace(program->getDevice(), file->counter_bytes());
}

void Execution::setInputShapes(InputShapes shapes) {
  if (sizes && sizes->hasInputShapes(shapes))
    return;
  std::shared_ptr<const Sizes> next = program->findSizes(shapes);
  wait();
  // Recording again takes far less time than allocating descriptor sets does.
  for (Recording &recording : recordings)
    if (!recording.isLent())
      recording.forget();
  try {
    makeRoom(*next);
  } catch (const Error &error) {
    fail(error.what(), next->describeDims());
  }
  sizes = std::move(next);
}

/// Growing by half keeps reallocations rare while sizes creep up.
uint64_t Execution::chooseCapacity(uint64_t old, uint64_t needed) const {
  uint64_t most = Allocation::getMaxSize(program->getDevice()->getAdapter());
  return std::max(needed, std::min(old + old / 2, most - format::kVectorBytes));
}

void Execution::makeRoom(const Sizes &next) {
  for (size_t slot = 0; slot < own.size(); ++slot) {
    uint64_t bytes = getTensor(next, slot).bytes;
    if (bytes <= own[slot]->getSize())
      continue;
    if (own[slot]->isPinned())
      fail("the buffer of '", getName(slot),
           "' cannot grow while the application's commands use it: set the "
           "largest size first, or use another execution");
    own[slot]->reallocate(chooseCapacity(own[slot]->getSize(), bytes));
  }
  // The application's commands keep the old arena.
  if (ownsArena && next.arenaBytes > arena->getSize())
    arena = std::make_shared<Buffer>(
        program->getDevice(),
        chooseCapacity(arena->getSize(), next.arenaBytes));
}

std::string Execution::getName(size_t slot) const {
  return getTensor(program->getFile(), slot).name()->str();
}

void Execution::checkSized() const {
  if (!sizes)
    fail("the program has dimensions, so it needs "
         "weft_execution_set_input_shapes before it runs");
}

void Execution::checkArena() const {
  if (sizes->arenaBytes && !arena->isBindable(sizes->arenaBytes))
    fail("the arena needs ", padToVectors(sizes->arenaBytes),
         " dense bytes at an offset that kernels can bind",
         sizes->describeDims());
}

void Execution::checkDevice(const Storage &storage, size_t slot) const {
  if (storage.shareDevice() != program->getDevice())
    fail("the buffer for '", getName(slot), "' belongs to another device");
}

void Execution::checkFits() const {
  checkArena();
  for (size_t slot = 0; slot < own.size(); ++slot)
    bound[slot]->checkHolds(getTensor(*sizes, slot), getDirection(slot));
}

void Execution::bind(size_t slot, std::shared_ptr<Storage> storage) {
  if (!storage)
    storage = own[slot];
  checkDevice(*storage, slot);
  // A tensor that varies may have another size by the next run.
  if (sizes && !getTensor(*sizes, slot).source->axes())
    storage->checkHolds(getTensor(*sizes, slot), getDirection(slot));
  bound[slot] = std::move(storage);
}

void Execution::bindState(size_t index, std::shared_ptr<State> state) {
  if (!state)
    state = ownStates[index];
  size_t slot = own.size() + 2 * index;
  const format::Tensor &tensor = getTensor(program->getFile(), slot);
  uint64_t bytes = getByteSize(tensor);
  const Buffer &current = *state->getCurrent();
  checkDevice(current, slot);
  current.checkHolds({&tensor, elementsOf(tensor.shape()), bytes, {}},
                     Direction::Output);
  if (!current.isBindable(bytes))
    fail("'", getName(slot), "' needs ", padToVectors(bytes),
         " dense bytes at an offset that kernels can bind");
  // Alternating buffers would lose the bytes that a run does not write.
  if (!state->isPinned() && current.getSize() != bytes)
    fail("'", getName(slot), "' needs a state of exactly ", bytes,
         " bytes, got ", current.getSize());
  states[index] = std::move(state);
}

void Execution::collect(Bound &all) const {
  all = bound;
  for (size_t index = 0; const std::shared_ptr<State> &state : states)
    all.insert(all.end(),
               {state->getCurrent(),
                grows(index++) ? state->getCurrent() : state->getSpare()});
}

/// Barriers were planned on the premise that what is written overlaps nothing.
void Execution::checkAliases(const Bound &all) const {
  for (size_t slot = 0; slot < all.size(); ++slot) {
    if (size_t side = slot - own.size();
        slot >= own.size() && side % 2 && grows(side / 2))
      continue;
    std::string name = getName(slot);
    if (all[slot]->overlaps(*arena))
      fail("'", name, "' cannot share a buffer with the arena");
    for (size_t other = 0; slot >= inputCount && other < slot; ++other)
      if (all[slot]->overlaps(*all[other]))
        fail(slot < own.size() ? "output '" : "state '", name,
             "' cannot share a buffer with '", getName(other), "'");
  }
}

Route Execution::findRoute(Extra extra) const {
  Route route;
  if (status)
    route.status = status->get();
  if (counters)
    route.counters = counters->get();
  for (size_t slot = 0; slot < own.size(); ++slot) {
    uint64_t bytes = getTensor(*sizes, slot).bytes;
    bool isDirect = bound[slot]->isBindable(bytes);
    route.buffers.push_back(isDirect ? static_cast<Buffer *>(bound[slot].get())
                                     : own[slot].get());
    if (!bytes)
      continue;
    auto &copies = slot < inputCount ? route.before : route.after;
    std::string name = getName(slot);
    if (extra == Extra::HostTransfers) {
      if (!isDirect)
        fail("'", name, "' is bound to an image or to a range that is copied, ",
             "so it cannot pass through host memory");
      // The host's memory is what an input is copied from.
      copies.push_back(
          {bound[slot].get(), staging[slot]->get(), bytes,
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
    const Buffer &spare = grows(index) ? current : *states[index]->getSpare();
    route.buffers.insert(route.buffers.end(), {&current, &spare});
    if (uint64_t bytes = ownStates[index]->getCurrent()->getSize();
        bytes && states[index]->isPinned() && !grows(index))
      route.after.push_back({&current, spare.get(), bytes, Direction::Output});
  }
  return route;
}

const Recording &Execution::findRecording(const Bound &all, Extra extra) {
  checkSized();
  Setting setting{sizes, arena, all, extra};
  auto found = std::ranges::find_if(recordings, [&](const Recording &known) {
    return known.matches(setting);
  });
  if (found == recordings.end()) {
    checkFits();
    if (std::ranges::none_of(recordings, [&](const Recording &known) {
          return known.hasBuffers(setting);
        }))
      checkAliases(all);
    Route route = findRoute(extra);
    found = findSpareRecording();
    found->record(setting, std::move(route));
  }
  recordings.splice(recordings.begin(), recordings, found);
  return *found;
}

/// One that is forgotten, else a new one, else the least recently used.
std::list<Recording>::iterator Execution::findSpareRecording() {
  size_t kept = 0;
  auto oldest = recordings.end();
  for (auto each = recordings.begin(); each != recordings.end();) {
    if (each->isForgotten())
      return each;
    if (each->isLent())
      ++each;
    else if (++kept > kMaxRecordings)
      each = recordings.erase(each);
    else
      oldest = each++;
  }
  if (kept >= kMaxRecordings)
    return oldest;
  return recordings.emplace(recordings.end(), *program, parameters, launches);
}

void Execution::submitAll(std::span<const Segment> segments,
                          Semaphores semaphores) {
  for (const Segment &segment : segments) {
    submission.start(
        *segment.commands,
        {std::exchange(semaphores.waits, {}),
         segment.loop ? semaphores.signals.first(0) : semaphores.signals});
    if (segment.loop)
      finishLoop(segment);
  }
}

/// After a fault the rest of the run is still submitted, for its semaphores.
void Execution::finishLoop(const Segment &start) {
  for (uint32_t round = 0;; ++round) {
    submission.wait();
    if (!launches.readFlag() || !givenUp.empty() || (status && status->peek()))
      return;
    if (round == start.rounds) {
      if (!start.loop->max_steps())
        givenUp = describeOverrun(program->getFile(), *start.loop);
      return;
    }
    if (isInterrupted()) {
      givenUp =
          describeLoop(program->getFile(), *start.loop) + " was interrupted";
      return;
    }
    submitAll(start.round, {});
  }
}

bool Execution::isInterrupted() {
  constexpr std::chrono::milliseconds kInterval(50);
  auto now = std::chrono::steady_clock::now();
  if (!interrupts || now - lastAsked < kInterval)
    return false;
  lastAsked = now;
  return interrupts();
}

const Recording &Execution::start(Extra extra, const Semaphores &semaphores) {
  wait();
  collect(running);
  const Recording &recording = findRecording(running, extra);
  // No other user of a shared arena may come between a run's submissions.
  std::unique_lock<std::mutex> turn;
  if (!ownsArena)
    turn = program->getDevice()->lockSharedArenas();
  submitAll(recording.getSegments(), semaphores);
  for (size_t index = 0; index < states.size(); ++index)
    if (!grows(index) && !held.contains(index)) {
      states[index]->advance();
      advanced.emplace_back(states[index], states[index]->countAdvances());
    }
  return recording;
}

void Execution::recordInto(VkCommandBuffer commands) {
  if (!program->getDevice()->isBorrowed())
    fail("only a borrowed device can record into the application's commands");
  checkNeedsNoHost(program->getFile());
  wait();
  for (const std::shared_ptr<State> &state : states)
    state->pin();
  Bound all;
  collect(all);
  findRecording(all, Extra::Lent).recordInto(commands);
}

void Execution::wait() {
  submission.wait();
  if (!running.empty())
    watchExitAfter(Milestone::Run);
  std::optional<uint32_t> fault = status ? status->take() : std::nullopt;
  std::string reason = std::exchange(givenUp, {});
  if (fault || !reason.empty())
    for (const auto &[state, advances] : advanced)
      state->takeBack(advances);
  advanced.clear();
  running.clear();
  if (fault)
    fail(program->getFile().describeFault(*fault));
  if (!reason.empty())
    fail(reason);
}

/// It follows the execution's own buffers, which grow only with a change of
/// size, and that has ended the recordings that refer to it.
void Execution::makeStagingRoom() {
  staging.resize(own.size());
  for (size_t slot = 0; slot < own.size(); ++slot) {
    uint64_t bytes = padToVectors(own[slot]->getSize());
    if (staging[slot] && staging[slot]->getSize() >= bytes)
      continue;
    staging[slot] = std::make_unique<Allocation>(*program->getDevice(), bytes,
                                                 Allocation::Place::Host);
  }
}

void Execution::call(const void *const *inputs, void *const *outputs) {
  checkSized();
  for (size_t slot = 0; slot < own.size(); ++slot) {
    bool given = slot < inputCount ? inputs && inputs[slot]
                                   : outputs && outputs[slot - inputCount];
    if (!given && getTensor(*sizes, slot).bytes)
      fail("the pointer for '", getName(slot), "' is null");
  }
  makeStagingRoom();
  for (size_t slot = 0; slot < inputCount; ++slot)
    if (uint64_t bytes = getTensor(*sizes, slot).bytes)
      staging[slot]->store(static_cast<const std::byte *>(inputs[slot]), bytes);
  start(Extra::HostTransfers);
  wait();
  for (size_t slot = inputCount; slot < own.size(); ++slot)
    if (uint64_t bytes = getTensor(*sizes, slot).bytes)
      staging[slot]->load(static_cast<std::byte *>(outputs[slot - inputCount]),
                          bytes);
}

void Execution::time(Extra extra, double *seconds) {
  const Recording &recording = start(extra);
  wait();
  recording.readSeconds(seconds);
}

void Execution::holdLengths() {
  for (const format::Tensor *state : elementsOf(program->getFile()->states()))
    if (state->growth())
      held.insert(state->growth()->length());
}

void Execution::poison() {
  constexpr uint8_t kOnes = 0xFF;
  checkSized();
  wait();
  collect(running);
  checkAliases(running);
  arena->fill(kOnes);
  for (size_t index = 0; index < states.size(); ++index)
    if (!grows(index))
      states[index]->getSpare()->fill(kOnes);
  for (size_t output = inputCount; output < bound.size(); ++output)
    (bound[output]->isBindable(getTensor(*sizes, output).bytes)
         ? static_cast<Buffer &>(*bound[output])
         : *own[output])
        .fill(kOnes);
}

} // namespace weft::runtime
