#ifndef WEFT_RUNTIME_ADAPTER_H
#define WEFT_RUNTIME_ADAPTER_H

#include "Instance.h"
#include "Types.h"

#include <memory>
#include <optional>
#include <vector>

namespace weft::runtime {

/// The optional features that kernels use, in the form Vulkan asks and tells.
struct Features {
  VkPhysicalDeviceShaderFloat16Int8Features arithmetic{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES};
  VkPhysicalDeviceShaderIntegerDotProductFeatures dotProduct{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES};
  VkPhysicalDevice8BitStorageFeatures storage8{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES};
  VkPhysicalDevice16BitStorageFeatures storage16{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES};
  VkPhysicalDeviceSubgroupSizeControlFeatures subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
  VkPhysicalDeviceVulkanMemoryModelFeatures memoryModel{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
};

/// What a kernel can be promised about its subgroups.
struct Subgroups {
  /// Full subgroups of any power of two in this range; zeros if of none.
  uint32_t minSize = 0, maxSize = 0;
  uint32_t preferredSize = 0;
  uint32_t maxPerGroup = UINT32_MAX;
  /// Whether a pipeline has to ask for its size.
  bool sizeIsRequested = false;
};

/// A physical device and what it offers. Learning this opens nothing.
struct Adapter {
  /// Nothing if the device is older than Vulkan 1.1 or cannot compute.
  static std::optional<Adapter> query(std::shared_ptr<const Instance> instance,
                                      VkPhysicalDevice handle);

  const char *getName() const { return properties.deviceName; }
  bool isSoftware() const {
    return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  }
  uint32_t getMaxThreads() const;
  uint32_t getMaxStorageBuffers() const;
  /// The size of the largest heap of device memory.
  uint64_t getMemoryBytes() const;
  Json describe() const;

  std::shared_ptr<const Instance> instance;
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  size_t index = 0;
  std::string driver;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  uint64_t maxAllocationBytes = 0;
  uint32_t computeUnits = 0;
  uint32_t queueFamily = 0;
  uint32_t timestampBits = 0;
  Subgroups subgroups;

  /// What opening the device enables.
  std::vector<const char *> extensions;
  Features features;
  /// The same, as programs and targets name it.
  std::vector<std::string_view> featureNames;
  std::vector<format::MatrixShape> matrixShapes;
};

/// Every usable device; never none.
std::vector<Adapter> listAdapters();

/// `selector` is an index, part of a name, or empty for the best device.
Adapter selectAdapter(std::string_view selector);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_ADAPTER_H
