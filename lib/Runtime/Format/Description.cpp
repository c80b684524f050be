// A program as JSON, for weft_describe_program.

#include "Format/ProgramFile.h"

namespace weft::runtime {

static Json describeBindings(const format::Dispatch &dispatch) {
  static constexpr std::array kSpaces = {
      "input", "output", "arena", "weights", "state", "next_state", "status"};
  uint32_t left = dispatch.bindings()->size();
  return Json::array(*dispatch.bindings(), [&](const format::Binding *binding) {
    // Earlier files do not say, so only some of what they write can be told.
    bool isWritten = dispatch.written()
                         ? left-- <= dispatch.written()
                         : binding->space() == format::Space::Output ||
                               binding->space() == format::Space::NextState;
    return Json::object({{"space", kSpaces.at(size_t(binding->space()))},
                         {"index", binding->index()},
                         {"offset", binding->offset()},
                         {"bytes", padToVectors(binding->size())},
                         {"written", isWritten}});
  });
}

/// A start and an end for each axis, or null if nothing is valid.
static Json describeValidRegion(const format::Tensor &tensor) {
  const auto *region = tensor.valid_region();
  if (region && region->size() == 0)
    return nullptr;
  std::vector<std::array<int64_t, 2>> spans;
  spans.reserve(tensor.shape()->size());
  for (uint32_t axis = 0; axis < tensor.shape()->size(); ++axis)
    spans.push_back(
        {region ? region->Get(2 * axis) : 0,
         region ? region->Get(2 * axis + 1) : tensor.shape()->Get(axis)});
  return Json::array(spans, [](const auto &span) { return Json::array(span); });
}

Json ProgramFile::describe() const {
  const ProgramFile &program = *this;
  auto strings = [](const auto *list) {
    return Json::array(elementsOf(list), flatbuffers::GetString);
  };
  auto tensor = [](const format::Tensor *tensor) {
    return Json::object({{"name", tensor->name()->str()},
                         {"type", getTraits(tensor->type()).name},
                         {"shape", Json::array(*tensor->shape())}});
  };
  auto output = [](const format::Tensor *tensor) {
    return Json::object({{"name", tensor->name()->str()},
                         {"type", getTraits(tensor->type()).name},
                         {"shape", Json::array(*tensor->shape())},
                         {"valid_region", describeValidRegion(*tensor)}});
  };
  auto locate = [&](const void *data) -> Json {
    return sizeof(header) + (static_cast<const char *>(data) -
                             reinterpret_cast<const char *>(storage->data()));
  };
  auto state = [&](const format::Tensor *tensor) {
    const auto *initial = tensor->initial();
    return Json::object(
        {{"name", tensor->name()->str()},
         {"type", getTraits(tensor->type()).name},
         {"shape", Json::array(*tensor->shape())},
         {"initial_at", initial ? locate(initial->data()) : nullptr}});
  };
  auto kernel = [&](const format::Kernel *kernel) {
    return Json::object(
        {{"name", kernel->name()->str()},
         {"spirv_at", locate(kernel->spirv()->data())},
         {"spirv_bytes", kernel->spirv()->size() * sizeof(uint32_t)},
         {"threads", kernel->threads()},
         {"subgroup_size", kernel->subgroup_size()}});
  };
  auto dispatch = [&](const format::Dispatch *dispatch) {
    const format::Kernel &shader = *program->kernels()->Get(dispatch->kernel());
    const format::Groups &groups = *dispatch->groups();
    uint64_t bytes = 0;
    for (const format::Binding *binding : *dispatch->bindings())
      bytes += binding->size();
    return Json::object(
        {{"kernel", shader.name()->str()},
         {"groups",
          Json::array(std::array{groups.x(), groups.y(), groups.z()})},
         {"threads", shader.threads()},
         {"shared_bytes", shader.shared_bytes()},
         {"barrier", dispatch->barrier()},
         {"operators", strings(dispatch->operators())},
         {"nodes", strings(dispatch->nodes())},
         {"schedule", flatbuffers::GetString(dispatch->schedule())},
         {"bindings", describeBindings(*dispatch)},
         {"refusals", strings(dispatch->refusals())},
         {"key", flatbuffers::GetString(dispatch->key())},
         {"choices", dispatch->choices()},
         {"fusions", strings(dispatch->fusions())},
         {"flops", dispatch->flops()},
         {"bytes", bytes}});
  };
  auto matrixShape = [](const auto *shape) {
    return runtime::describe(*shape);
  };
  auto other = [&](const format::Program *description) {
    ProgramFile file = *this;
    file.variant = description;
    return file.describe();
  };
  auto dispatches = elementsOf(program->dispatches());
  return Json::object(
      {{"version", header.version},
       {"target", flatbuffers::GetString(program->target())},
       {"features", strings(program->features())},
       {"matrix_shapes",
        Json::array(elementsOf(program->matrix_shapes()), matrixShape)},
       {"inputs", Json::array(*program->inputs(), tensor)},
       {"outputs", Json::array(*program->outputs(), output)},
       {"states", Json::array(elementsOf(program->states()), state)},
       {"kernels", program->kernels()->size()},
       {"dispatches", dispatches.size()},
       {"barriers",
        std::ranges::count_if(dispatches, &format::Dispatch::barrier)},
       {"faults", strings(program->faults())},
       {"arena_bytes", program->arena_bytes()},
       {"peak_live_bytes", program->peak_live_bytes()},
       {"weight_bytes", header.weightBytes},
       {"weights_at", sizeof(header) + header.programBytes},
       {"kernel_list", Json::array(*program->kernels(), kernel)},
       {"dispatch_list", Json::array(dispatches, dispatch)},
       {"other_variants",
        Json::array(elementsOf(program->other_variants()), other)}});
}

} // namespace weft::runtime
