// Stands for an application's own Vulkan code. None of it knows of Weft.

#ifndef APP_H
#define APP_H

#include <vulkan/vulkan_core.h>

enum { kAppMostObjects = 32 };

typedef struct App {
  VkInstance instance;
  VkPhysicalDevice physical_device;
  uint32_t queue_family;
  VkDeviceCreateInfo create_info;
  VkDeviceQueueCreateInfo queue_info;
  VkDevice device;
  VkQueue queue;
  VkCommandPool pool;
  VkCommandBuffer commands;
  struct {
    VkBuffer buffer;
    VkImage image;
    VkDeviceMemory memory;
  } objects[kAppMostObjects];
  int object_count;
} App;

/// Creates the instance, and picks a physical device and a queue family.
void app_start(App *app, uint32_t api_version);
/// Creates the device, with the extensions and features of `wanted`.
void app_open(App *app, const VkDeviceCreateInfo *wanted);
void app_close(App *app);

/// A buffer that the host sees at `*mapped`.
VkBuffer app_buffer(App *app, VkDeviceSize bytes, uint8_t **mapped);
VkImage app_image(App *app, VkFormat format, uint32_t width, uint32_t height);

void app_begin(App *app);
void app_change_layout(App *app, VkImage image, VkImageLayout from,
                       VkImageLayout to);
/// Records a copy between a plane of an image and a buffer. The image must be
/// in the layout for transfers in that direction.
void app_upload(App *app, VkBuffer from, VkImage to, VkImageAspectFlags aspect,
                uint32_t width, uint32_t height);
void app_download(App *app, VkImage from, VkBuffer to, uint32_t width,
                  uint32_t height);
void app_end(App *app);
/// Submits the commands, and waits for them.
void app_submit(App *app);

#endif // APP_H
