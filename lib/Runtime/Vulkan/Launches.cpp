#include "Vulkan/Launches.h"

namespace weft::runtime {

Launches::Launches(const Device &device, const ProgramFile &file) {
  if (file->launch_bytes())
    counts.emplace(device, file->launch_bytes(), Allocation::Place::Device,
                   VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                       VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
  if (sizeOf(file->loops()))
    flag.emplace(device, sizeof(uint32_t), Allocation::Place::Host);
}

void Launches::recordReadBack(const Encoder &encoder, uint64_t offset) const {
  // The host looks at the status word too.
  encoder.barrier(kKernelWrite,
                  {VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT,
                   VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_HOST_READ_BIT});
  VkBufferCopy word{offset, 0, sizeof(uint32_t)};
  encoder.device.vkCmdCopyBuffer(encoder.handle, get(), flag->get(), 1, &word);
  encoder.barrier(
      {VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT},
      {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT});
}

bool Launches::readFlag() const {
  uint32_t word = 0;
  flag->load(reinterpret_cast<std::byte *>(&word), sizeof(word));
  return word;
}

} // namespace weft::runtime
