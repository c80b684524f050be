#ifndef WEFT_RUNTIME_VULKAN_VULKAN_H
#define WEFT_RUNTIME_VULKAN_VULKAN_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <string_view>

// Headers before 1.3.255 lack this extension. Its enumerations took over the
// values of NVIDIA's, which those headers have.
#ifndef VK_KHR_cooperative_matrix
// NOLINTBEGIN
#define VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME "VK_KHR_cooperative_matrix"
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR      \
  VkStructureType(1000506000)
#define VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR                    \
  VkStructureType(1000506001)

struct VkPhysicalDeviceCooperativeMatrixFeaturesKHR {
  VkStructureType sType;
  void *pNext;
  VkBool32 cooperativeMatrix;
  VkBool32 cooperativeMatrixRobustBufferAccess;
};

struct VkCooperativeMatrixPropertiesKHR {
  VkStructureType sType;
  void *pNext;
  uint32_t MSize, NSize, KSize;
  VkComponentTypeNV AType, BType, CType, ResultType;
  VkBool32 saturatingAccumulation;
  VkScopeNV scope;
};

using PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR =
    VkResult(VKAPI_PTR *)(VkPhysicalDevice, uint32_t *,
                          VkCooperativeMatrixPropertiesKHR *);
// NOLINTEND
#endif

// Headers before 1.3.276 lack this one.
#ifndef VK_KHR_shader_float_controls2
// NOLINTBEGIN
#define VK_KHR_SHADER_FLOAT_CONTROLS_2_EXTENSION_NAME                          \
  "VK_KHR_shader_float_controls2"
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES_KHR \
  VkStructureType(1000528000)

struct VkPhysicalDeviceShaderFloatControls2FeaturesKHR {
  VkStructureType sType;
  void *pNext;
  VkBool32 shaderFloatControls2;
};
// NOLINTEND
#endif

// clang-format off
#define WEFT_INSTANCE_FUNCTIONS(X)                                             \
  X(vkCreateDevice)                                                            \
  X(vkDestroyInstance)                                                         \
  X(vkEnumerateDeviceExtensionProperties)                                      \
  X(vkEnumeratePhysicalDevices)                                                \
  X(vkGetDeviceProcAddr)                                                       \
  X(vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)                         \
  X(vkGetPhysicalDeviceFeatures2)                                              \
  X(vkGetPhysicalDeviceMemoryProperties)                                       \
  X(vkGetPhysicalDeviceProperties)                                             \
  X(vkGetPhysicalDeviceProperties2)                                            \
  X(vkGetPhysicalDeviceQueueFamilyProperties)

#define WEFT_DEVICE_FUNCTIONS(X)                                               \
  X(vkAllocateCommandBuffers)                                                  \
  X(vkAllocateDescriptorSets)                                                  \
  X(vkAllocateMemory)                                                          \
  X(vkBeginCommandBuffer)                                                      \
  X(vkBindBufferMemory)                                                        \
  X(vkCmdBindDescriptorSets)                                                   \
  X(vkCmdBindPipeline)                                                         \
  X(vkCmdCopyBuffer)                                                           \
  X(vkCmdCopyBufferToImage)                                                    \
  X(vkCmdCopyImageToBuffer)                                                    \
  X(vkCmdDispatch)                                                             \
  X(vkCmdDispatchIndirect)                                                     \
  X(vkCmdFillBuffer)                                                           \
  X(vkCmdPipelineBarrier)                                                      \
  X(vkCmdPushConstants) \
  X(vkCmdResetQueryPool)                                                       \
  X(vkCmdUpdateBuffer)                                                         \
  X(vkCmdWriteTimestamp)                                                       \
  X(vkCreateBuffer)                                                            \
  X(vkCreateCommandPool)                                                       \
  X(vkCreateComputePipelines)                                                  \
  X(vkCreateDescriptorPool)                                                    \
  X(vkCreateDescriptorSetLayout)                                               \
  X(vkCreateFence)                                                             \
  X(vkCreatePipelineCache)                                                     \
  X(vkCreatePipelineLayout)                                                    \
  X(vkCreateQueryPool)                                                         \
  X(vkCreateShaderModule)                                                      \
  X(vkDestroyBuffer)                                                           \
  X(vkDestroyCommandPool)                                                      \
  X(vkDestroyDescriptorPool)                                                   \
  X(vkDestroyDescriptorSetLayout)                                              \
  X(vkDestroyDevice)                                                           \
  X(vkDestroyFence)                                                            \
  X(vkDestroyPipeline)                                                         \
  X(vkDestroyPipelineCache)                                                    \
  X(vkDestroyPipelineLayout)                                                   \
  X(vkDestroyQueryPool)                                                        \
  X(vkDestroyShaderModule)                                                     \
  X(vkDeviceWaitIdle)                                                          \
  X(vkEndCommandBuffer)                                                        \
  X(vkFlushMappedMemoryRanges)                                                 \
  X(vkFreeMemory)                                                              \
  X(vkGetBufferMemoryRequirements)                                             \
  X(vkGetDeviceQueue)                                                          \
  X(vkGetFenceStatus)                                                          \
  X(vkGetPipelineCacheData)                                                    \
  X(vkGetQueryPoolResults)                                                     \
  X(vkInvalidateMappedMemoryRanges)                                            \
  X(vkMapMemory)                                                               \
  X(vkQueueSubmit)                                                             \
  X(vkResetCommandPool)                                                        \
  X(vkResetFences)                                                             \
  X(vkUpdateDescriptorSets)                                                    \
  X(vkWaitForFences)
// clang-format on

namespace weft::runtime {

#define WEFT_DECLARE(name) PFN_##name name = nullptr;
struct InstanceFunctions {
  WEFT_INSTANCE_FUNCTIONS(WEFT_DECLARE)
};
struct DeviceFunctions {
  WEFT_DEVICE_FUNCTIONS(WEFT_DECLARE)
};
#undef WEFT_DECLARE

/// Fails with "cannot <action>: <cause>" if `result` is an error.
void check(VkResult result, std::string_view action);

/// Links `link` into the pNext chain of `head`.
template <typename Head, typename Link>
void chain(Head &head, Link &link) {
  link.pNext = const_cast<void *>(head.pNext);
  head.pNext = &link;
}

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_VULKAN_H
