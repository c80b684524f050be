#ifndef WEFT_RUNTIME_EXECUTION_H
#define WEFT_RUNTIME_EXECUTION_H

#include "Recording.h"
#include "State.h"

#include <deque>
#include <list>

namespace weft::runtime {

/// One run in flight of a program. Slots number its inputs, then its outputs.
class Execution {
public:
  explicit Execution(std::shared_ptr<const Program> program);

  const Program &getProgram() const { return *program; }
  const BoundBuffers &getOwnBuffers() const { return own; }

  const std::vector<std::shared_ptr<State>> &getOwnStates() const {
    return ownStates;
  }

  /// Null stands for the execution's own buffer, or state.
  void bind(size_t slot, std::shared_ptr<Buffer> buffer);
  void bindState(size_t index, std::shared_ptr<State> state);

  void submit() { start(Extra::None); }
  void wait();
  /// Uploads, runs and downloads in one submission, and waits.
  void call(const void *const *inputs, void *const *outputs);
  /// Runs once, and gives the time between each timestamp and the next.
  void time(Extra extra, double *seconds);
  void poison();

private:
  const format::Tensor &getTensor(size_t slot) const;
  void checkFits(const Buffer &buffer, const format::Tensor &tensor) const;
  void collectBuffers();
  void checkAliases() const;
  Copies listCopies(Extra extra) const;
  const Recording &start(Extra extra);

  std::shared_ptr<const Program> program;
  size_t inputCount;
  Buffer arena;
  BoundBuffers own, bound;
  std::vector<std::shared_ptr<State>> ownStates, states;
  /// Keeps a run's buffers alive if the caller rebinds and destroys them.
  BoundBuffers running;
  /// Host memory for each slot, once `call` has needed it.
  std::deque<Allocation> staging;
  /// The most recently used comes first.
  std::list<Recording> recordings;
  /// Last, so that it waits before anything that the run uses is destroyed.
  Submission submission;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_EXECUTION_H
