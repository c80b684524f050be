// A kernel's instructions, for the edits that the runtime makes before a driver
// sees them.

#ifndef WEFT_RUNTIME_VULKAN_SPIRVMODULE_H
#define WEFT_RUNTIME_VULKAN_SPIRVMODULE_H

#include "Format/ProgramFile.h"
#include "Vulkan/Spirv.h"

#include <algorithm>
#include <string>

namespace weft::runtime::spirv {

struct Instruction {
  bool has(Opcode code, size_t place, uint32_t value) const {
    return opcode == code && place < operands.size() &&
           operands[place] == value;
  }

  uint16_t opcode;
  Words operands;
};

/// A search fails on a kernel that lacks what it looks for.
class Module {
public:
  using Place = std::vector<Instruction>::iterator;

  explicit Module(const format::Kernel &kernel);
  Words assemble() const;

  uint32_t getVersion() const { return header[kVersionWord]; }
  uint32_t makeId() { return header[kBoundWord]++; }

  template <typename Test>
  Place findIf(const Test &test) {
    auto found = std::ranges::find_if(body, test);
    if (found == body.end())
      refuse();
    return found;
  }

  Place find(Opcode opcode, size_t place, uint32_t value) {
    return findIf([&](const Instruction &each) {
      return each.has(opcode, place, value);
    });
  }

  Place find(Opcode opcode) {
    return findIf(
        [&](const Instruction &each) { return each.opcode == opcode; });
  }

  std::vector<Instruction> body;

private:
  static constexpr size_t kVersionWord = 1, kBoundWord = 3;

  [[noreturn]] void refuse() const;

  std::string name;
  Words header;
};

} // namespace weft::runtime::spirv

#endif // WEFT_RUNTIME_VULKAN_SPIRVMODULE_H
