#include "app.h"

#include <stdio.h>
#include <stdlib.h>

static void check(VkResult result) {
  if (result < 0) {
    fprintf(stderr, "Vulkan failed with %d\n", result);
    exit(1);
  }
}

void app_start(App *app, uint32_t api_version) {
  *app = (App){0};
  VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .apiVersion = api_version};
  VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                               .pApplicationInfo = &application};
  check(vkCreateInstance(&info, NULL, &app->instance));
  uint32_t count = 1;
  check(
      vkEnumeratePhysicalDevices(app->instance, &count, &app->physical_device));
  check(count ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED);

  VkQueueFamilyProperties families[16];
  count = 16;
  vkGetPhysicalDeviceQueueFamilyProperties(app->physical_device, &count,
                                           families);
  while (app->queue_family + 1 < count &&
         !(families[app->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT))
    ++app->queue_family;
}

void app_open(App *app, const VkDeviceCreateInfo *wanted) {
  static const float priority = 1;
  app->queue_info = (VkDeviceQueueCreateInfo){
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueFamilyIndex = app->queue_family,
      .queueCount = 1,
      .pQueuePriorities = &priority};
  app->create_info = *wanted;
  app->create_info.queueCreateInfoCount = 1;
  app->create_info.pQueueCreateInfos = &app->queue_info;
  check(vkCreateDevice(app->physical_device, &app->create_info, NULL,
                       &app->device));
  vkGetDeviceQueue(app->device, app->queue_family, 0, &app->queue);

  VkCommandPoolCreateInfo pool = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .queueFamilyIndex = app->queue_family};
  check(vkCreateCommandPool(app->device, &pool, NULL, &app->pool));
  VkCommandBufferAllocateInfo commands = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = app->pool,
      .commandBufferCount = 1};
  check(vkAllocateCommandBuffers(app->device, &commands, &app->commands));
}

void app_close(App *app) {
  vkDestroyCommandPool(app->device, app->pool, NULL);
  for (int i = 0; i < app->object_count; ++i) {
    vkDestroyBuffer(app->device, app->objects[i].buffer, NULL);
    vkDestroyImage(app->device, app->objects[i].image, NULL);
    vkFreeMemory(app->device, app->objects[i].memory, NULL);
  }
  vkDestroyDevice(app->device, NULL);
  vkDestroyInstance(app->instance, NULL);
}

static VkDeviceMemory allocate(App *app, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags flags) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(app->physical_device, &memory);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) ||
         (memory.memoryTypes[type].propertyFlags & flags) != flags)
    ++type;
  VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                               .allocationSize = needs.size,
                               .memoryTypeIndex = type};
  check(app->object_count < kAppMostObjects ? VK_SUCCESS
                                            : VK_ERROR_TOO_MANY_OBJECTS);
  check(vkAllocateMemory(app->device, &info, NULL,
                         &app->objects[app->object_count].memory));
  return app->objects[app->object_count].memory;
}

VkBuffer app_buffer(App *app, VkDeviceSize bytes, uint8_t **mapped) {
  VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                             .size = bytes,
                             .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer buffer;
  check(vkCreateBuffer(app->device, &info, NULL, &buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(app->device, buffer, &needs);
  VkDeviceMemory memory = allocate(app, needs,
                                   VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                       VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  check(vkBindBufferMemory(app->device, buffer, memory, 0));
  check(vkMapMemory(app->device, memory, 0, VK_WHOLE_SIZE, 0, (void **)mapped));
  return app->objects[app->object_count++].buffer = buffer;
}

VkImage app_image(App *app, VkFormat format, uint32_t width, uint32_t height) {
  VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                            .imageType = VK_IMAGE_TYPE_2D,
                            .format = format,
                            .extent = {width, height, 1},
                            .mipLevels = 1,
                            .arrayLayers = 1,
                            .samples = VK_SAMPLE_COUNT_1_BIT,
                            .usage = VK_IMAGE_USAGE_SAMPLED_BIT |
                                     VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                     VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  VkImage image;
  check(vkCreateImage(app->device, &info, NULL, &image));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(app->device, image, &needs);
  check(vkBindImageMemory(app->device, image, allocate(app, needs, 0), 0));
  return app->objects[app->object_count++].image = image;
}

void app_begin(App *app) {
  VkCommandBufferBeginInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkResetCommandPool(app->device, app->pool, 0));
  check(vkBeginCommandBuffer(app->commands, &info));
}

void app_change_layout(App *app, VkImage image, VkImageLayout from,
                       VkImageLayout to) {
  VkImageMemoryBarrier change = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
      .oldLayout = from,
      .newLayout = to,
      .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .image = image,
      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  vkCmdPipelineBarrier(app->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL,
                       1, &change);
}

void app_upload(App *app, VkBuffer from, VkImage to, VkImageAspectFlags aspect,
                uint32_t width, uint32_t height) {
  VkBufferImageCopy region = {.imageSubresource = {aspect, 0, 0, 1},
                              .imageExtent = {width, height, 1}};
  vkCmdCopyBufferToImage(app->commands, from, to,
                         VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region);
}

void app_download(App *app, VkImage from, VkBuffer to, uint32_t width,
                  uint32_t height) {
  VkBufferImageCopy region = {
      .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
      .imageExtent = {width, height, 1}};
  vkCmdCopyImageToBuffer(app->commands, from,
                         VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, to, 1, &region);
}

void app_end(App *app) {
  VkMemoryBarrier visible = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                             .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                             .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(app->commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                       VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &visible, 0, NULL, 0,
                       NULL);
  check(vkEndCommandBuffer(app->commands));
}

void app_submit(App *app) {
  VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                       .commandBufferCount = 1,
                       .pCommandBuffers = &app->commands};
  check(vkQueueSubmit(app->queue, 1, &info, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(app->queue));
}
