#ifndef WEFT_RUNTIME_VULKAN_PIPELINE_H
#define WEFT_RUNTIME_VULKAN_PIPELINE_H

#include "Vulkan/Device.h"

namespace weft::runtime {

/// A kernel as the driver compiled it.
struct Pipeline {
  static Pipeline create(const Device &device, const format::Kernel &kernel,
                         VkPipelineCache cache);

  Owned<VkDescriptorSetLayout> setLayout;
  Owned<VkPipelineLayout> layout;
  Owned<VkPipeline> handle;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_PIPELINE_H
