#include "Vulkan/Parameters.h"

namespace weft::runtime {

constexpr uint64_t kWordBytes = sizeof(uint32_t);

Parameters::Parameters(const Device &device, const ProgramFile &file) {
  uint64_t alignment = std::max<uint64_t>(
      device.getAdapter().properties.limits.minUniformBufferOffsetAlignment,
      format::kVectorBytes);
  for (const format::Dispatch *dispatch : *file->dispatches()) {
    uint64_t bytes =
        kWordBytes *
        file->kernels()->Get(dispatch->kernel())->parameter_words();
    starts.push_back(starts.back() +
                     (bytes + alignment - 1) / alignment * alignment);
  }
  if (starts.back())
    buffer.emplace(device, starts.back(), Allocation::Place::Device,
                   VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT);
}

void Parameters::recordUpdate(const Encoder &encoder,
                              const Sizes &sizes) const {
  if (!buffer)
    return;
  std::vector<uint32_t> words(starts.back() / kWordBytes);
  for (size_t i = 0; i < sizes.dispatches.size(); ++i)
    std::ranges::copy(sizes.dispatches[i].parameters,
                      words.data() + starts[i] / kWordBytes);
  // Vulkan's limit for one update.
  constexpr uint64_t kMaxBytes = 65536;
  for (uint64_t done = 0; done < starts.back(); done += kMaxBytes)
    encoder.device.vkCmdUpdateBuffer(encoder.handle, buffer->get(), done,
                                     std::min(starts.back() - done, kMaxBytes),
                                     &words[done / kWordBytes]);
  encoder.barrier(
      {VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT},
      {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_UNIFORM_READ_BIT});
}

} // namespace weft::runtime
