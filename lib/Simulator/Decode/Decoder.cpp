// Control flow, constants and composites.

#include "Decode/Decoder.h"

#include <algorithm>

namespace weft::simulator {

constexpr uint64_t kMaxThreads = 1 << 13, kMaxScalars = 1 << 16;

Kernel decode(const format::Kernel &kernel, const runtime::ProgramFile &file) {
  try {
    return Decoder(kernel, file).run();
  } catch (const runtime::Error &error) {
    runtime::fail("cannot simulate kernel '", kernel.name()->str(),
                  "': ", error.what());
  }
}

Decoder::Decoder(const format::Kernel &source, const runtime::ProgramFile &file)
    : source(source), file(file),
      module({source.spirv()->data(), source.spirv()->size()},
             source.subgroup_size()) {}

Kernel Decoder::run() && {
  uint64_t threads = 1;
  for (uint32_t extent : module.localSize)
    if (threads *= extent; !threads || threads > kMaxThreads)
      unsupported("a workgroup of ", threads, " threads");
  kernel.size = module.localSize;
  kernel.subgroupSize = source.subgroup_size();
  if (threads != source.threads())
    malformed("it has ", threads, " threads, but the program says ",
              source.threads());

  for (uint32_t number = 0; number < module.blocks.size(); ++number)
    blockNumbers[module.blocks[number].label] = number;
  kernel.blocks.emplace_back();
  for (const Instruction &instruction : module.globals)
    decodeInstruction(instruction);
  for (const BasicBlock &block : module.blocks) {
    if (&block != &module.blocks.front())
      kernel.blocks.emplace_back();
    for (const Instruction &instruction :
         std::span(block.instructions).first(block.instructions.size() - 1))
      decodeInstruction(instruction);
    decodeTerminator(block);
  }
  allocateRegisters(kernel, std::move(isPersistent));
  return std::move(kernel);
}

void Decoder::decodeInstruction(const Instruction &instruction) {
  if (instruction.op == Op::LoopMerge || instruction.op == Op::SelectionMerge)
    return;
  if (instruction.op == Op::Phi) {
    const Registers &chosen = getIncoming(instruction);
    return define(instruction, emit(copy, chosen, chosen.size()));
  }
  if (!decodeConstant(instruction) && !decodeComposite(instruction) &&
      !decodeMemory(instruction) && !decodeCollective(instruction) &&
      !decodeArithmetic(instruction))
    unsupported(instruction.getName());
}

/// The variable that a phi's predecessors leave its value in. The phi copies
/// it, since another phi of the block may need the old value.
const Registers &Decoder::getIncoming(const Instruction &phi) {
  auto [found, isNew] = incoming.try_emplace(phi[1]);
  if (isNew)
    found->second = makeRegisters(getResultType(phi).scalars, true);
  return found->second;
}

void Decoder::decodeTerminator(const BasicBlock &block) {
  const Instruction &terminator = block.instructions.back();
  std::vector<uint32_t> targets;
  for (Id label : getSuccessors(terminator)) {
    targets.push_back(blockNumbers.at(label));
    for (const Instruction &phi : module.blocks[targets.back()].instructions) {
      if (phi.op != Op::Phi)
        break;
      size_t pair = 2;
      while (phi[pair + 1] != block.label)
        pair += 2;
      const Registers &scalars = get(phi[pair]).scalars;
      if (scalars.size() != getIncoming(phi).size())
        malformed("the values of %", phi[1], " differ in type");
      emitInto(assign, scalars, getIncoming(phi));
    }
  }
  Block &decoded = kernel.blocks.back();
  if (!targets.empty())
    decoded.otherwise = targets.front();
  if (targets.size() > 1)
    decoded.selector = getScalar(terminator[0]);
  for (size_t i = 1; i < targets.size(); ++i)
    decoded.cases.push_back(
        {terminator.op == Op::Switch ? terminator[2 * i] : 1, targets[i]});
}

bool Decoder::decodeConstant(const Instruction &instruction) {
  switch (instruction.op) {
  case Op::ConstantTrue:
  case Op::ConstantFalse:
    define(instruction, {getConstant(instruction.op == Op::ConstantTrue)});
    return true;
  case Op::Constant:
    define(instruction,
           {getConstant(instruction[2] &
                        getLowMask(getResultType(instruction).bits))});
    return true;
  case Op::ConstantNull:
  case Op::Undef: {
    Registers scalars = getUndefined(getResultType(instruction));
    if (instruction.op == Op::ConstantNull)
      std::ranges::fill(scalars, getConstant(0));
    define(instruction, scalars);
    return true;
  }
  default:
    return false;
  }
}

/// The first of the scalars of the part that `indices` name, and their number.
static std::pair<uint64_t, uint64_t>
findPart(const Type *type, std::span<const uint32_t> indices) {
  uint64_t first = 0;
  for (uint32_t index : indices) {
    if (index >= std::max<size_t>(type->count, type->members.size()))
      malformed("a composite has no part ", index);
    for (size_t member = 0; member < index && !type->element; ++member)
      first += type->members[member]->scalars;
    first += type->element ? index * type->element->scalars : 0;
    type = type->element ? type->element : type->members[index];
  }
  return {first, type->scalars};
}

bool Decoder::decodeComposite(const Instruction &instruction) {
  Registers scalars;
  switch (instruction.op) {
  case Op::CopyObject:
    scalars = get(instruction[2]).scalars;
    break;
  case Op::ConstantComposite:
  case Op::CompositeConstruct:
    for (Id part : instruction.from(2))
      scalars = join(std::move(scalars), get(part).scalars);
    if (const Type &type = getResultType(instruction); type.rows)
      scalars.assign(type.count, getScalar(instruction[2]));
    break;
  case Op::CompositeExtract: {
    const Operand &whole = get(instruction[2]);
    auto [first, count] = findPart(whole.type, instruction.from(3));
    scalars.assign(whole.scalars.begin() + first,
                   whole.scalars.begin() + first + count);
    break;
  }
  case Op::CompositeInsert: {
    const Operand &part = get(instruction[2]), &whole = get(instruction[3]);
    auto [first, count] = findPart(whole.type, instruction.from(4));
    if (count != part.scalars.size())
      malformed("the part inserted into %", instruction[1], " does not fit");
    scalars = whole.scalars;
    std::ranges::copy(part.scalars, scalars.begin() + first);
    break;
  }
  case Op::VectorShuffle: {
    Registers both =
        join(get(instruction[2]).scalars, get(instruction[3]).scalars);
    for (uint32_t index : instruction.from(4))
      scalars.push_back(
          index < both.size()
              ? both[index]
              : getUndefined(getResultType(instruction).getScalar()).at(0));
    break;
  }
  default:
    return false;
  }
  define(instruction, std::move(scalars));
  return true;
}

Register Decoder::getScalar(Id id) const {
  const Registers &scalars = get(id).scalars;
  if (scalars.size() != 1)
    malformed('%', id, " is not a scalar");
  return scalars.front();
}

void Decoder::define(const Instruction &instruction, Registers scalars) {
  const Type &type = getResultType(instruction);
  if (type.kind == Op::TypePointer)
    unsupported("a variable pointer");
  if (scalars.size() != type.scalars)
    malformed("the operands of %", instruction[1], " do not fit its type");
  values[instruction[1]] = {&type, std::move(scalars)};
}

static size_t checkScalarCount(uint64_t count) {
  if (count > kMaxScalars)
    unsupported("a value of ", count, " scalars");
  return count;
}

Registers Decoder::makeRegisters(uint64_t count, bool arePersistent) {
  Registers made(checkScalarCount(count));
  for (Register &each : made) {
    each = isPersistent.size();
    isPersistent.push_back(arePersistent);
  }
  return made;
}

Register Decoder::getConstant(uint32_t bits, uint32_t undefined) {
  auto [found, isNew] = constants.try_emplace({bits, undefined});
  if (isNew) {
    found->second = makeRegisters(1, true).front();
    kernel.constants.push_back({found->second, {bits, undefined}});
  }
  return found->second;
}

Registers Decoder::getUndefined(const Type &type) {
  uint32_t bits = type.getScalar().bits;
  uint32_t mask = bits ? getLowMask(bits) : kAllBits;
  Registers scalars(checkScalarCount(type.scalars),
                    getConstant(kPoison & mask, mask));
  return scalars;
}

Registers Decoder::emit(Action action, Registers operands,
                        uint64_t resultCount) {
  Registers results = makeRegisters(resultCount);
  emitInto(std::move(action), std::move(operands), results);
  return results;
}

void Decoder::emitInto(Action action, Registers operands, Registers variable) {
  kernel.blocks.back().steps.push_back(
      {std::move(action), std::move(operands), std::move(variable)});
}

} // namespace weft::simulator
