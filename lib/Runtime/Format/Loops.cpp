#include "Format/Loops.h"

#include <algorithm>

namespace weft::runtime {

static void checkLaunches(const ProgramFile &file) {
  for (uint32_t i = 0; i < file->dispatches()->size(); ++i)
    if (auto offset = file->dispatches()->Get(i)->indirect();
        offset && (*offset % format::kLaunchBytes ||
                   *offset + format::kLaunchBytes > file->launch_bytes()))
      malformed("dispatch ", i, " reads its workgroup counts at offset ",
                *offset, " of ", file->launch_bytes());
}

void checkLoops(const ProgramFile &file) {
  checkLaunches(file);
  // Of the program, and of the loops around the present one.
  std::vector<uint64_t> ends = {file->dispatches()->size()};
  uint64_t earliest = 0;
  for (const format::Loop *loop : elementsOf(file->loops())) {
    uint64_t first = loop->first(), end = first + loop->count();
    while (ends.size() > 1 && ends.back() <= first)
      ends.pop_back();
    if (first < earliest || end == first || end > ends.back() ||
        ends.size() > format::kMaxLoopDepth)
      malformed("the loop at dispatch ", first, " is out of place");
    const format::Dispatch &launcher = *file->dispatches()->Get(first);
    if (!isLauncher(launcher) || !launcher.barrier() || launcher.indirect())
      malformed("the loop at dispatch ", first, " starts with no launcher");
    ends.push_back(end);
    earliest = first + 1;
  }
}

bool isLauncher(const format::Dispatch &dispatch) {
  uint32_t count = dispatch.bindings()->size();
  return count && dispatch.bindings()->Get(count - 1)->space() ==
                      format::Space::Launches;
}

const format::Loop *findLoopAt(const ProgramFile &file, uint32_t dispatch) {
  const auto *loops = file->loops();
  if (!loops)
    return nullptr;
  auto found = std::partition_point(
      loops->begin(), loops->end(),
      [&](const format::Loop *loop) { return loop->first() < dispatch; });
  return found != loops->end() && found->first() == dispatch ? *found : nullptr;
}

uint64_t locateFlag(const ProgramFile &file, const format::Loop &loop) {
  const auto *bindings = file->dispatches()->Get(loop.first())->bindings();
  return bindings->Get(bindings->size() - 1)->offset();
}

std::string describeLoop(const ProgramFile &file, const format::Loop &loop) {
  const auto *nodes = file->dispatches()->Get(loop.first())->nodes();
  return sizeOf(nodes) ? concat("the loop of node '", nodes->Get(0)->str(), "'")
                       : "a loop";
}

std::string describeOverrun(const ProgramFile &file, const format::Loop &loop) {
  return concat(describeLoop(file, loop), " has not ended after ",
                format::kMaxLoopSteps,
                " steps: give it max_steps if it needs more");
}

} // namespace weft::runtime
