#ifndef WEFT_RUNTIME_VULKAN_PIPELINE_H
#define WEFT_RUNTIME_VULKAN_PIPELINE_H

#include "Vulkan/Device.h"

namespace weft::runtime {

/// A kernel as the driver compiled it.
struct Pipeline {
  /// A divisible one takes a `GridPart` as its push constants.
  static Pipeline create(const Device &device, const format::Kernel &kernel,
                         VkPipelineCache cache, bool isDivisible = false);

  Owned<VkDescriptorSetLayout> setLayout;
  Owned<VkPipelineLayout> layout;
  Owned<VkPipeline> handle;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_PIPELINE_H
