#include "Vulkan/Sequencer.h"

#include "Format/Counters.h"
#include "Format/Loops.h"
#include "Vulkan/GridParts.h"
#include "Vulkan/Watchdog.h"

#include <utility>

namespace weft::runtime {

/// A dispatch with no workgroups still costs its barrier, so a loop of more
/// dispatches than this is better ended by the host.
constexpr uint64_t kMaxUnrolled = 1024;
/// The same for the application's commands, where the host has no say.
constexpr uint64_t kMaxLent = 1 << 20;
/// Enough to outweigh a trip to the host.
constexpr uint64_t kRoundDispatches = 64, kMaxRoundSteps = 16;

static uint64_t countUnrolled(const ProgramFile &file,
                              const format::Loop &loop);

/// The dispatches of one step. Both functions saturate past `kMaxLent`.
static uint64_t countPerStep(const ProgramFile &file,
                             const format::Loop &loop) {
  uint64_t count = 1;
  for (uint32_t at = loop.first() + 1; at < loop.first() + loop.count();) {
    const format::Loop *inner = findLoopAt(file, at);
    count += inner ? countUnrolled(file, *inner) : 1;
    at += inner ? inner->count() : 1;
  }
  return std::min(count, kMaxLent + 1);
}

static uint64_t countUnrolled(const ProgramFile &file,
                              const format::Loop &loop) {
  uint64_t steps = loop.max_steps() ? loop.max_steps() : kMaxLent + 1;
  return std::min(steps * countPerStep(file, loop), kMaxLent + 1);
}

void checkNeedsNoHost(const ProgramFile &file) {
  for (const format::Loop *loop : elementsOf(file->loops()))
    if (countUnrolled(file, *loop) > kMaxLent)
      fail(describeLoop(file, *loop),
           " cannot be recorded into the application's commands: give it a "
           "max_steps at which it has at most ",
           kMaxLent, " dispatches, or use weft_vulkan_submit");
}

Sequencer::Sequencer(const Resources &resources, VkCommandBuffer commands)
    : resources(resources), device(*resources.program.getDevice()),
      file(resources.program.getFile()), handle(commands) {}

Sequencer::Sequencer(const Resources &resources, std::deque<CommandBuffer> &own)
    : Sequencer(resources, VkCommandBuffer()) {
  buffers = &own;
  open();
}

void Sequencer::open() {
  if (opened == buffers->size())
    buffers->emplace_back(device);
  handle = (*buffers)[opened++].begin().handle;
  bound = nullptr;
  filled = 0;
}

Segment Sequencer::close() {
  CommandBuffer &commands = (*buffers)[opened - 1];
  commands.end();
  return {&commands};
}

std::vector<Segment> Sequencer::finish() {
  segments.push_back(close());
  return std::move(segments);
}

void Sequencer::stamp(VkQueryPool queries) {
  device.vkCmdWriteTimestamp(handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                             queries, stamps++);
}

std::vector<uint32_t> Sequencer::recordDispatches(VkQueryPool queries) {
  timer = queries;
  recordRange(0, resources.sets.size(), segments);
  return std::move(stampsAfter);
}

void Sequencer::recordRange(uint32_t first, uint32_t end,
                            std::vector<Segment> &into) {
  while (first < end) {
    if (const format::Loop *loop = findLoopAt(file, first)) {
      bool isTimed = timer && first == stampsAfter.size();
      recordLoop(*loop, into);
      // Its later steps are no part of the next dispatch.
      if (isTimed)
        stamp(timer);
      first += loop->count();
    } else {
      recordDispatch(first++, into);
    }
  }
}

void Sequencer::recordLoop(const format::Loop &loop,
                           std::vector<Segment> &into) {
  if (!buffers || countUnrolled(file, loop) <= kMaxUnrolled)
    return recordSteps(loop, loop.max_steps(), into);
  uint32_t steps = getMostSteps(loop);
  uint32_t perRound = std::clamp<uint64_t>(
      kRoundDispatches / countPerStep(file, loop), 1, kMaxRoundSteps);
  uint32_t leading = (steps - 1) % perRound + 1;
  recordSteps(loop, leading, into);
  Segment start = closeWithTest(loop, into);
  start.loop = &loop;
  start.rounds = (steps - leading) / perRound;
  open();
  recordSteps(loop, perRound, start.round);
  start.round.push_back(closeWithTest(loop, start.round));
  into.push_back(std::move(start));
  open();
}

void Sequencer::recordSteps(const format::Loop &loop, uint32_t steps,
                            std::vector<Segment> &into) {
  while (steps--) {
    recordDispatch(loop.first(), into);
    recordRange(loop.first() + 1, loop.first() + loop.count(), into);
  }
}

Segment Sequencer::closeWithTest(const format::Loop &loop,
                                 std::vector<Segment> &into) {
  recordDispatch(loop.first(), into);
  resources.launches.recordReadBack(getEncoder(), locateFlag(file, loop));
  return close();
}

bool Sequencer::makeRoom(double load, std::vector<Segment> &into) {
  bool cuts = filled > 0 && filled + load > 1;
  if (cuts) {
    into.push_back(close());
    into.back().isCut = true;
    open();
  }
  filled += load;
  return cuts;
}

void Sequencer::recordBarrier() {
  Access after = kKernelAccess;
  if (std::exchange(hasLaunched, false)) {
    after.stages |= VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT;
    after.kinds |= VK_ACCESS_INDIRECT_COMMAND_READ_BIT;
  }
  getEncoder().barrier(kKernelWrite, after);
}

void Sequencer::bind(const Pipeline &pipeline, uint32_t number) {
  if (std::exchange(bound, &pipeline) != &pipeline)
    device.vkCmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_COMPUTE,
                             pipeline.handle.get());
  device.vkCmdBindDescriptorSets(handle, VK_PIPELINE_BIND_POINT_COMPUTE,
                                 pipeline.layout.get(), 0, 1,
                                 &resources.sets[number], 0, nullptr);
}

/// The open submission is empty, and the dispatch has had its barrier.
void Sequencer::recordInParts(uint32_t number, uint64_t parts, double load,
                              std::vector<Segment> &into) {
  const SizedDispatch &sized = resources.sizes.dispatches[number];
  const Pipeline &pipeline =
      resources.program.getDivisiblePipeline(sized.kernel);
  size_t axis = std::ranges::max_element(sized.groups) - sized.groups.begin();
  uint64_t length = sized.groups[axis];
  filled = 0;
  for (uint64_t part = 0; part < parts; ++part) {
    // Each is more than half of a submission. The barrier keeps a driver from
    // starting one, and its watchdog, before the last has ended.
    if (makeRoom(load / double(parts), into))
      getEncoder().barrier(kKernelWrite, kKernelAccess);
    GridPart grid{.first = {}, .whole = sized.groups};
    std::array<uint32_t, 3> count = sized.groups;
    grid.first[axis] = length * part / parts;
    count[axis] = length * (part + 1) / parts - grid.first[axis];
    bind(pipeline, number);
    device.vkCmdPushConstants(handle, pipeline.layout.get(),
                              VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(grid),
                              &grid);
    device.vkCmdDispatch(handle, count[0], count[1], count[2]);
  }
}

void Sequencer::recordDispatch(uint32_t number, std::vector<Segment> &into) {
  const format::Dispatch &dispatch = *file->dispatches()->Get(number);
  const SizedDispatch &sized = resources.sizes.dispatches[number];
  double load =
      buffers ? estimateLoad(device.getAdapter(), resources.sizes, number) : 0;
  // No workgroup may spin for one of another submission.
  bool isCut = makeRoom(load, into);
  bool hasBarrier = device.getAdapter().overlapsDispatches
                        ? hasFirmBarrier(dispatch)
                        : dispatch.barrier();
  if (!std::exchange(isFirst, false) && (hasBarrier || isCut || timer))
    recordBarrier();
  hasLaunched |= isLauncher(dispatch);

  const Pipeline &pipeline = resources.program.getPipeline(sized.kernel);
  auto [x, y, z] = sized.groups;
  if (auto offset = dispatch.indirect()) {
    bind(pipeline, number);
    device.vkCmdDispatchIndirect(handle, resources.launches.get(), *offset);
  } else if (uint64_t parts = countParts(device.getAdapter(), sized, load);
             parts > 1) {
    recordInParts(number, parts, load, into);
  } else {
    bind(pipeline, number);
    device.vkCmdDispatch(handle, x, y, z);
  }
  // An old file does not say which it writes.
  size_t written = dispatch.written() ? dispatch.written() : SIZE_MAX;
  resources.arena.recordMirroring(
      getEncoder(),
      std::span(sized.bindings).last(std::min(written, sized.bindings.size())));

  if (timer && number == stampsAfter.size()) {
    stampsAfter.push_back(stamps);
    stamp(timer);
  }
}

} // namespace weft::runtime
