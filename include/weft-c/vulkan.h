// Runs programs on an application's own Vulkan device, buffers and images.
// The rules of runtime.h apply. Weft never destroys what it borrows, which must
// outlive every Weft object that uses it.

#ifndef WEFT_C_VULKAN_H
#define WEFT_C_VULKAN_H

#include "weft-c/runtime.h"

#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

//===-- Devices -----------------------------------------------------------===//

typedef struct weft_vulkan_device {
  size_t struct_size;
  PFN_vkGetInstanceProcAddr get_instance_proc_addr;
  VkInstance instance;
  /// The `apiVersion` that the instance was created with: 1.1 or later.
  uint32_t api_version;
  /// The family of `queue`, which must be able to compute.
  uint32_t queue_family;
  VkPhysicalDevice physical_device;

  VkDevice device;
  /// What the device was created with. Weft uses the extensions and features
  /// that it enables, and no others. Null stands for none.
  const VkDeviceCreateInfo *create_info;
  VkQueue queue;
  /// Called around each of Weft's submissions, if the application uses `queue`
  /// on other threads. Give both or neither.
  void (*lock_queue)(void *user_data);
  void (*unlock_queue)(void *user_data);
  void *user_data;
} weft_vulkan_device;

/// The extensions and features that Weft can make use of on a physical device.
typedef struct weft_vulkan_wishes weft_vulkan_wishes;

/// Reads the fields of `device` up to `physical_device`, except `queue_family`.
WEFT_RUNTIME_API weft_error *
weft_vulkan_wishes_create(const weft_vulkan_device *device,
                          weft_vulkan_wishes **wishes);
WEFT_RUNTIME_API void weft_vulkan_wishes_destroy(weft_vulkan_wishes *wishes);

/// Their extension names and `pNext` chain, to copy into the application's own.
/// It has no queues, and lives as long as `wishes`. All of it is optional.
WEFT_RUNTIME_API const VkDeviceCreateInfo *
weft_vulkan_wishes_info(const weft_vulkan_wishes *wishes);

/// weft_device_describe then tells which features programs may use.
WEFT_RUNTIME_API weft_error *
weft_vulkan_borrow_device(const weft_vulkan_device *borrowed,
                          weft_device **device);

//===-- Buffers and images ------------------------------------------------===//

typedef struct weft_vulkan_buffer {
  size_t struct_size;
  /// It needs the usages STORAGE_BUFFER, TRANSFER_SRC and TRANSFER_DST.
  VkBuffer buffer;
  /// The range that Weft may read and write.
  uint64_t offset, bytes;
  /// Zeros for a dense tensor. Otherwise the tensor is cut into rows of
  /// `row_bytes`, which start `row_pitch` apart. What lies between is kept.
  uint64_t row_bytes, row_pitch;
} weft_vulkan_buffer;

/// Kernels bind the range directly if it is dense, starts at a multiple of 16
/// and of `minStorageBufferOffsetAlignment`, and holds the tensor's size
/// rounded up to 16 bytes. Otherwise each run copies it on the device.
WEFT_RUNTIME_API weft_error *
weft_vulkan_borrow_buffer(weft_device *device,
                          const weft_vulkan_buffer *borrowed,
                          weft_buffer **buffer);

typedef struct weft_vulkan_image {
  size_t struct_size;
  /// Two-dimensional, with one sample. An input needs the usage TRANSFER_SRC,
  /// and an output TRANSFER_DST. Its first level and layer are used, whole.
  VkImage image;
  /// A tensor of [height, width, channels] holds the texels as they are stored:
  ///   R8_UNORM                              u8, 1 channel
  ///   R8G8B8A8_ and B8G8R8A8_UNORM, _SRGB   u8, 4 channels, in that order
  ///   R16G16B16A16_SFLOAT                   f16, 4 channels
  ///   G8_B8R8_2PLANE_420_UNORM (NV12)       u8, 1 channel in plane 0, and 2 at
  ///                                         half the size in plane 1; inputs
  ///                                         only
  VkFormat format;
  uint32_t width, height, plane;
  /// An input's layout before a run, and every image's layout after it.
  VkImageLayout layout;
  uint32_t reserved;
} weft_vulkan_image;

/// A buffer that can only be bound to an input or an output. Each run copies it
/// on the device.
WEFT_RUNTIME_API weft_error *
weft_vulkan_borrow_image(weft_device *device, const weft_vulkan_image *borrowed,
                         weft_buffer **buffer);

//===-- Running -----------------------------------------------------------===//

/// Records one run into `commands`, outside a render pass, with barriers
/// against all that comes before and after it. It changes the bound compute
/// pipeline and descriptor set. The commands may be submitted any number of
/// times, while the execution and the buffers and states bound to it live.
WEFT_RUNTIME_API weft_error *weft_vulkan_record(weft_execution *execution,
                                                VkCommandBuffer commands);

typedef struct weft_vulkan_semaphore {
  VkSemaphore semaphore;
  /// For a timeline semaphore; zero for a binary one.
  uint64_t value;
} weft_vulkan_semaphore;

/// As weft_execution_submit, between semaphores.
WEFT_RUNTIME_API weft_error *
weft_vulkan_submit(weft_execution *execution,
                   const weft_vulkan_semaphore *waits, size_t wait_count,
                   const weft_vulkan_semaphore *signals, size_t signal_count);

#ifdef __cplusplus
}
#endif

#endif // WEFT_C_VULKAN_H
