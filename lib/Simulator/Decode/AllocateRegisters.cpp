// A linear scan. A loop is the run of blocks from its header to its back edge.

#include "Decode/Decoder.h"

#include <algorithm>
#include <utility>

namespace weft::simulator {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

struct Loop {
  bool contains(uint32_t block) const {
    return header <= block && block <= latch;
  }
  uint32_t header, latch;
};

/// A step of a block. Its terminator comes after them all.
using Position = std::pair<uint32_t, uint32_t>;

} // namespace

static std::vector<Loop> findLoops(const Kernel &kernel) {
  std::vector<Loop> loops;
  for (uint32_t number = 0; number < kernel.blocks.size(); ++number) {
    const Block &block = kernel.blocks[number];
    uint32_t earliest = block.otherwise;
    for (const Block::Case &each : block.cases)
      earliest = std::min(earliest, each.block);
    if (earliest <= number)
      loops.push_back({earliest, number});
  }
  return loops;
}

/// Calls `visit(register, position, isResult)` in the order of execution.
template <typename Visit>
static void forEachMention(Kernel &kernel, Visit visit) {
  for (uint32_t number = 0; number < kernel.blocks.size(); ++number) {
    Block &block = kernel.blocks[number];
    for (uint32_t step = 0; step < block.steps.size(); ++step) {
      for (Register &operand : block.steps[step].operands)
        visit(operand, Position{number, step}, false);
      for (Register &result : block.steps[step].results)
        visit(result, Position{number, step}, true);
    }
    if (block.selector)
      visit(*block.selector, Position{number, kNone}, false);
  }
}

/// A thread that has left a loop keeps the values of its own last turn while
/// others go on. So a value that is used after its loop becomes a variable.
static void preserveLoopResults(Kernel &kernel, const std::vector<Loop> &loops,
                                std::vector<bool> &isPersistent) {
  std::vector<uint32_t> homes(isPersistent.size());
  std::vector<bool> escapes(isPersistent.size());
  forEachMention(kernel, [&](Register value, Position at, bool isResult) {
    if (isResult)
      homes[value] = at.first;
    else if (!isPersistent[value] && homes[value] != at.first)
      for (const Loop &loop : loops)
        if (loop.contains(homes[value]) && !loop.contains(at.first))
          escapes[value] = true;
  });
  for (Block &block : kernel.blocks)
    for (Step &step : std::exchange(block.steps, {})) {
      Step keep{assign, {}, {}};
      for (Register &result : step.results)
        if (escapes[result]) {
          isPersistent[result] = true;
          keep.results.push_back(std::exchange(result, isPersistent.size()));
          keep.operands.push_back(result);
          isPersistent.push_back(false);
        }
      block.steps.push_back(std::move(step));
      if (!keep.results.empty())
        block.steps.push_back(std::move(keep));
    }
}

void allocateRegisters(Kernel &kernel, std::vector<bool> isPersistent) {
  std::vector<Loop> loops = findLoops(kernel);
  preserveLoopResults(kernel, loops, isPersistent);

  std::vector<uint32_t> homes(isPersistent.size());
  std::vector<Position> ends(isPersistent.size());
  forEachMention(kernel, [&](Register value, Position at, bool isResult) {
    if (isResult)
      homes[value] = at.first;
    if (!isPersistent[value] && homes[value] != at.first)
      for (const Loop &loop : loops)
        if (loop.contains(at.first) && !loop.contains(homes[value]))
          at = {loop.latch, kNone};
    ends[value] = std::max(ends[value], at);
  });

  Registers assigned(isPersistent.size(), kNone), idle;
  std::multimap<Position, Register> busy;
  auto rename = [&](Register &value, Position at, bool) {
    Register &place = assigned[value];
    if (place == kNone) {
      // A step's results never share a register with its operands.
      for (; !busy.empty() && busy.begin()->first < at;
           busy.erase(busy.begin()))
        idle.push_back(busy.begin()->second);
      if (isPersistent[value] || idle.empty()) {
        place = kernel.registerCount++;
      } else {
        place = idle.back();
        idle.pop_back();
      }
      if (!isPersistent[value])
        busy.emplace(ends[value], place);
    }
    value = place;
  };
  for (Kernel::Constant &constant : kernel.constants)
    rename(constant.place, {}, true);
  for (Kernel::Input &input : kernel.inputs)
    rename(input.place, {}, true);
  forEachMention(kernel, rename);
}

} // namespace weft::simulator
