#include "Format/ProgramFile.h"

#include "Format/Checksum.h"
#include "Format/Counters.h"
#include "Format/Expressions.h"
#include "Format/LaneLayouts.h"
#include "Format/Loops.h"
#include "Format/Sizes.h"

#include <cstring>

namespace weft::runtime {

static format::Header readHeader(std::span<const std::byte> file) {
  format::Header header;
  if (file.empty())
    fail("not a .weft program: it is empty");
  std::memcpy(&header, file.data(), std::min(file.size(), sizeof(header)));
  if (header.magic != format::kMagic)
    fail("not a .weft program: it does not start with \"WEFT\"");
  if (file.size() < sizeof(header))
    fail("the program is truncated: its header is incomplete");
  if (header.version == 0 || header.version > format::kVersion)
    fail("the program has format version ", header.version,
         ", but this runtime reads versions 1 to ", format::kVersion);

  if (header.programBytes >= FLATBUFFERS_MAX_BUFFER_SIZE ||
      header.weightBytes > INT64_MAX)
    fail("the program is damaged: its header gives impossible sizes");
  uint64_t expected = sizeof(header) + header.programBytes + header.weightBytes;
  if (file.size() != expected)
    fail("the program is ", file.size() < expected ? "truncated" : "damaged",
         ": expected ", expected, " bytes, got ", file.size());
  if (computeChecksum(file.subspan(sizeof(header))) != header.checksum)
    fail("the program is damaged: its checksum does not match");
  return header;
}

ProgramFile::ProgramFile(std::span<const std::byte> file)
    : header(readHeader(file)) {
  auto copy = std::make_shared<std::vector<uint64_t>>(
      header.programBytes / sizeof(uint64_t) + 1);
  storage = copy;
  std::memcpy(copy->data(), file.data() + sizeof(header), header.programBytes);
  flatbuffers::Verifier verifier(
      reinterpret_cast<const uint8_t *>(copy->data()), header.programBytes);
  if (!format::VerifyProgramBuffer(verifier))
    malformed("its description is not a valid FlatBuffer");
  variant = format::GetProgram(copy->data());
  for (size_t i = 0; i < getVariantCount(); ++i) {
    ProgramFile each = select(i);
    each.checkContents();
    if (each->inputs()->size() != variant->inputs()->size() ||
        (i > 0 && each->other_variants()))
      malformed("variant ", i, " does not match the first");
  }
}

std::string ProgramFile::describeFault(uint32_t status) const {
  if (status >= sizeOf(variant->faults()))
    malformed("it reports an unknown fault");
  return variant->faults()->Get(status)->str();
}

std::string
ProgramFile::describeKernel(const format::Dispatch &dispatch) const {
  std::string name = variant->kernels()->Get(dispatch.kernel())->name()->str();
  if (!sizeOf(dispatch.nodes()))
    return concat("kernel '", name, "'");
  return concat("kernel '", name, "' of node '",
                dispatch.nodes()->Get(0)->str(), "'");
}

bool ProgramFile::varies(const format::Tensor &tensor, uint32_t axis) const {
  if (!tensor.axes())
    return false;
  const format::Axis &own = *tensor.axes()->Get(axis);
  return own.counted() ||
         variant->expressions()->Get(own.expression())->operation() !=
             format::Operation::Constant;
}

uint64_t ProgramFile::locate(const void *data) const {
  return sizeof(header) + (static_cast<const char *>(data) -
                           reinterpret_cast<const char *>(storage->data()));
}

std::set<uint32_t> ProgramFile::findKernelsInUse() const {
  std::set<uint32_t> numbers;
  for (const format::Dispatch *dispatch : *variant->dispatches()) {
    numbers.insert(dispatch->kernel());
    for (const format::Alternative *other :
         elementsOf(dispatch->alternatives()))
      numbers.insert(other->kernel());
  }
  return numbers;
}

size_t ProgramFile::getVariantCount() const {
  const auto *others = format::GetProgram(storage->data())->other_variants();
  return 1 + (others ? others->size() : 0);
}

ProgramFile ProgramFile::select(size_t index) const {
  if (index >= getVariantCount())
    fail("the program has no variant ", index, ": it has ", getVariantCount());
  const format::Program *root = format::GetProgram(storage->data());
  ProgramFile selected = *this;
  selected.variant = index ? root->other_variants()->Get(index - 1) : root;
  return selected;
}

uint64_t getByteSize(const format::Tensor &tensor) {
  checkAlignment(tensor.shape());
  checkAlignment(tensor.valid_region());
  if (!isKnown(tensor.type()))
    malformed("'", tensor.name()->str(), "' has an unknown element type");
  uint64_t bytes = getTraits(tensor.type()).bytes;
  for (int64_t extent : *tensor.shape()) {
    if (extent < 0 || (extent && bytes > uint64_t(INT64_MAX / extent)))
      malformed("'", tensor.name()->str(), "' has an impossible shape");
    bytes *= extent;
  }
  return bytes;
}

static void checkKernel(const format::Kernel &kernel) {
  constexpr uint32_t kSpirvMagic = 0x07230203, kSpirvHeaderWords = 5;
  if (kernel.spirv()->size() <= kSpirvHeaderWords ||
      kernel.spirv()->Get(0) != kSpirvMagic)
    malformed("kernel '", kernel.name()->str(), "' is not SPIR-V");
  uint32_t subgroup = kernel.subgroup_size();
  if (subgroup &&
      (!std::has_single_bit(subgroup) || kernel.threads() % subgroup))
    malformed("kernel '", kernel.name()->str(), "' cannot divide ",
              kernel.threads(), " threads into subgroups of ", subgroup);
}

void ProgramFile::checkBinding(const format::Binding &binding,
                               size_t dispatch) const {
  auto checkIndex = [&](const auto *tensors, const char *kind) {
    if (binding.index() >= sizeOf(tensors))
      malformed("dispatch ", dispatch, " binds ", kind, ' ', binding.index(),
                " of ", sizeOf(tensors));
  };
  switch (binding.space()) {
  case format::Space::Input:
    return checkIndex(variant->inputs(), "input");
  case format::Space::Output:
    return checkIndex(variant->outputs(), "output");
  case format::Space::State:
    return checkIndex(variant->states(), "state");
  case format::Space::NextState:
    checkIndex(variant->states(), "state");
    if (grows(binding.index()))
      malformed("dispatch ", dispatch, " replaces a state that grows");
    return;
  case format::Space::Arena:
  case format::Space::Weights:
  case format::Space::Status:
  case format::Space::Launches:
  case format::Space::Counters:
    return;
  }
  malformed("dispatch ", dispatch, " binds an unknown kind of memory");
}

static void checkGrowth(const ProgramFile &file, const format::Tensor &state) {
  const format::Growth &growth = *state.growth();
  const format::Tensor *length = growth.length() < file->states()->size()
                                     ? file->states()->Get(growth.length())
                                     : nullptr;
  if (!length || length->type() != format::ElementType::I32 ||
      length->shape()->size() || growth.axis() >= state.shape()->size())
    malformed("the state '", state.name()->str(),
              "' grows, but has no such length or axis");
}

void ProgramFile::checkContents() const {
  const ProgramFile &program = *this;
  for (const auto *tensors :
       {program->inputs(), program->outputs(), program->states()})
    for (const format::Tensor *tensor : elementsOf(tensors)) {
      getByteSize(*tensor);
      if (uint32_t bounds = sizeOf(tensor->valid_region());
          bounds && bounds != 2 * tensor->shape()->size())
        malformed("the valid region of '", tensor->name()->str(),
                  "' has the wrong rank");
    }
  for (const format::Tensor *state : elementsOf(program->states()))
    if (uint64_t bytes = getByteSize(*state);
        state->initial() && state->initial()->size() != bytes)
      malformed("the first value of '", state->name()->str(),
                "' has the wrong size");
  for (const format::Tensor *state : elementsOf(program->states()))
    if (state->growth())
      checkGrowth(program, *state);
  for (const format::MatrixShape *shape : elementsOf(program->matrix_shapes()))
    if (!isKnown(shape->operand()) || !isKnown(shape->accumulator()))
      malformed("a matrix shape has an unknown element type");
  checkLaneLayouts(program);
  for (const format::Kernel *kernel : *program->kernels())
    checkKernel(*kernel);

  for (uint32_t i = 0; i < program->dispatches()->size(); ++i) {
    const format::Dispatch &dispatch = *program->dispatches()->Get(i);
    if (dispatch.kernel() >= program->kernels()->size())
      malformed("dispatch ", i, " runs kernel ", dispatch.kernel(), " of ",
                program->kernels()->size());
    uint32_t expected =
        program->kernels()->Get(dispatch.kernel())->binding_count();
    if (dispatch.bindings()->size() != expected)
      malformed("dispatch ", i, " binds ", dispatch.bindings()->size(),
                " buffers to a kernel that takes ", expected);
    checkAlignment(dispatch.bindings());
    for (const format::Binding *binding : *dispatch.bindings())
      checkBinding(*binding, i);
  }
  checkExpressions(program);
  checkLoops(program);
  checkCounters(program);

  // Ranges that expressions give are checked for each size.
  Sizes stated = Sizes::getStated(program);
  for (size_t i = 0; i < stated.dispatches.size(); ++i)
    for (const format::Binding &binding : stated.dispatches[i].bindings)
      if (!program->expressions() || isFixed(binding.space()))
        stated.checkRange(binding, i);
}

} // namespace weft::runtime
