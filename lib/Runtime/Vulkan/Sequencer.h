// Records a run's dispatches. Vulkan has no loops, so a loop's steps are
// recorded one after another, and those after its end have no workgroups. A
// long loop is cut into rounds of a few steps, between which the host looks at
// its flag. A run is also cut wherever a submission would grow too long for a
// watchdog, if need be between the workgroups of one dispatch.

#ifndef WEFT_RUNTIME_VULKAN_SEQUENCER_H
#define WEFT_RUNTIME_VULKAN_SEQUENCER_H

#include "Vulkan/Arena.h"
#include "Vulkan/Launches.h"
#include "Vulkan/Program.h"

#include <deque>

namespace weft::runtime {

/// The commands of one submission.
struct Segment {
  const CommandBuffer *commands;
  /// Whether the next segment follows with no wait.
  bool isCut = false;
  /// If not null, they end by reading back this loop's flag. While that is set,
  /// `round` is run, which ends likewise, up to `rounds` times.
  const format::Loop *loop = nullptr;
  uint32_t rounds = 0;
  std::vector<Segment> round = {};
};

/// Fails unless a whole run can go into one command buffer.
void checkNeedsNoHost(const ProgramFile &file);

class Sequencer {
public:
  struct Resources {
    const Program &program;
    const Sizes &sizes;
    /// One for each dispatch.
    std::span<const VkDescriptorSet> sets;
    const Launches &launches;
    const Arena &arena;
  };

  /// Records into the application's commands.
  Sequencer(const Resources &resources, VkCommandBuffer commands);
  /// Records into as many of `buffers` as it needs, and adds to them.
  Sequencer(const Resources &resources, std::deque<CommandBuffer> &buffers);

  /// Where the next command goes.
  Encoder getEncoder() const { return {device, handle}; }
  void stamp(VkQueryPool queries);
  /// With `queries`, each dispatch runs alone, and lies between two timestamps
  /// the first time that it does. This gives the number of each later one.
  std::vector<uint32_t> recordDispatches(VkQueryPool queries = VK_NULL_HANDLE);
  /// For the second kind of sequencer.
  std::vector<Segment> finish();

private:
  void open();
  Segment close();
  void recordRange(uint32_t first, uint32_t end, std::vector<Segment> &into);
  void recordLoop(const format::Loop &loop, std::vector<Segment> &into);
  void recordSteps(const format::Loop &loop, uint32_t steps,
                   std::vector<Segment> &into);
  Segment closeWithTest(const format::Loop &loop, std::vector<Segment> &into);
  void recordDispatch(uint32_t number, std::vector<Segment> &into);
  /// Starts another submission unless this one has room. Gives whether it did.
  bool makeRoom(double load, std::vector<Segment> &into);
  void recordBarrier();
  void bind(const Pipeline &pipeline, uint32_t number);
  void recordInParts(uint32_t number, uint64_t parts, double load,
                     std::vector<Segment> &into);

  Resources resources;
  const Device &device;
  const ProgramFile &file;
  std::deque<CommandBuffer> *buffers = nullptr;
  size_t opened = 0;
  std::vector<Segment> segments;

  VkCommandBuffer handle = VK_NULL_HANDLE;
  const Pipeline *bound = nullptr;
  /// Whether a launcher has been recorded since the last barrier.
  bool hasLaunched = false;
  bool isFirst = true;
  /// The share of a submission that the open commands take.
  double filled = 0;

  VkQueryPool timer = VK_NULL_HANDLE;
  uint32_t stamps = 0;
  std::vector<uint32_t> stampsAfter;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_SEQUENCER_H
