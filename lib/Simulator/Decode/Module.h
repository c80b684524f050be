// A SPIR-V binary, parsed: its types, decorations and the blocks of its one
// function.

#ifndef WEFT_SIMULATOR_DECODE_MODULE_H
#define WEFT_SIMULATOR_DECODE_MODULE_H

#include "Format/Error.h"
#include "Spirv.h"

#include <array>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

namespace weft::simulator {

using Id = uint32_t;

template <typename... Parts>
[[noreturn]] void malformed(const Parts &...parts) {
  runtime::fail("its SPIR-V is malformed: ", parts...);
}

template <typename... Parts>
[[noreturn]] void unsupported(const Parts &...parts) {
  runtime::fail("it has ", parts..., ", which the simulator does not support");
}

template <typename T>
const T &lookUp(const std::unordered_map<Id, T> &map, Id id, const char *kind) {
  auto found = map.find(id);
  if (found == map.end())
    malformed('%', id, " is not ", kind);
  return found->second;
}

/// An OpExtInst takes the form of any other instruction.
struct Instruction {
  uint32_t operator[](size_t index) const;
  /// Zero for an optional operand that is absent.
  uint32_t getOptional(size_t index) const {
    return index < operands.size() ? operands[index] : 0;
  }
  std::span<const uint32_t> from(size_t index) const;
  std::string getName() const;

  Op op;
  std::vector<uint32_t> operands;
};

struct Type {
  bool isFloat() const { return getScalar().kind == Op::TypeFloat; }
  const Type &getScalar() const {
    return element ? element->getScalar() : *this;
  }

  Op kind;
  /// Of a scalar.
  uint32_t bits = 0;
  /// What a vector, an array or a fragment holds, or a pointer points to.
  const Type *element = nullptr;
  /// How many elements a thread has of it, and the bytes between them.
  uint32_t count = 0;
  uint64_t stride = 0;
  std::vector<const Type *> members = {};
  std::vector<uint64_t> offsets = {};
  /// Its size in registers, and in memory.
  uint64_t scalars = 0, bytes = 0;
  /// Of a fragment.
  uint32_t rows = 0, columns = 0, use = 0;
};

struct BasicBlock {
  Id label;
  /// The last one is the terminator.
  std::vector<Instruction> instructions;
};

/// The labels that a terminator names, the default or false one first.
std::vector<Id> getSuccessors(const Instruction &terminator);

class Module {
public:
  Module(std::span<const uint32_t> words, uint32_t subgroupSize);

  const Type &getType(Id id) const { return lookUp(types, id, "a type"); }
  uint32_t getConstant(Id id) const {
    return lookUp(constants, id, "a scalar constant");
  }
  std::optional<uint32_t> findDecoration(Id id, Decoration decoration) const;
  /// Fails if the program pins none.
  uint32_t getSubgroupSize() const;

  std::array<uint32_t, 3> localSize = {};
  bool hasVulkanMemoryModel = false, roundsHalvesToNearest = false;
  std::unordered_map<Id, uint32_t> constants;
  std::unordered_map<Id, std::string> names;
  /// Constants and variables.
  std::vector<Instruction> globals;
  /// Those that can be reached, in the order of Kernel::blocks.
  std::vector<BasicBlock> blocks;

private:
  void add(Instruction instruction);
  void addType(const Instruction &instruction);
  void orderBlocks();

  uint32_t subgroupSize;
  bool hasFunction = false;
  std::unordered_map<Id, Type> types;
  std::map<std::pair<Id, Decoration>, uint32_t> decorations;
  std::map<std::pair<Id, size_t>, uint32_t> memberOffsets;
};

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_DECODE_MODULE_H
