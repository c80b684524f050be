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
}

const format::Tensor &Execution::getTensor(size_t slot) const {
  const ProgramFile &file = program->getFile();
  return *(slot < inputCount ? file->inputs()->Get(slot)
                             : file->outputs()->Get(slot - inputCount));
}

void Execution::bind(size_t slot, std::shared_ptr<Buffer> buffer) {
  if (!buffer)
    buffer = own[slot];
  const char *name = getTensor(slot).name()->c_str();
  if (&buffer->getDevice() != program->getDevice().get())
    fail("the buffer for '", name, "' belongs to another device");
  if (buffer->getSize() < own[slot]->getSize())
    fail("'", name, "' needs a buffer of ", own[slot]->getSize(),
         " bytes, got ", buffer->getSize());
  bound[slot] = std::move(buffer);
}

/// Barriers were planned on the premise that outputs overlap nothing.
void Execution::checkAliases() const {
  for (size_t output = inputCount; output < bound.size(); ++output)
    for (size_t other = 0; other < output; ++other)
      if (bound[other] == bound[output])
        fail("output '", getTensor(output).name()->str(),
             "' cannot share a buffer with '", getTensor(other).name()->str(),
             "'");
}

const Recording &Execution::start(Timestamps timestamps) {
  wait();
  auto found = std::ranges::find_if(recordings, [&](const Recording &known) {
    return known.matches(bound, timestamps);
  });
  if (found != recordings.end()) {
    recordings.splice(recordings.begin(), recordings, found);
  } else {
    checkAliases();
    recordings.emplace_front(*program, arena, bound, timestamps);
    if (recordings.size() > kMaxRecordings)
      recordings.pop_back();
  }
  running = bound;
  submission.start(recordings.front().getCommands());
  return recordings.front();
}

void Execution::wait() {
  submission.wait();
  running.clear();
}

void Execution::time(Timestamps timestamps, double *seconds) {
  const Recording &recording = start(timestamps);
  wait();
  recording.readSeconds(seconds);
}

void Execution::poison() {
  wait();
  checkAliases();
  arena.fill(UINT32_MAX);
  for (size_t output = inputCount; output < bound.size(); ++output)
    bound[output]->fill(UINT32_MAX);
}

} // namespace weft::runtime
