#ifndef WEFT_RUNTIME_VULKAN_PARAMETERS_H
#define WEFT_RUNTIME_VULKAN_PARAMETERS_H

#include "Format/Sizes.h"
#include "Vulkan/Allocation.h"
#include "Vulkan/Commands.h"

namespace weft::runtime {

/// The uniform buffer from which an execution's kernels read extents. A run's
/// own commands fill it, so it lies in the device's memory, and commands that
/// were recorded for any number of sizes share it.
class Parameters {
public:
  Parameters(const Device &device, const ProgramFile &file);

  /// For a dispatch that has parameters.
  VkDescriptorBufferInfo locate(size_t dispatch) const {
    return {buffer->get(), starts[dispatch],
            starts[dispatch + 1] - starts[dispatch]};
  }
  /// Earlier runs must have ended, or lie behind a barrier for all commands.
  void recordUpdate(const Encoder &encoder, const Sizes &sizes) const;

private:
  /// In bytes, for each dispatch, and then the end.
  std::vector<uint64_t> starts = {0};
  /// Absent if no kernel has parameters.
  std::optional<Allocation> buffer;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_PARAMETERS_H
