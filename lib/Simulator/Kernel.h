// A kernel as the simulator runs it: blocks of steps on scalar registers. A
// step is executed for all the threads of a workgroup at once.

#ifndef WEFT_SIMULATOR_KERNEL_H
#define WEFT_SIMULATOR_KERNEL_H

#include "Spirv.h"
#include "Value.h"

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace weft::simulator {

class Workgroup;

using Register = uint32_t;
using Registers = std::vector<Register>;

struct Step;
using Action = std::function<void(Workgroup &, const Step &)>;

/// Only the actions that write variables spare the threads that are inactive.
/// The others may leave anything in their lanes.
struct Step {
  Action action;
  Registers operands, results;
};

/// The successor of a block that returns.
inline constexpr uint32_t kExit = UINT32_MAX;

struct Block {
  struct Case {
    uint32_t value, block;
  };

  std::vector<Step> steps;
  std::optional<Register> selector;
  std::vector<Case> cases;
  uint32_t otherwise = kExit;
};

/// A variable in a buffer or in shared memory.
struct Array {
  bool isShared() const { return !binding; }

  std::string name;
  std::optional<uint32_t> binding;
  uint64_t sharedBytes = 0;
  bool isLoaded = false, isWritten = false;
  /// Under Vulkan's memory model, barriers do not order an access unless it is
  /// marked NonPrivatePointer.
  bool hasPrivateAccess = false;
};

struct Kernel {
  struct Constant {
    Register place;
    Value value;
  };
  struct Input {
    Register place;
    BuiltIn builtIn;
    uint32_t axis;
  };

  uint32_t getThreads() const { return size[0] * size[1] * size[2]; }

  std::array<uint32_t, 3> size = {};
  /// Zero if the program pins none.
  uint32_t subgroupSize = 0;
  /// A construct's blocks lie between its header and its merge block, so
  /// threads reconverge if the earliest block that any is at runs next.
  std::vector<Block> blocks;
  uint32_t registerCount = 0;
  std::vector<Constant> constants;
  std::vector<Input> inputs;
  std::vector<Array> arrays;
};

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_KERNEL_H
