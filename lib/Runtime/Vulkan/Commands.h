#ifndef WEFT_RUNTIME_VULKAN_COMMANDS_H
#define WEFT_RUNTIME_VULKAN_COMMANDS_H

#include "Vulkan/Device.h"

#include <array>

namespace weft::runtime {

/// One side of a memory barrier.
struct Access {
  VkPipelineStageFlags stages;
  VkAccessFlags kinds;
};

inline constexpr Access kKernelWrite = {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                        VK_ACCESS_SHADER_WRITE_BIT};
inline constexpr Access kKernelAccess = {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                         VK_ACCESS_SHADER_READ_BIT |
                                             VK_ACCESS_SHADER_WRITE_BIT};
inline constexpr Access kAnyWrite = {VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                     VK_ACCESS_MEMORY_WRITE_BIT};
inline constexpr Access kAnyAccess = {
    VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
    VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};

/// A command buffer that is being recorded: Weft's, or the application's.
struct Encoder {
  void barrier(Access before, Access after) const;

  const Device &device;
  VkCommandBuffer handle;
};

/// A command buffer with a pool of its own, so threads never share a pool.
class CommandBuffer {
public:
  explicit CommandBuffer(const Device &device);

  VkCommandBuffer get() const { return handle; }

  /// Forgets what was recorded before.
  Encoder begin();
  void end();

private:
  const Device &device;
  Owned<VkCommandPool> pool;
  VkCommandBuffer handle = VK_NULL_HANDLE;
};

/// Follows one submission at a time. Destroying it waits.
class Submission {
public:
  explicit Submission(const Device &device);
  ~Submission() { drain(); }

  /// The previous submission must have been waited for.
  void start(std::span<const VkCommandBuffer> commands,
             const Semaphores &semaphores = {});
  void start(const CommandBuffer &commands) {
    start(std::array{commands.get()});
  }
  void wait();
  /// Waits, where an error could not be reported.
  void drain() noexcept;

private:
  const Device &device;
  Owned<VkFence> fence;
  bool pending = false;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_COMMANDS_H
