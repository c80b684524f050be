// Variables, pointers and accesses. A pointer exists only while decoding: each
// access computes its own address, and so can check every index in it.

#include "Decode/Decoder.h"
#include "Execute/Arithmetic.h"

namespace weft::simulator {

static bool isAboutSubgroups(BuiltIn builtIn) {
  switch (builtIn) {
  case BuiltIn::NumWorkgroups:
  case BuiltIn::WorkgroupId:
  case BuiltIn::LocalInvocationId:
  case BuiltIn::GlobalInvocationId:
  case BuiltIn::LocalInvocationIndex:
    return false;
  case BuiltIn::SubgroupSize:
  case BuiltIn::NumSubgroups:
  case BuiltIn::SubgroupId:
  case BuiltIn::SubgroupLocalInvocationId:
    return true;
  }
  unsupported("built-in ", static_cast<uint32_t>(builtIn));
}

/// The uniform buffer follows the storage buffers.
static bool hasBinding(const format::Kernel &kernel, StorageClass storage,
                       uint32_t binding) {
  if (storage == StorageClass::Uniform)
    return kernel.parameter_words() && binding == kernel.binding_count();
  return binding < kernel.binding_count();
}

void Decoder::decodeVariable(const Instruction &instruction) {
  Id id = instruction[1];
  Pointer pointer{getResultType(instruction).element, {}, {}, {}, {}};
  if (!pointer.pointee)
    malformed("variable %", id, " is not a pointer");
  auto name = module.names.find(id);
  Array array;
  array.name =
      name == module.names.end() ? runtime::concat('%', id) : name->second;

  switch (StorageClass{instruction[2]}) {
  case StorageClass::Input: {
    BuiltIn builtIn{module.findDecoration(id, Decoration::BuiltIn).value_or(0)};
    if (isAboutSubgroups(builtIn))
      module.getSubgroupSize();
    pointer.variable = makeRegisters(pointer.pointee->scalars, true);
    for (uint32_t axis = 0; axis < pointer.variable.size(); ++axis)
      kernel.inputs.push_back({pointer.variable[axis], builtIn, axis % 3});
    break;
  }
  case StorageClass::Private:
  case StorageClass::Function:
    pointer.variable = makeRegisters(pointer.pointee->scalars, true);
    store(pointer,
          instruction.getOptional(3) ? get(instruction[3]).scalars
                                     : getUndefined(*pointer.pointee),
          0);
    break;
  case StorageClass::Uniform:
  case StorageClass::StorageBuffer:
    array.binding = module.findDecoration(id, Decoration::Binding);
    if (!array.binding ||
        !hasBinding(source, StorageClass{instruction[2]}, *array.binding))
      malformed("the buffer '", array.name, "' has no binding in the program");
    [[fallthrough]];
  case StorageClass::Workgroup:
    if (instruction.getOptional(3))
      unsupported("shared memory with an initializer");
    if (kernel.arrays.size() == UINT16_MAX)
      unsupported("more than ", UINT16_MAX, " arrays");
    array.sharedBytes = array.isShared() ? pointer.pointee->bytes : 0;
    pointer.array = kernel.arrays.size();
    kernel.arrays.push_back(std::move(array));
    break;
  default:
    unsupported("storage class ", instruction[2]);
  }
  pointers[id] = std::move(pointer);
}

void Decoder::decodeAccessChain(const Instruction &instruction) {
  Pointer pointer = getPointer(instruction[2]);
  for (Id index : instruction.from(3)) {
    const Type &type = *pointer.pointee;
    if (type.element) {
      pointer.pointee = type.element;
      uint64_t stride = pointer.array ? type.stride : type.element->scalars;
      if (auto known = module.constants.find(index);
          known != module.constants.end() && known->second < type.count) {
        pointer.address.offset += known->second * stride;
      } else {
        pointer.address.terms.push_back({stride, type.count});
        pointer.indices.push_back(getScalar(index));
      }
      continue;
    }
    uint32_t member = module.getConstant(index);
    if (member >= type.members.size())
      malformed('%', instruction[1], " points to a member that does not exist");
    pointer.pointee = type.members[member];
    pointer.address.offset += pointer.array ? type.offsets[member] : 0;
    for (uint32_t earlier = 0; earlier < member && !pointer.array; ++earlier)
      pointer.address.offset += type.members[earlier]->scalars;
  }
  pointers[instruction[1]] = std::move(pointer);
}

Place Decoder::access(const Pointer &pointer, AccessKind kind,
                      uint32_t memoryOperands) {
  const Type &type = *pointer.pointee;
  if (!pointer.array)
    malformed("an atomic or a fragment points to a thread's own variable");
  if (!(type.kind == Op::TypeVector ? type.element->bits : type.bits))
    unsupported("an access to a whole array or structure");
  Array &array = kernel.arrays[*pointer.array];
  (kind == AccessKind::Read ? array.isLoaded : array.isWritten) = true;
  array.hasPrivateAccess |=
      module.hasVulkanMemoryModel && !(memoryOperands & kNonPrivatePointer);
  return {*pointer.array, pointer.address,
          static_cast<uint32_t>(type.getScalar().bytes)};
}

/// The registers that a pointer into a variable names, if it has no indices.
static Registers slice(const Registers &variable, uint64_t first,
                       uint64_t count) {
  if (first + count > variable.size())
    malformed("a pointer leaves its variable");
  return {variable.begin() + first, variable.begin() + first + count};
}

Registers Decoder::load(const Pointer &pointer, uint32_t memoryOperands) {
  uint64_t count = pointer.pointee->scalars;
  if (pointer.array)
    return emit(loadFrom(access(pointer, AccessKind::Read, memoryOperands)),
                pointer.indices, count);
  if (pointer.indices.empty())
    return emit(copy, slice(pointer.variable, pointer.address.offset, count),
                count);
  return emit(extractAt(pointer.address),
              join(pointer.indices, pointer.variable), count);
}

void Decoder::store(const Pointer &pointer, const Registers &scalars,
                    uint32_t memoryOperands) {
  if (scalars.size() != pointer.pointee->scalars)
    malformed("a stored value does not fit its pointer");
  if (pointer.array)
    emit(storeTo(access(pointer, AccessKind::Write, memoryOperands)),
         join(pointer.indices, scalars), 0);
  else if (pointer.indices.empty())
    emitInto(assign, scalars,
             slice(pointer.variable, pointer.address.offset, scalars.size()));
  else
    emitInto(insertAt(pointer.address), join(pointer.indices, scalars),
             pointer.variable);
}

void Decoder::decodeAtomic(const Instruction &instruction,
                           std::optional<Op> update) {
  const Pointer &pointer = getPointer(instruction[2]);
  Place place = access(pointer, AccessKind::Atomic, kNonPrivatePointer);
  if (pointer.pointee->bits != 32)
    unsupported("an atomic that is not on a word");
  Scope scope{module.getConstant(instruction[3])};
  if (scope == Scope::Subgroup || scope == Scope::Invocation ||
      (scope == Scope::Workgroup && !kernel.arrays[place.array].isShared()))
    unsupported("an atomic of narrower scope than its memory");
  Semantics semantics = decodeSemantics(instruction[3], instruction[4]);
  define(instruction,
         update
             ? emit(updateAtomically(place, *findOperation(*update), semantics),
                    join(pointer.indices, {getScalar(instruction[5])}), 1)
             : emit(loadAtomically(place, semantics), pointer.indices, 1));
}

static std::optional<Op> findAtomicUpdate(Op op) {
  static const std::map<Op, Op> kUpdates = {
      {Op::AtomicIAdd, Op::IAdd},    {Op::AtomicSMin, Op::SMin},
      {Op::AtomicUMin, Op::UMin},    {Op::AtomicSMax, Op::SMax},
      {Op::AtomicUMax, Op::UMax},    {Op::AtomicAnd, Op::BitwiseAnd},
      {Op::AtomicOr, Op::BitwiseOr}, {Op::AtomicXor, Op::BitwiseXor}};
  auto found = kUpdates.find(op);
  return found == kUpdates.end() ? std::nullopt : std::optional(found->second);
}

bool Decoder::decodeMemory(const Instruction &instruction) {
  // To an element of a copy of a vector.
  auto pointInto = [&](const Operand &vector, Id index) {
    if (vector.type->kind != Op::TypeVector)
      malformed('%', instruction[2], " is not a vector");
    Registers variable = makeRegisters(vector.scalars.size(), true);
    emitInto(assign, vector.scalars, variable);
    return Pointer{vector.type->element,
                   std::nullopt,
                   variable,
                   {0, {{1, vector.type->count}}},
                   {getScalar(index)}};
  };
  switch (instruction.op) {
  case Op::Variable:
    decodeVariable(instruction);
    return true;
  case Op::AccessChain:
  case Op::InBoundsAccessChain:
    decodeAccessChain(instruction);
    return true;
  case Op::Load:
    define(instruction,
           load(getPointer(instruction[2]), instruction.getOptional(3)));
    return true;
  case Op::Store:
    store(getPointer(instruction[0]), get(instruction[1]).scalars,
          instruction.getOptional(2));
    return true;
  case Op::AtomicLoad:
    decodeAtomic(instruction, std::nullopt);
    return true;
  case Op::VectorExtractDynamic:
    define(instruction,
           load(pointInto(get(instruction[2]), instruction[3]), 0));
    return true;
  case Op::VectorInsertDynamic: {
    Pointer element = pointInto(get(instruction[2]), instruction[4]);
    store(element, get(instruction[3]).scalars, 0);
    define(instruction, element.variable);
    return true;
  }
  default:
    std::optional<Op> update = findAtomicUpdate(instruction.op);
    if (update)
      decodeAtomic(instruction, update);
    return update.has_value();
  }
}

} // namespace weft::simulator
