#include "Reporter.h"

namespace weft::simulator {

void Reporter::report(const char *fault, uint32_t dispatch,
                      const std::string &detail) const {
  runtime::fail("the simulator found ", fault, " in ",
                describeDispatch(dispatch), ": ", detail);
}

static const char *describe(Cause cause) {
  switch (cause) {
  case Cause::Shift:
    return "a shift past the end of a word";
  case Cause::Division:
    return "an integer division by zero or with overflow";
  case Cause::Remainder:
    return "a signed remainder by zero or of a negative number";
  case Cause::Conversion:
    return "the conversion of a float that the integer type cannot hold";
  case Cause::ExtremeOfNaN:
    return "a minimum or maximum of a NaN";
  case Cause::Domain:
    return "a function's value outside its domain";
  case Cause::Shuffle:
    return "a shuffle from a lane that does not exist";
  case Cause::None:
  case Cause::UnwrittenMemory:
  case Cause::UnwrittenVariable:
  case Cause::UnorderedRead:
    break;
  }
  return "a variable that was never given a value";
}

void Reporter::reportUndefined(const Origin &origin,
                               const std::string &sink) const {
  if (origin.cause == Cause::UnwrittenMemory)
    report(fault::kUnwritten, origin.dispatch,
           concat("what it reads at byte ", origin.byte, " of ",
                  describeArray(origin.dispatch, origin.array), " reaches ",
                  sink));
  if (origin.cause == Cause::UnorderedRead)
    report(fault::kRace, origin.dispatch,
           concat("it reads byte ", origin.byte, " of ",
                  describeArray(origin.dispatch, origin.array),
                  " without acquiring it from ",
                  describeDispatch(origin.writer),
                  ", which wrote it, and the value reaches ", sink));
  report(origin.cause == Cause::UnwrittenVariable ? fault::kUnwritten
                                                  : fault::kUndefined,
         origin.dispatch, concat(describe(origin.cause), " reaches ", sink));
}

std::string Reporter::describeDispatch(uint32_t number) const {
  if (number >= file->dispatches()->size())
    return "the program";
  const format::Dispatch &dispatch = *file->dispatches()->Get(number);
  std::vector nodes = runtime::elementsOf(dispatch.nodes());
  std::string text = concat(
      "kernel '",
      file->kernels()->Get(sizes.dispatches[number].kernel)->name()->str(),
      "' (dispatch ", number);
  for (size_t i = 0; i < nodes.size(); ++i)
    text += concat(i                   ? ", '"
                   : nodes.size() == 1 ? ", from node '"
                                       : ", from nodes '",
                   nodes[i]->str(), "'");
  return text + ")";
}

std::string Reporter::describeArray(uint32_t number, uint32_t index) const {
  const format::Dispatch &dispatch = *file->dispatches()->Get(number);
  const Array &array = kernels[sizes.dispatches[number].kernel].arrays[index];
  if (array.isShared())
    return concat("the shared array '", array.name, "'");
  if (*array.binding == dispatch.bindings()->size())
    return concat("binding ", *array.binding, " (the parameters)");
  const format::Binding &binding = *dispatch.bindings()->Get(*array.binding);
  return concat("binding ", *array.binding, " (",
                describeSpace(binding.space(), binding.index()), ")");
}

std::string Reporter::describeSpace(format::Space space, uint32_t index) const {
  auto name = [&](const char *kind, const auto *tensors) {
    return concat(kind, " '", tensors->Get(index)->name()->str(), "'");
  };
  switch (space) {
  case format::Space::Input:
    return name("input", file->inputs());
  case format::Space::Output:
    return name("output", file->outputs());
  case format::Space::State:
    return name("state", file->states());
  case format::Space::NextState:
    return name("the next value of state", file->states());
  case format::Space::Arena:
    return "the arena";
  case format::Space::Weights:
    return "the weights";
  case format::Space::Launches:
    return "the launches";
  case format::Space::Counters:
    return "the counters";
  case format::Space::Status:
    break;
  }
  return "the status word";
}

} // namespace weft::simulator
