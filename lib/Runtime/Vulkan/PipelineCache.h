#ifndef WEFT_RUNTIME_VULKAN_PIPELINECACHE_H
#define WEFT_RUNTIME_VULKAN_PIPELINECACHE_H

#include "Vulkan/Device.h"

namespace weft::runtime {

/// A VkPipelineCache kept in a file. Trouble with the file only costs time.
class PipelineCache {
public:
  PipelineCache(const Device &device, std::string path);

  VkPipelineCache get() const { return cache.get(); }
  void save() const;

private:
  const Device &device;
  std::string path;
  /// Drivers trust what they are given, so the file starts with a checksum.
  uint64_t loadedChecksum = 0;
  Owned<VkPipelineCache> cache;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_PIPELINECACHE_H
