// Lends Weft a device, memory and commands, and prints what vulkan.test checks.
// Its programs are in the working folder.

#include "Errors.h"
#include "app.h"
#include "weft-c/vulkan.h"

#include <string.h>

enum { kWidth = 6, kHeight = 4, kPixels = kWidth * kHeight, kGuard = 0xA5 };

static App app;
static weft_device *device;
static int locks, unlocks;

static void lock(void *count) { ++*(int *)count; }
static void unlock(void *count) { ++unlocks; }
static void remark(void *label, const char *message) {
  printf("%s: %s\n", (const char *)label, message);
}

static weft_vulkan_device describe(uint32_t version) {
  return (weft_vulkan_device){.struct_size = sizeof(weft_vulkan_device),
                              .get_instance_proc_addr = vkGetInstanceProcAddr,
                              .instance = app.instance,
                              .api_version = version,
                              .queue_family = app.queue_family,
                              .physical_device = app.physical_device,
                              .device = app.device,
                              .create_info = &app.create_info,
                              .queue = app.queue,
                              .lock_queue = lock,
                              .unlock_queue = unlock,
                              .user_data = &locks};
}

static void borrow(const char *label, uint32_t version) {
  weft_vulkan_device borrowed = describe(version);
  ok(weft_vulkan_borrow_device(&borrowed, &device));
  char *json;
  ok(weft_device_describe(device, &json));
  printf("%s: %s\n", label, strstr(json, "\"features\""));
  weft_json_destroy(json);
}

static void giveBack(void) {
  weft_device_destroy(device);
  app_close(&app);
}

static weft_execution *start(const char *path, weft_buffer *arena) {
  weft_program *program;
  weft_execution *execution;
  ok(weft_program_load_file(device, path, NULL, &program));
  ok(arena ? weft_execution_create_in(program, arena, &execution)
           : weft_execution_create(program, &execution));
  weft_program_destroy(program);
  return execution;
}

static weft_buffer *lendRange(weft_vulkan_buffer range) {
  range.struct_size = sizeof range;
  weft_buffer *buffer;
  ok(weft_vulkan_borrow_buffer(device, &range, &buffer));
  return buffer;
}

static weft_buffer *lendImage(VkImage image, VkFormat format, uint32_t plane,
                              VkImageLayout layout) {
  weft_vulkan_image borrowed = {sizeof borrowed, image, format, kWidth,
                                kHeight,         plane, layout, 0};
  weft_buffer *buffer;
  ok(weft_vulkan_borrow_image(device, &borrowed, &buffer));
  return buffer;
}

/// The execution then holds the only reference to each.
static void bind(weft_execution *execution, size_t index, weft_buffer *input,
                 weft_buffer *output) {
  ok(weft_execution_bind_input(execution, index, input));
  ok(weft_execution_bind_output(execution, index, output));
  weft_buffer_destroy(input);
  weft_buffer_destroy(output);
}

static uint8_t pattern(size_t i) { return (uint8_t)((i * 37 + 11) % 101); }

static VkBuffer makePattern(size_t bytes, uint8_t **mapped) {
  VkBuffer buffer = app_buffer(&app, bytes, mapped);
  for (size_t i = 0; i < bytes; ++i)
    (*mapped)[i] = pattern(i);
  return buffer;
}

/// Reads and writes rows at these offsets of one buffer, and nothing else.
static void testRanges(const char *label, size_t from, size_t to,
                       size_t pitch) {
  enum { kRow = kWidth * 4, kBytes = 1024 };
  uint8_t *bytes, wanted[kBytes];
  VkBuffer buffer = app_buffer(&app, kBytes, &bytes);
  memset(bytes, kGuard, kBytes);
  memset(wanted, kGuard, kBytes);
  for (size_t i = 0; i < kHeight * kRow; ++i) {
    size_t at = i / kRow * pitch + i % kRow;
    bytes[from + at] = wanted[from + at] = pattern(i);
    wanted[to + at] = ~pattern(i);
  }
  size_t span = (kHeight - 1) * pitch + kRow;
  weft_execution *execution = start("rgba.weft", NULL);
  bind(execution, 0,
       lendRange((weft_vulkan_buffer){0, buffer, from, span, kRow, pitch}),
       lendRange((weft_vulkan_buffer){0, buffer, to, span, kRow, pitch}));
  weft_error *error = weft_execution_run(execution);
  if (error)
    refused(error);
  else
    printf("%s: %d wrong\n", label, memcmp(bytes, wanted, kBytes) != 0);
  weft_execution_destroy(execution);
}

/// `flipped` has the bits that the program changes in every two bytes.
static void testImages(const char *path, VkFormat from, VkFormat to,
                       size_t texelBytes, uint16_t flipped,
                       VkImageLayout layout) {
  uint8_t *bytes;
  VkBuffer host = makePattern(kPixels * texelBytes, &bytes);
  VkImage input = app_image(&app, from, kWidth, kHeight),
          output = app_image(&app, to, kWidth, kHeight);
  weft_execution *execution = start(path, NULL);
  bind(execution, 0, lendImage(input, from, 0, layout),
       lendImage(output, to, 0, layout));
  app_begin(&app);
  app_change_layout(&app, input, VK_IMAGE_LAYOUT_UNDEFINED,
                    VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
  app_upload(&app, host, input, VK_IMAGE_ASPECT_COLOR_BIT, kWidth, kHeight);
  app_change_layout(&app, input, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, layout);
  // Twice, since the first run must leave the input as it found it.
  ok(weft_vulkan_record(execution, app.commands));
  ok(weft_vulkan_record(execution, app.commands));
  app_change_layout(&app, output, layout, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
  app_download(&app, output, host, kWidth, kHeight);
  app_end(&app);
  app_submit(&app);
  int wrong = 0;
  for (size_t i = 0; i < kPixels * texelBytes; ++i)
    wrong += bytes[i] != (uint8_t)(pattern(i) ^ flipped >> i % 2 * 8);
  printf("%s: %d wrong\n", path, wrong);
  weft_execution_destroy(execution);
}

static void testNv12(void) {
  const VkFormat nv12 = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM;
  const VkImageLayout layout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
  uint8_t *luma, *chroma;
  VkBuffer y = makePattern(kPixels, &luma),
           uv = makePattern(kPixels / 2, &chroma);
  VkImage input = app_image(&app, nv12, kWidth, kHeight),
          grey = app_image(&app, VK_FORMAT_R8_UNORM, kWidth, kHeight);
  weft_execution *execution = start("nv12.weft", NULL);
  bind(execution, 0, lendImage(input, nv12, 0, layout),
       lendImage(grey, VK_FORMAT_R8_UNORM, 0,
                 VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL));
  bind(execution, 1, lendImage(input, nv12, 1, layout),
       lendRange((weft_vulkan_buffer){.buffer = uv, .bytes = kPixels / 2}));
  app_begin(&app);
  app_change_layout(&app, input, VK_IMAGE_LAYOUT_UNDEFINED, layout);
  app_upload(&app, y, input, VK_IMAGE_ASPECT_PLANE_0_BIT, kWidth, kHeight);
  app_upload(&app, uv, input, VK_IMAGE_ASPECT_PLANE_1_BIT, kWidth / 2,
             kHeight / 2);
  ok(weft_vulkan_record(execution, app.commands));
  app_download(&app, grey, y, kWidth, kHeight);
  app_end(&app);
  app_submit(&app);
  int wrong = 0;
  for (size_t i = 0; i < kPixels; ++i)
    wrong += luma[i] + pattern(i) != 255 ||
             (i < kPixels / 2 && chroma[i] + pattern(i) != 255);
  printf("nv12: %d wrong\n", wrong);

  weft_buffer *plane = lendImage(input, nv12, 0, layout);
  refused(weft_execution_bind_output(execution, 0, plane));
  refused(weft_execution_bind_input(execution, 1, plane));
  refused(weft_buffer_write(plane, 0, luma, 1));
  weft_buffer_destroy(plane);
  weft_execution_destroy(execution);
}

/// A network on a frame with a row pitch, through the application's arena.
static void testNetwork(void) {
  enum { kRow = 12, kPitch = 16, kArena = 1024 };
  uint8_t *frame, *scratch, dense[2 * kRow];
  VkBuffer buffer = makePattern(2 * kPitch, &frame),
           memory = app_buffer(&app, 2 * kArena, &scratch);
  for (int i = 0; i < 2 * kRow; ++i)
    dense[i] = frame[i / kRow * kPitch + i % kRow];
  memset(scratch, kGuard, 2 * kArena);
  weft_buffer *arena = lendRange((weft_vulkan_buffer){
      .buffer = memory, .offset = kArena, .bytes = kArena});
  weft_execution *execution = start("network.weft", arena);
  float byHost[6], byPitch[6];
  ok(weft_execution_call(execution, (const void *[]){dense},
                         (void *[]){byHost}));
  ok(weft_execution_poison(execution));
  bind(execution, 0,
       lendRange((weft_vulkan_buffer){0, buffer, 0, 2 * kPitch, kRow, kPitch}),
       NULL);
  ok(weft_execution_run(execution));
  ok(weft_buffer_read(weft_execution_output(execution, 0), 0, byPitch,
                      sizeof byPitch));
  int wrong = 0;
  for (int i = 0; i < 6; ++i)
    wrong += byHost[i] != byPitch[i];
  printf("network: %g, %d wrong, arena used: %d, kept to: %d\n", byPitch[5],
         wrong, scratch[kArena] != 0xFF, scratch[kArena - 1] == kGuard);

  ok(weft_execution_bind_output(execution, 0, arena));
  refused(weft_execution_run(execution));
  weft_execution_destroy(execution);
  weft_buffer_destroy(arena);

  weft_program *program;
  ok(weft_program_load_file(device, "network.weft", NULL, &program));
  arena = lendRange((weft_vulkan_buffer){
      .buffer = memory, .bytes = weft_program_arena_bytes(program) - 1});
  refused(weft_execution_create_in(program, arena, &execution));
  weft_buffer_destroy(arena);
  weft_program_destroy(program);
}

static int32_t readCount(weft_execution *execution) {
  int32_t count;
  ok(weft_state_read(weft_execution_state(execution, 0), 0, &count,
                     sizeof count));
  return count;
}

/// The application's commands and Weft's own take turns with one state.
static void testReplay(void) {
  weft_execution *execution = start("count.weft", NULL);
  ok(weft_execution_run(execution));
  app_begin(&app);
  ok(weft_vulkan_record(execution, app.commands));
  app_end(&app);
  // More sets of buffers than an execution keeps commands for.
  for (int i = 0; i < 40; ++i) {
    weft_buffer *output;
    ok(weft_buffer_create(device, 4, &output));
    ok(weft_execution_run_on(execution, &output, 1));
    weft_buffer_destroy(output);
    app_submit(&app);
  }
  printf("runs counted: %d\n", readCount(execution));
  weft_execution_destroy(execution);
}

static void testSemaphores(void) {
  VkSemaphoreTypeCreateInfo type = {
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  VkSemaphoreCreateInfo info = {.sType =
                                    VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
  VkSemaphore binary, timeline;
  vkCreateSemaphore(app.device, &info, NULL, &binary);
  info.pNext = &type;
  vkCreateSemaphore(app.device, &info, NULL, &timeline);

  weft_execution *execution = start("count.weft", NULL);
  weft_vulkan_semaphore ready = {timeline, 1}, between = {binary, 0},
                        done = {timeline, 2};
  ok(weft_vulkan_submit(execution, &ready, 1, &between, 1));
  VkSemaphoreSignalInfo signal = {.sType =
                                      VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO,
                                  .semaphore = timeline,
                                  .value = 1};
  vkSignalSemaphore(app.device, &signal);
  ok(weft_vulkan_submit(execution, &between, 1, &done, 1));
  VkSemaphoreWaitInfo wait = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                              .semaphoreCount = 1,
                              .pSemaphores = &timeline,
                              .pValues = &done.value};
  VkResult result = vkWaitSemaphores(app.device, &wait, 60000000000);
  printf("signalled: %d, runs: %d\n", result == VK_SUCCESS,
         readCount(execution));
  weft_execution_destroy(execution);
  vkDestroySemaphore(app.device, binary, NULL);
  vkDestroySemaphore(app.device, timeline, NULL);
}

static void writeNumber(weft_execution *execution, int32_t number) {
  ok(weft_buffer_write(weft_execution_input(execution, 0), 0, &number,
                       sizeof number));
}

/// Weft's own run of this loop takes several submissions, and the application's
/// takes one.
static void testLoops(void) {
  weft_execution *endless = start("endless.weft", NULL);
  weft_execution *execution = start("bounded.weft", NULL);
  writeNumber(execution, 3);
  ok(weft_execution_run(execution));
  writeNumber(execution, 5);
  app_begin(&app);
  refused(weft_vulkan_record(endless, app.commands));
  ok(weft_vulkan_record(execution, app.commands));
  app_end(&app);
  app_submit(&app);
  app_submit(&app);
  int32_t rows[3];
  ok(weft_state_read(weft_execution_state(execution, 1), 0, rows, sizeof rows));
  printf("logged: %d rows, %d %d %d\n", readCount(execution), rows[0], rows[1],
         rows[2]);
  weft_execution_destroy(execution);
  weft_execution_destroy(endless);
}

static void testMemoryAndCommands(void) {
  VkPhysicalDeviceVulkan12Features newer = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .storageBuffer8BitAccess = VK_TRUE,
      .timelineSemaphore = VK_TRUE};
  VkPhysicalDeviceVulkan11Features older = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
      .pNext = &newer,
      .samplerYcbcrConversion = VK_TRUE};
  app_start(&app, VK_API_VERSION_1_2);
  app_open(&app,
           &(VkDeviceCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .pNext = &older});
  borrow("core features", VK_API_VERSION_1_2);

  weft_device_set_diagnostic_handler(device, remark, "remark");
  testRanges("aligned", 256, 512, kWidth * 4);
  testRanges("misaligned", 1, 512, kWidth * 4);
  weft_device_set_diagnostic_handler(device, NULL, NULL);
  testRanges("pitched", 3, 401, 41);
  testRanges("overlapping", 256, 272, kWidth * 4);

  const VkImageLayout sampled = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
  const VkFormat rgba = VK_FORMAT_R8G8B8A8_UNORM,
                 halves = VK_FORMAT_R16G16B16A16_SFLOAT;
  testImages("rgba.weft", rgba, rgba, 4, 0xFFFF, sampled);
  testImages("rgba.weft", VK_FORMAT_B8G8R8A8_UNORM, rgba, 4, 0xFFFF,
             VK_IMAGE_LAYOUT_GENERAL);
  testImages("halves.weft", halves, halves, 8, 0x8000, sampled);
  testNv12();
  testNetwork();
  testReplay();
  testSemaphores();
  testLoops();
  printf("queue locked: %d, and unlocked as often: %d\n", locks > 0,
         locks == unlocks);
  giveBack();
}

static void testFeatures(void) {
  app_start(&app, VK_API_VERSION_1_1);
  app_open(&app, &(VkDeviceCreateInfo){
                     .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO});
  borrow("no features", VK_API_VERSION_1_1);
  weft_program *program;
  refused(weft_program_load_file(device, "demanding.weft", NULL, &program));
  weft_vulkan_device ancient = describe(VK_API_VERSION_1_0);
  refused(weft_vulkan_borrow_device(&ancient, &device));
  giveBack();

  app_start(&app, VK_API_VERSION_1_3);
  weft_vulkan_device physical = describe(VK_API_VERSION_1_3);
  weft_vulkan_wishes *wishes;
  ok(weft_vulkan_wishes_create(&physical, &wishes));
  app_open(&app, weft_vulkan_wishes_info(wishes));
  borrow("all wishes", VK_API_VERSION_1_3);
  weft_vulkan_wishes_destroy(wishes);
  weft_execution *execution = start("demanding.weft", NULL);
  ok(weft_execution_run(execution));
  weft_execution_destroy(execution);
  giveBack();
}

int main(void) {
  testFeatures();
  testMemoryAndCommands();
  return 0;
}
