#include "Decode/Module.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace weft::simulator {

constexpr size_t kHeaderWords = 5;
constexpr uint32_t kMaxFragmentSide = 1024;

uint32_t Instruction::operator[](size_t index) const {
  if (index >= operands.size())
    malformed(getName(), " has too few operands");
  return operands[index];
}

std::span<const uint32_t> Instruction::from(size_t index) const {
  return std::span(operands).subspan(std::min(index, operands.size()));
}

std::string Instruction::getName() const {
  auto number = static_cast<uint32_t>(op);
  return number < kGlsl ? runtime::concat("an instruction with opcode ", number)
                        : runtime::concat("instruction ", number - kGlsl,
                                          " of GLSL.std.450");
}

static std::string readString(std::span<const uint32_t> words) {
  std::string_view text(reinterpret_cast<const char *>(words.data()),
                        words.size_bytes());
  return std::string(text.substr(0, text.find('\0')));
}

std::vector<Id> getSuccessors(const Instruction &terminator) {
  switch (terminator.op) {
  case Op::Return:
    return {};
  case Op::Branch:
    return {terminator[0]};
  case Op::BranchConditional:
    return {terminator[2], terminator[1]};
  case Op::Switch: {
    std::vector<Id> labels = {terminator[1]};
    for (size_t i = 3; i < terminator.operands.size(); i += 2)
      labels.push_back(terminator[i]);
    return labels;
  }
  default:
    unsupported("a block that ends in ", terminator.getName());
  }
}

Module::Module(std::span<const uint32_t> words, uint32_t subgroupSize)
    : subgroupSize(subgroupSize) {
  for (words = words.subspan(kHeaderWords); !words.empty();) {
    size_t length = words[0] >> 16;
    if (length == 0 || length > words.size())
      malformed("an instruction has an impossible length");
    Instruction instruction{static_cast<Op>(words[0] & 0xFFFF),
                            {words.begin() + 1, words.begin() + length}};
    words = words.subspan(length);
    if (instruction.op == Op::ExtInst) {
      instruction.op = static_cast<Op>(kGlsl + instruction[3] % kGlsl);
      instruction.operands.erase(instruction.operands.begin() + 2,
                                 instruction.operands.begin() + 4);
    }
    add(std::move(instruction));
  }
  orderBlocks();
}

std::optional<uint32_t> Module::findDecoration(Id id,
                                               Decoration decoration) const {
  auto found = decorations.find({id, decoration});
  return found == decorations.end() ? std::nullopt
                                    : std::optional(found->second);
}

uint32_t Module::getSubgroupSize() const {
  if (!subgroupSize)
    runtime::fail("it uses subgroups, but the program does not pin their size");
  return subgroupSize;
}

void Module::add(Instruction instruction) {
  switch (instruction.op) {
  case Op::Nop:
  case Op::Source:
  case Op::SourceContinued:
  case Op::SourceExtension:
  case Op::MemberName:
  case Op::String:
  case Op::Line:
  case Op::NoLine:
  case Op::ModuleProcessed:
  case Op::Capability:
  case Op::Extension:
  case Op::EntryPoint:
  case Op::FunctionEnd:
    return;
  case Op::Name:
    names[instruction[0]] = readString(instruction.from(1));
    return;
  case Op::ExtInstImport:
    if (std::string name = readString(instruction.from(1));
        name != "GLSL.std.450")
      unsupported("the instruction set ", name);
    return;
  case Op::MemoryModel:
    hasVulkanMemoryModel = instruction[1] == kVulkanMemoryModel;
    return;
  case Op::ExecutionMode:
    if (ExecutionMode{instruction[1]} == ExecutionMode::LocalSize)
      localSize = {instruction[2], instruction[3], instruction[4]};
    if (ExecutionMode{instruction[1]} == ExecutionMode::RoundingModeRTE)
      roundsHalvesToNearest |= instruction[2] == 16;
    return;
  case Op::Decorate:
    decorations[{instruction[0], Decoration{instruction[1]}}] =
        instruction.getOptional(2);
    return;
  case Op::MemberDecorate:
    if (Decoration{instruction[2]} == Decoration::Offset)
      memberOffsets[{instruction[0], instruction[1]}] = instruction[3];
    return;
  case Op::TypeVoid:
  case Op::TypeBool:
  case Op::TypeInt:
  case Op::TypeFloat:
  case Op::TypeVector:
  case Op::TypeArray:
  case Op::TypeRuntimeArray:
  case Op::TypeStruct:
  case Op::TypePointer:
  case Op::TypeFunction:
  case Op::TypeCooperativeMatrixKHR:
    return addType(instruction);
  case Op::Function:
    if (std::exchange(hasFunction, true))
      unsupported("more than one function");
    return;
  case Op::Label:
    blocks.push_back({instruction[0], {}});
    return;
  case Op::Constant:
    constants[instruction[1]] = instruction[2];
    [[fallthrough]];
  default:
    (blocks.empty() ? globals : blocks.back().instructions)
        .push_back(std::move(instruction));
  }
}

void Module::addType(const Instruction &instruction) {
  Id id = instruction[0];
  Type type{instruction.op};
  auto repeat = [&](uint32_t count) {
    type.element = &getType(instruction[1]);
    type.count = count;
    type.stride = findDecoration(id, Decoration::ArrayStride)
                      .value_or(type.element->bytes);
    type.scalars = count * type.element->scalars;
    type.bytes = count * type.stride;
  };
  switch (instruction.op) {
  case Op::TypeBool:
    type = {.kind = Op::TypeBool, .bits = 1, .scalars = 1, .bytes = 4};
    break;
  case Op::TypeInt:
  case Op::TypeFloat:
    type.bits = instruction[1];
    if (type.bits != 32 && type.bits != 16 &&
        (type.bits != 8 || type.isFloat()))
      unsupported(type.bits, type.isFloat() ? "-bit floats" : "-bit integers");
    type.scalars = 1;
    type.bytes = type.bits / 8;
    break;
  case Op::TypeVector:
    repeat(instruction[2]);
    break;
  case Op::TypeArray:
    repeat(getConstant(instruction[2]));
    break;
  case Op::TypeRuntimeArray:
    repeat(0);
    break;
  case Op::TypeCooperativeMatrixKHR:
    type.rows = getConstant(instruction[3]);
    type.columns = getConstant(instruction[4]);
    type.use = getConstant(instruction[5]);
    if (Scope{getConstant(instruction[2])} != Scope::Subgroup)
      unsupported("a fragment whose scope is not the subgroup");
    if (!type.rows || !type.columns ||
        std::max(type.rows, type.columns) > kMaxFragmentSide)
      unsupported("a fragment of ", type.rows, 'x', type.columns);
    repeat((type.rows * type.columns - 1) / getSubgroupSize() + 1);
    break;
  case Op::TypeStruct:
    for (Id member : instruction.from(1)) {
      auto given = memberOffsets.find({id, type.members.size()});
      type.members.push_back(&getType(member));
      type.offsets.push_back(given == memberOffsets.end() ? type.bytes
                                                          : given->second);
      type.scalars += type.members.back()->scalars;
      type.bytes = type.offsets.back() + type.members.back()->bytes;
    }
    break;
  case Op::TypePointer:
    type.element = &getType(instruction[2]);
    break;
  default:
    break;
  }
  if (std::max(type.bytes, type.scalars) > UINT32_MAX)
    unsupported("a type of ", type.bytes, " bytes");
  if (!types.emplace(id, std::move(type)).second)
    malformed('%', id, " is defined twice");
}

/// A reverse post-order. The search leaves a header for its merge block first,
/// and then for its continue target, which puts them after its other blocks.
void Module::orderBlocks() {
  std::unordered_map<Id, BasicBlock *> labelled;
  for (BasicBlock &block : blocks) {
    if (block.instructions.empty())
      malformed("a block is empty");
    labelled[block.label] = &block;
  }
  if (blocks.empty())
    malformed("it has no code");

  struct Visit {
    BasicBlock *block;
    std::vector<Id> pending;
  };
  std::vector<Visit> path;
  std::unordered_set<Id> seen;
  auto enter = [&](Id label) {
    if (!seen.insert(label).second)
      return;
    BasicBlock *block = lookUp(labelled, label, "a block");
    std::vector<Id> pending = getSuccessors(block->instructions.back());
    for (const Instruction &instruction : block->instructions) {
      if (instruction.op == Op::LoopMerge)
        pending.insert(pending.end(), {instruction[1], instruction[0]});
      if (instruction.op == Op::SelectionMerge)
        pending.push_back(instruction[0]);
    }
    path.push_back({block, std::move(pending)});
  };
  std::vector<BasicBlock> ordered;
  for (enter(blocks.front().label); !path.empty();) {
    if (std::vector<Id> &pending = path.back().pending; pending.empty()) {
      ordered.push_back(std::move(*path.back().block));
      path.pop_back();
    } else {
      Id next = pending.back();
      pending.pop_back();
      enter(next);
    }
  }
  std::ranges::reverse(ordered);
  blocks = std::move(ordered);
}

} // namespace weft::simulator
