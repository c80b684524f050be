// A program as JSON, for weft_describe_program and weft_sizes_describe.

#include "Format/LaneLayouts.h"
#include "Format/Sizes.h"

namespace weft::runtime {

static Json describeBindings(const format::Dispatch &dispatch,
                             const SizedDispatch &sized) {
  static constexpr std::array kSpaces = {"input",   "output",   "arena",
                                         "weights", "state",    "next_state",
                                         "status",  "launches", "counters"};
  uint32_t left = dispatch.bindings()->size();
  return Json::array(sized.bindings, [&](const format::Binding &binding) {
    // Earlier files do not say, so only some of what they write can be told.
    bool isWritten = dispatch.written()
                         ? left-- <= dispatch.written()
                         : binding.space() == format::Space::Output ||
                               binding.space() == format::Space::NextState;
    // The table of a dispatch's waits lies among what it writes.
    isWritten &= binding.space() != format::Space::Weights;
    return Json::object({{"space", kSpaces.at(size_t(binding.space()))},
                         {"index", binding.index()},
                         {"offset", binding.offset()},
                         {"bytes", padToVectors(binding.size())},
                         {"written", isWritten}});
  });
}

/// A start and an end for each axis, or null if nothing is valid.
static Json describeValidRegion(const SizedTensor &tensor) {
  if (!tensor.validRegion)
    return nullptr;
  return Json::array(*tensor.validRegion,
                     [](const auto &span) { return Json::array(span); });
}

static Json describeAxis(const ProgramFile &file, const format::Axis &axis,
                         int64_t typical) {
  const format::Expression &entry =
      *file->expressions()->Get(axis.expression());
  Json dim = nullptr;
  if (entry.operation() == format::Operation::Dimension && !axis.counted() &&
      uint64_t(entry.value()) < sizeOf(file->dims()))
    dim = file->dims()->Get(entry.value())->name()->str();
  return Json::object({{"expression", axis.text()->str()},
                       {"min", axis.min()},
                       {"max", axis.max()},
                       {"typical", typical},
                       {"dim", dim}});
}

static Json describeDim(const format::Dim *dim) {
  return Json::object({{"name", dim->name()->str()},
                       {"min", dim->min()},
                       {"max", dim->max()},
                       {"multiple", dim->multiple()},
                       {"typical", dim->typical()}});
}

static Json describeGrowth(const format::Growth *growth) {
  if (!growth)
    return nullptr;
  return Json::object({{"length", growth->length()}, {"axis", growth->axis()}});
}

static Json describeRepeats(const format::Loop *loop) {
  return Json::object(
      {{"first", loop->first()},
       {"count", loop->count()},
       {"max_steps", loop->max_steps() ? Json(loop->max_steps()) : nullptr}});
}

static Json describeVariant(const Sizes &sizes, bool spellsExpressions) {
  const ProgramFile &program = sizes.file;
  const format::Header &header = program.getHeader();
  auto strings = [](const auto *list) {
    return Json::array(elementsOf(list), flatbuffers::GetString);
  };
  auto shape = [&](const SizedTensor &tensor) {
    uint32_t next = 0;
    return Json::array(tensor.shape, [&](int64_t extent) -> Json {
      uint32_t axis = next++;
      if (!spellsExpressions || !program.varies(*tensor.source, axis))
        return extent;
      return describeAxis(program, *tensor.source->axes()->Get(axis), extent);
    });
  };
  auto tensor = [&](const SizedTensor &tensor) {
    return Json::object({{"name", tensor.getName()},
                         {"type", getTraits(tensor.source->type()).name},
                         {"shape", shape(tensor)}});
  };
  auto output = [&](const SizedTensor &tensor) {
    return Json::object({{"name", tensor.getName()},
                         {"type", getTraits(tensor.source->type()).name},
                         {"shape", shape(tensor)},
                         {"valid_region", describeValidRegion(tensor)}});
  };
  auto locate = [&](const void *data) -> Json { return program.locate(data); };
  auto state = [&](const SizedTensor &tensor) {
    const auto *initial = tensor.source->initial();
    return Json::object(
        {{"name", tensor.getName()},
         {"type", getTraits(tensor.source->type()).name},
         {"shape", shape(tensor)},
         {"initial_at", initial ? locate(initial->data()) : nullptr},
         {"growth", describeGrowth(tensor.source->growth())}});
  };
  auto kernel = [&](const format::Kernel *kernel) {
    return Json::object(
        {{"name", kernel->name()->str()},
         {"spirv_at", locate(kernel->spirv()->data())},
         {"spirv_bytes", kernel->spirv()->size() * sizeof(uint32_t)},
         {"threads", kernel->threads()},
         {"subgroup_size", kernel->subgroup_size()}});
  };
  auto dispatch = [&](const SizedDispatch &sized) {
    const format::Dispatch *dispatch =
        program->dispatches()->Get(&sized - sizes.dispatches.data());
    const format::Kernel &shader = *program->kernels()->Get(sized.kernel);
    uint64_t bytes = 0;
    for (const format::Binding &binding : sized.bindings)
      bytes += binding.size();
    return Json::object(
        {{"kernel", shader.name()->str()},
         {"groups", Json::array(sized.groups)},
         {"indirect", dispatch->indirect().has_value()},
         {"threads", shader.threads()},
         {"shared_bytes", shader.shared_bytes()},
         {"barrier", dispatch->barrier()},
         {"waits", dispatch->waits()},
         {"operators", strings(dispatch->operators())},
         {"nodes", strings(dispatch->nodes())},
         {"schedule", flatbuffers::GetString(dispatch->schedule())},
         {"bindings", describeBindings(*dispatch, sized)},
         {"refusals", strings(dispatch->refusals())},
         {"key", flatbuffers::GetString(dispatch->key())},
         {"choices", dispatch->choices()},
         {"fusions", strings(dispatch->fusions())},
         {"flops", dispatch->flops()},
         {"bytes", bytes}});
  };
  std::vector<LaneLayouts> layouts = readLaneLayouts(program);
  auto matrixShape = [&](const auto *shape) {
    return runtime::describe(*shape, layouts);
  };
  std::vector<Json> others;
  others.reserve(sizeOf(program->other_variants()));
  for (uint32_t i = 0; i < sizeOf(program->other_variants()); ++i)
    others.push_back(describe(program.select(i + 1)));
  size_t nextCount = sizes.outputs.size() - sizeOf(program->counts());
  auto count = [&](const format::Count *count) {
    return Json::object({{"name", count->name()->str()},
                         {"max", count->max()},
                         {"output", nextCount++}});
  };
  auto dispatches = elementsOf(program->dispatches());
  return Json::object(
      {{"version", header.version},
       {"target", flatbuffers::GetString(program->target())},
       {"features", strings(program->features())},
       {"matrix_shapes",
        Json::array(elementsOf(program->matrix_shapes()), matrixShape)},
       {"dims", Json::array(elementsOf(program->dims()), describeDim)},
       {"counts", Json::array(elementsOf(program->counts()), count)},
       {"inputs", Json::array(sizes.inputs, tensor)},
       {"outputs", Json::array(sizes.outputs, output)},
       {"states", Json::array(sizes.states, state)},
       {"kernels", program->kernels()->size()},
       {"dispatches", dispatches.size()},
       {"barriers",
        std::ranges::count_if(dispatches, &format::Dispatch::barrier)},
       {"loops", Json::array(elementsOf(program->loops()), describeRepeats)},
       {"faults", strings(program->faults())},
       {"arena_bytes", sizes.arenaBytes},
       {"counter_bytes", program->counter_bytes()},
       {"peak_live_bytes", program->peak_live_bytes()},
       {"weight_bytes", header.weightBytes},
       {"weights_at", sizeof(header) + header.programBytes},
       {"kernel_list", Json::array(*program->kernels(), kernel)},
       {"dispatch_list", Json::array(sizes.dispatches, dispatch)},
       {"other_variants", Json::array(others)}});
}

Json describe(const ProgramFile &file) {
  return describeVariant(Sizes::getStated(file), true);
}

Json describe(const Sizes &sizes) { return describeVariant(sizes, false); }

} // namespace weft::runtime
