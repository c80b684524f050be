#include "Format/Sizes.h"

#include "Format/Expressions.h"

#include <bit>
#include <utility>

namespace weft::runtime {

/// Kernels address bytes with signed 32-bit numbers.
constexpr int64_t kMaxTensorBytes = INT32_MAX;

/// `getBound` gives the start and then the end for each axis.
template <typename GetBound>
static void setValidRegion(SizedTensor &tensor, GetBound getBound) {
  auto &region = tensor.validRegion.emplace();
  region.reserve(tensor.shape.size());
  for (uint32_t axis = 0; axis < tensor.shape.size(); ++axis) {
    int64_t start = std::max<int64_t>(getBound(2 * axis), 0);
    int64_t end = std::min(getBound(2 * axis + 1), tensor.shape[axis]);
    if (start >= end && tensor.shape[axis])
      return tensor.validRegion.reset();
    region.push_back({start, end});
  }
}

static void setStatedRegion(SizedTensor &tensor) {
  const auto *region = tensor.source->valid_region();
  if (!region || region->size())
    setValidRegion(tensor, [&](uint32_t at) {
      return region ? region->Get(at) : at % 2 * tensor.shape[at / 2];
    });
}

static std::vector<SizedTensor> readTensors(
    const flatbuffers::Vector<flatbuffers::Offset<format::Tensor>> *list) {
  std::vector<SizedTensor> tensors;
  tensors.reserve(sizeOf(list));
  for (const format::Tensor *source : elementsOf(list)) {
    tensors.push_back(
        {source, elementsOf(source->shape()), getByteSize(*source), {}});
    setStatedRegion(tensors.back());
  }
  return tensors;
}

Sizes::Sizes(const ProgramFile &file)
    : file(file), inputs(readTensors(file->inputs())),
      outputs(readTensors(file->outputs())),
      states(readTensors(file->states())), arenaBytes(file->arena_bytes()) {
  for (const format::Dim *dim : elementsOf(file->dims()))
    dims.push_back(dim->typical());
  dispatches.reserve(file->dispatches()->size());
  for (const format::Dispatch *dispatch : *file->dispatches()) {
    SizedDispatch &sized = dispatches.emplace_back();
    sized.kernel = dispatch->kernel();
    const format::Groups &groups = *dispatch->groups();
    sized.groups = {groups.x(), groups.y(), groups.z()};
    sized.bindings.reserve(dispatch->bindings()->size());
    for (const format::Binding *binding : *dispatch->bindings())
      sized.bindings.push_back(*binding);
  }
}

static const int64_t *findShape(const SizedTensor &input, size_t index,
                                InputShapes shapes) {
  const int64_t *shape = shapes ? shapes[index] : nullptr;
  if (!shape && input.source->axes())
    fail("the shape of input '", input.getName(),
         "' varies, and none was given");
  return shape;
}

static int64_t findDim(const format::Dim &dim, const SizedTensor &input,
                       int64_t extent) {
  auto refuse = [&](const auto &...rule) {
    bool isPlain = dim.step() == dim.multiple() && !dim.base();
    std::string text = input.source->axes()->Get(dim.axis())->text()->str();
    fail("input '", input.getName(), "' has ", extent, " along axis ",
         dim.axis(), isPlain ? "" : ", which is " + text, ", but dimension '",
         dim.name()->str(), "' must be ", rule...);
  };
  auto refuseRange = [&] { refuse("from ", dim.min(), " to ", dim.max()); };
  int64_t scaled = 0;
  if (__builtin_sub_overflow(extent, dim.base(), &scaled) ||
      __builtin_mul_overflow(scaled, dim.multiple(), &scaled) ||
      scaled == INT64_MIN)
    refuseRange();
  int64_t value = scaled / dim.step();
  if (value < dim.min() || value > dim.max())
    refuseRange();
  if (scaled % dim.step() || value % dim.multiple())
    refuse(dim.multiple() == 1 ? "a whole number"
                               : concat("a multiple of ", dim.multiple()));
  return value;
}

Sizes::Sizes(const ProgramFile &file, InputShapes shapes) : Sizes(file) {
  for (uint32_t i = 0; i < dims.size(); ++i) {
    const format::Dim &dim = *file->dims()->Get(i);
    const SizedTensor &input = inputs[dim.input()];
    dims[i] =
        findDim(dim, input, findShape(input, dim.input(), shapes)[dim.axis()]);
  }
  std::optional<std::vector<int64_t>> values = evaluateExpressions(file, dims);
  if (!values)
    refuse("the program's tensors are too large to count in 64 bits");
  checkInputs(shapes, *values);
  checkRequirements(*values, /*afterRun=*/false);
  if (!file->expressions())
    return;

  for (auto *tensors : {&inputs, &outputs})
    for (SizedTensor &tensor : *tensors)
      resize(tensor, *values);
  for (uint32_t i = 0; i < dispatches.size(); ++i)
    resize(dispatches[i], *file->dispatches()->Get(i), *values);
  arenaBytes = std::max<int64_t>((*values)[file->arena_expression()], 0);
  for (uint32_t i = 0; i < dispatches.size(); ++i)
    for (const format::Binding &binding : dispatches[i].bindings)
      checkRange(binding, i);
}

void Sizes::checkInputs(InputShapes shapes, Values values) const {
  for (size_t index = 0; index < inputs.size(); ++index) {
    const SizedTensor &input = inputs[index];
    const int64_t *shape = findShape(input, index, shapes);
    for (uint32_t axis = 0; shape && axis < input.shape.size(); ++axis) {
      const auto *axes = input.source->axes();
      int64_t expected =
          axes ? values[axes->Get(axis)->expression()] : input.shape[axis];
      if (shape[axis] == expected)
        continue;
      std::string found = concat("input '", input.getName(), "' has ",
                                 shape[axis], " along axis ", axis);
      if (!file.varies(*input.source, axis))
        fail(found, ", but expects ", expected);
      refuse(found, ", but expects ", axes->Get(axis)->text()->str(),
             ", which is ", expected);
    }
  }
}

void Sizes::checkRequirements(Values values, bool afterRun,
                              std::string_view counts) const {
  for (const format::Requirement *each : elementsOf(file->requirements())) {
    int64_t lhs = values[each->lhs()], rhs = values[each->rhs()];
    if (each->after_run() == afterRun &&
        (each->is_equality() ? lhs != rhs : lhs < rhs))
      refuse(each->message()->str(), counts);
  }
}

void Sizes::applyCounts(const int32_t *counts,
                        int64_t *const *outputShapes) const {
  std::vector<int64_t> all = dims;
  std::string found;
  for (const format::Count *count : elementsOf(file->counts())) {
    all.push_back(std::clamp<int64_t>(*counts++, 0, count->max()));
    found += concat(found.empty() ? ", but the run found " : ", ",
                    count->name()->str(), " = ", all.back());
  }
  std::optional<std::vector<int64_t>> values = evaluateExpressions(file, all);
  if (!values)
    refuse("the program's tensors are too large to count in 64 bits");
  checkRequirements(*values, /*afterRun=*/true, found);
  for (const SizedTensor &output : outputs) {
    int64_t *shape = *outputShapes++;
    const auto *axes = output.source->axes();
    for (uint32_t axis = 0; shape && axis < output.shape.size(); ++axis) {
      shape[axis] = output.shape[axis];
      if (auto id = axes ? axes->Get(axis)->counted() : flatbuffers::nullopt)
        shape[axis] = std::clamp<int64_t>((*values)[*id], 0, shape[axis]);
    }
  }
}

void Sizes::resize(SizedTensor &tensor, Values values) const {
  const format::Tensor &source = *tensor.source;
  if (source.axes()) {
    auto bytes = int64_t(getTraits(source.type()).bytes);
    bool overflows = false;
    for (uint32_t axis = 0; axis < tensor.shape.size(); ++axis) {
      int64_t extent = values[source.axes()->Get(axis)->expression()];
      if (extent < (file.varies(source, axis) ? 1 : 0))
        refuse("'", tensor.getName(), "' would have ", extent, " along axis ",
               axis);
      tensor.shape[axis] = extent;
      overflows |= __builtin_mul_overflow(bytes, extent, &bytes);
    }
    if (overflows || bytes > kMaxTensorBytes)
      refuse("'", tensor.getName(), "' would have the shape ",
             Json::array(tensor.shape).str(),
             ", but a tensor must be under 2 GiB");
    tensor.bytes = bytes;
  }
  if (const auto *region = source.region_expressions())
    setValidRegion(tensor,
                   [&](uint32_t at) { return values[region->Get(at)]; });
  else
    setStatedRegion(tensor);
}

/// The multiplier and the shift that divide any number below 2^31.
static std::array<uint32_t, 2> findMagicNumbers(int64_t divisor) {
  // Every greater divisor gives the same quotients.
  uint64_t d = std::clamp<int64_t>(divisor, 1, int64_t{1} << 31);
  uint32_t shift = std::bit_width(d - 1);
  return {uint32_t((uint64_t{1} << (31 + shift)) / d + 1), shift};
}

void Sizes::resize(SizedDispatch &sized, const format::Dispatch &dispatch,
                   Values values) const {
  for (uint32_t i = 0; i < sized.bindings.size(); ++i) {
    format::Binding &binding = sized.bindings[i];
    if (isFixed(binding.space()))
      continue;
    const format::Range &range = *dispatch.ranges()->Get(i);
    int64_t bytes = values[range.size()];
    if (bytes < 1)
      refuse(file.describeKernel(dispatch), " would get an empty tensor");
    if (bytes > kMaxTensorBytes)
      refuse(file.describeKernel(dispatch), " needs ", bytes,
             " bytes in one buffer, but a tensor must be under 2 GiB");
    binding = {binding.space(), binding.index(),
               uint64_t(values[range.offset()]), uint64_t(bytes)};
  }

  auto count = [&](uint32_t id) {
    if (!std::in_range<uint32_t>(values[id]))
      refuse(file.describeKernel(dispatch), " cannot have ", values[id],
             " workgroups along an axis");
    return uint32_t(values[id]);
  };
  format::Groups groups = *dispatch.group_expressions();
  for (const format::Alternative *other : elementsOf(dispatch.alternatives()))
    if (values[other->condition()]) {
      sized.kernel = other->kernel();
      groups = other->groups();
      break;
    }
  sized.groups = {count(groups.x()), count(groups.y()), count(groups.z())};

  sized.parameters.reserve(
      file->kernels()->Get(dispatch.kernel())->parameter_words());
  for (uint32_t i = 0; i < sizeOf(dispatch.parameters()); ++i)
    sized.parameters.push_back(uint32_t(values[dispatch.parameters()->Get(i)]));
  for (uint32_t i = 0; i < sizeOf(dispatch.divisors()); ++i)
    for (uint32_t word : findMagicNumbers(values[dispatch.divisors()->Get(i)]))
      sized.parameters.push_back(word);
}

void Sizes::checkRange(const format::Binding &binding, size_t dispatch) const {
  uint64_t space = 0;
  switch (binding.space()) {
  case format::Space::Input:
    space = padToVectors(inputs[binding.index()].bytes);
    break;
  case format::Space::Output:
    space = padToVectors(outputs[binding.index()].bytes);
    break;
  case format::Space::State:
  case format::Space::NextState:
    space = padToVectors(states[binding.index()].bytes);
    break;
  case format::Space::Arena:
    space = arenaBytes;
    break;
  case format::Space::Weights:
    space = file.getWeightBytes();
    break;
  case format::Space::Status:
    space = file.mayFault() ? format::kVectorBytes : 0;
    break;
  case format::Space::Launches:
    space = file->launch_bytes() / format::kVectorBytes * format::kVectorBytes;
    break;
  case format::Space::Counters:
    space = file->counter_bytes();
    break;
  }
  if (!binding.size() || binding.offset() > space ||
      binding.size() > space - binding.offset() ||
      binding.offset() % format::kBindingAlignment)
    malformed("dispatch ", dispatch, " binds ", binding.size(),
              " bytes at offset ", binding.offset(), " of ", space, " in ",
              format::EnumNameSpace(binding.space()));
}

bool Sizes::hasInputShapes(InputShapes shapes) const {
  for (size_t index = 0; index < inputs.size(); ++index) {
    const std::vector<int64_t> &own = inputs[index].shape;
    const int64_t *given = findShape(inputs[index], index, shapes);
    if (given && !std::equal(own.begin(), own.end(), given))
      return false;
  }
  return true;
}

std::string Sizes::describeDims() const {
  std::string text;
  for (uint32_t i = 0; i < dims.size(); ++i)
    text += concat(i ? ", " : " (with ", file->dims()->Get(i)->name()->str(),
                   " = ", dims[i]);
  return dims.empty() ? text : text + ")";
}

} // namespace weft::runtime
