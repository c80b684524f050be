#ifndef WEFT_RUNTIME_RECORDING_H
#define WEFT_RUNTIME_RECORDING_H

#include "Commands.h"
#include "Program.h"

namespace weft::runtime {

/// A program's inputs, its outputs, then each state's current and spare buffer.
using BoundBuffers = std::vector<std::shared_ptr<Buffer>>;

struct Copy {
  VkBuffer from, to;
  uint64_t bytes;
};

/// The transfers that begin and end a run.
struct Copies {
  std::vector<Copy> before, after;
};

/// What a run does beside its dispatches.
enum class Extra : uint8_t { None, TimeRun, TimeDispatches, HostTransfers };

/// The commands of one run over one set of buffers, ready to be replayed. It
/// does not keep the buffers alive.
class Recording {
public:
  Recording(const Program &program, const Buffer &arena,
            const BoundBuffers &buffers, const Copies &copies, Extra extra);

  bool matches(const BoundBuffers &buffers, Extra wanted) const;
  const CommandBuffer &getCommands() const { return commands; }

  /// After a run, the time from each timestamp to the next.
  void readSeconds(double *intervals) const;

private:
  void createQueries();
  std::vector<VkDescriptorSet> bind(const Buffer &arena,
                                    const BoundBuffers &buffers);
  void record(const std::vector<VkDescriptorSet> &sets, const Copies &copies);
  void recordCopies(std::span<const Copy> copies);

  const Program &program;
  const Device &device;
  std::vector<uint64_t> identities;
  Extra extra;
  uint32_t queryCount = 0;
  Owned<VkQueryPool> queries;
  Owned<VkDescriptorPool> descriptors;
  CommandBuffer commands;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_RECORDING_H
