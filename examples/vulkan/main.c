// Runs a program from one of the application's images to another, on its device
// and in its command buffer. The argument is invert.mlir, compiled.

#include "app.h"

#include <weft-c/vulkan.h>

#include <stdio.h>
#include <stdlib.h>

enum { kWidth = 3, kHeight = 2, kBytes = kWidth * kHeight * 4 };

static void check(weft_error *error) {
  if (error) {
    fprintf(stderr, "%s\n", weft_error_message(error));
    exit(1);
  }
}

static weft_device *open_together(App *app) {
  weft_vulkan_device borrowed = {.struct_size = sizeof borrowed,
                                 .get_instance_proc_addr =
                                     vkGetInstanceProcAddr,
                                 .instance = app->instance,
                                 .api_version = VK_API_VERSION_1_1,
                                 .queue_family = app->queue_family,
                                 .physical_device = app->physical_device};
  weft_vulkan_wishes *wishes;
  check(weft_vulkan_wishes_create(&borrowed, &wishes));
  app_open(app, weft_vulkan_wishes_info(wishes)); // Calls vkCreateDevice.

  borrowed.device = app->device;
  borrowed.create_info = &app->create_info;
  borrowed.queue = app->queue;
  weft_device *device;
  check(weft_vulkan_borrow_device(&borrowed, &device));
  weft_vulkan_wishes_destroy(wishes);
  return device;
}

static weft_buffer *lend(weft_device *device, VkImage image,
                         VkImageLayout layout) {
  weft_vulkan_image borrowed = {.struct_size = sizeof borrowed,
                                .image = image,
                                .format = VK_FORMAT_R8G8B8A8_UNORM,
                                .width = kWidth,
                                .height = kHeight,
                                .layout = layout};
  weft_buffer *buffer;
  check(weft_vulkan_borrow_image(device, &borrowed, &buffer));
  return buffer;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: engine invert.weft\n");
    return 2;
  }
  App app;
  app_start(&app, VK_API_VERSION_1_1);
  weft_device *device = open_together(&app);
  weft_program *program;
  weft_execution *execution;
  check(weft_program_load_file(device, argv[1], NULL, &program));
  check(weft_execution_create(program, &execution));

  uint8_t *pixels;
  VkBuffer host = app_buffer(&app, kBytes, &pixels);
  for (int i = 0; i < kBytes; ++i)
    pixels[i] = (uint8_t)(10 * i);
  VkImage camera = app_image(&app, VK_FORMAT_R8G8B8A8_UNORM, kWidth, kHeight);
  VkImage screen = app_image(&app, VK_FORMAT_R8G8B8A8_UNORM, kWidth, kHeight);
  app_begin(&app);
  app_change_layout(&app, camera, VK_IMAGE_LAYOUT_UNDEFINED,
                    VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
  app_upload(&app, host, camera, VK_IMAGE_ASPECT_COLOR_BIT, kWidth, kHeight);

  weft_buffer *in = lend(device, camera, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
  weft_buffer *out = lend(device, screen, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
  check(weft_execution_bind_input(execution, 0, in));
  check(weft_execution_bind_output(execution, 0, out));
  check(weft_vulkan_record(execution, app.commands));

  app_download(&app, screen, host, kWidth, kHeight);
  app_end(&app);
  app_submit(&app);
  for (int i = 0; i < kBytes; ++i)
    printf("%d%c", pixels[i], (i + 1) % (kWidth * 4) ? ' ' : '\n');

  weft_buffer_destroy(in);
  weft_buffer_destroy(out);
  weft_execution_destroy(execution);
  weft_program_destroy(program);
  weft_device_destroy(device);
  app_close(&app);
  return 0;
}
