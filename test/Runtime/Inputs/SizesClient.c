// Runs rows.mlir at many sizes, and prints what sizes.test checks.
//   weft-sizes-client PROGRAM

#include "Errors.h"
#include "app.h"
#include "weft-c/simulator.h"
#include "weft-c/vulkan.h"

#include <string.h>

enum { kMaxElements = 1 << 17, kMaxFileBytes = 1 << 16 };

static char file[kMaxFileBytes];
static size_t fileBytes;
static float x[kMaxElements], row[kMaxElements], odd[9], y[kMaxElements];
static const void *const inputs[] = {x, row, odd};
static void *const outputs[] = {y};

/// It lasts until the next call.
static const int64_t *const *shapes(int64_t h, int64_t w, int64_t rowLength,
                                    int64_t oddLength) {
  static int64_t extents[5];
  static const int64_t *const pointers[] = {extents, extents + 2, extents + 3};
  memcpy(extents, (int64_t[]){h, w, rowLength, oddLength, 1}, sizeof extents);
  return pointers;
}

static void resize(weft_execution *execution, int64_t h, int64_t w) {
  ok(weft_execution_set_input_shapes(execution, shapes(h, w, w, 3)));
}

/// Also poisons the results for the next run.
static int countWrong(float *results, int64_t h, int64_t w, float rows) {
  int wrong = 0;
  for (int64_t i = 0; i < h * w; ++i)
    wrong += results[i] != x[i] + rows * row[i % w];
  memset(results, 0xFF, h * w * sizeof(float));
  return wrong;
}

static int call(weft_execution *execution, int64_t h, int64_t w) {
  resize(execution, h, w);
  ok(weft_execution_poison(execution));
  ok(weft_execution_call(execution, inputs, outputs));
  return countWrong(y, h, w, 5);
}

static void describe(const weft_program *program) {
  for (size_t i = 0; i < weft_program_dim_count(program); ++i) {
    const weft_dim_info *dim = weft_program_dim(program, i);
    printf("%s: %d to %d by %d, typically %d\n", dim->name, (int)dim->min,
           (int)dim->max, (int)dim->multiple, (int)dim->typical);
  }
  const weft_tensor_info *input = weft_program_input(program, 2);
  for (size_t axis = 0; axis < input->rank; ++axis)
    printf("axis: %d, which is %s, from %d to %d\n", (int)input->shape[axis],
           input->extents[axis].expression, (int)input->extents[axis].min,
           (int)input->extents[axis].max);
}

static void testWithoutDevice(void) {
  char *json;
  ok(weft_describe_program(file, fileBytes, &json));
  puts(json);
  weft_json_destroy(json);
  weft_sizes *sizes;
  ok(weft_sizes_create(file, fileBytes, 0, &sizes));
  printf("no size yet: %d\n",
         !weft_sizes_output(sizes, 0) && weft_sizes_dim(sizes, 0) == -1);
  for (int64_t h = 2; h <= 200; h *= 100) {
    ok(weft_sizes_set_input_shapes(sizes, shapes(h, 6, 6, 5)));
    refused(weft_sizes_set_input_shapes(sizes, shapes(h, 0, 0, 5)));
    const weft_tensor_info *output = weft_sizes_output(sizes, 0);
    printf("y: %dx%d, %d bytes; n: %d; arena: %d\n", (int)output->shape[0],
           (int)output->shape[1], (int)output->bytes,
           (int)weft_sizes_dim(sizes, 2), (int)weft_sizes_arena_bytes(sizes));
    ok(weft_sizes_describe(sizes, &json));
    puts(json);
    weft_json_destroy(json);
  }
  weft_sizes_destroy(sizes);
}

static void testSimulator(void) {
  weft_simulator_program *program;
  int64_t shape[2];
  if (weft_simulator_program_load(file, fileBytes, 0, &program) ||
      weft_simulator_program_output_shapes(program, shapes(7, 10, 10, 3),
                                           (int64_t *[]){shape}) ||
      weft_simulator_program_run_at(program, shapes(7, 10, 10, 3), inputs,
                                    outputs, NULL))
    exit(1);
  printf("simulated %dx%d: %d wrong\n", (int)shape[0], (int)shape[1],
         countWrong(y, 7, 10, 5));
  weft_simulator_error *error =
      weft_simulator_program_run(program, inputs, outputs, NULL);
  printf("refused: %s\n", weft_simulator_error_message(error));
  weft_simulator_error_destroy(error);
  weft_simulator_program_destroy(program);
}

static void testHostArrays(weft_execution *execution) {
  refused(weft_execution_run(execution));
  int wrong = call(execution, 1, 2) + call(execution, 1, 32768) +
              call(execution, 32768, 2) + call(execution, 1, 2);
  for (int i = 0; i < 40; ++i)
    wrong += call(execution, 1 + i * 7 % 23, 2 + 2 * i);
  printf("many sizes: %d wrong\n", wrong);

  resize(execution, 3, 6);
  const int64_t bad[][4] = {{32769, 4, 4, 3}, {-1, 4, 4, 3},
                            {3, 5, 5, 3},     {3, 4, 6, 3},
                            {3, 4, 4, 4},     {3, 4, 4, INT64_MIN},
                            {1, 4, 4, 5},     {32768, 32768, 32768, 3}};
  for (size_t i = 0; i < sizeof bad / sizeof *bad; ++i)
    refused(weft_execution_set_input_shapes(
        execution, shapes(bad[i][0], bad[i][1], bad[i][2], bad[i][3])));
  ok(weft_execution_call(execution, inputs, outputs));
  double total, each[4];
  ok(weft_execution_time(execution, &total, each));
  printf("after the refusals: %d wrong\n", countWrong(y, 3, 6, 5));
}

/// The second execution follows the first's buffers as they grow.
static void testChain(weft_program *program) {
  weft_execution *first, *second;
  ok(weft_execution_create(program, &first));
  ok(weft_execution_create(program, &second));
  weft_buffer *image = weft_execution_input(first, 0),
              *rows = weft_execution_input(first, 1);
  ok(weft_execution_bind_input(second, 0, weft_execution_output(first, 0)));
  ok(weft_execution_bind_input(second, 1, rows));
  int wrong = 0;
  for (int i = 0; i < 3; ++i) {
    int64_t h = i == 1 ? 50 : 3, w = 4 * h;
    resize(first, h, w);
    resize(second, h, w);
    x[0] += 1;
    ok(weft_buffer_write(image, 0, x, h * w * sizeof(float)));
    ok(weft_buffer_write(rows, 0, row, w * sizeof(float)));
    ok(weft_execution_submit(first));
    ok(weft_execution_run(second));
    ok(weft_buffer_read(weft_execution_output(second, 0), 0, y,
                        h * w * sizeof(float)));
    wrong += countWrong(y, h, w, 10);
  }
  printf("chained: %d wrong\n", wrong);
  resize(second, 100, 200);
  refused(weft_execution_run(second));
  weft_execution_destroy(first);
  weft_execution_destroy(second);
}

static void testGivenArena(weft_device *device, weft_program *program) {
  weft_buffer *arena;
  weft_execution *execution;
  ok(weft_buffer_create(device, 1024, &arena));
  ok(weft_execution_create_in(program, arena, &execution));
  resize(execution, 100, 100);
  refused(weft_execution_call(execution, inputs, outputs));
  printf("in a given arena: %d wrong\n", call(execution, 4, 16));
  weft_execution_destroy(execution);
  weft_buffer_destroy(arena);
}

/// Binds the application's memory, which the host sees at the result.
static float *lend(App *app, weft_device *device, weft_execution *execution,
                   int input, size_t bytes) {
  uint8_t *mapped;
  weft_vulkan_buffer range = {.struct_size = sizeof range,
                              .buffer = app_buffer(app, bytes, &mapped),
                              .bytes = bytes};
  weft_buffer *buffer;
  ok(weft_vulkan_borrow_buffer(device, &range, &buffer));
  if (input >= 0)
    memcpy(mapped, inputs[input], bytes);
  ok(input >= 0 ? weft_execution_bind_input(execution, input, buffer)
                : weft_execution_bind_output(execution, 0, buffer));
  weft_buffer_destroy(buffer);
  return (float *)mapped;
}

/// Two sizes in one command buffer, between which the arena grows.
static void testApplicationsCommands(App *app, weft_device *device,
                                     weft_program *program) {
  enum { kBytes = 40 * 40 * sizeof(float) };
  weft_execution *execution;
  ok(weft_execution_create(program, &execution));
  lend(app, device, execution, 0, kBytes);
  lend(app, device, execution, 1, kBytes);
  float *results = lend(app, device, execution, -1, kBytes);
  app_begin(app);
  resize(execution, 40, 20);
  ok(weft_vulkan_record(execution, app->commands));
  resize(execution, 40, 40);
  resize(execution, 2, 6);
  ok(weft_vulkan_record(execution, app->commands));
  app_end(app);
  app_submit(app);
  int wrong = countWrong(results, 2, 6, 5);
  for (int i = 2 * 6; i < 40 * 20; ++i)
    wrong += results[i] != x[i] + 5 * row[i % 20];
  printf("in the application's commands: %d wrong\n", wrong);
  refused(weft_execution_set_input_shapes(execution, shapes(4, 4, 4, 9)));
  weft_execution_destroy(execution);
}

int main(int argc, char **argv) {
  FILE *stream = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!stream)
    return 2;
  fileBytes = fread(file, 1, sizeof file, stream);
  fclose(stream);
  for (int i = 0; i < kMaxElements; ++i) {
    x[i] = (float)(i % 1009);
    row[i] = (float)(i % 997 + 1);
  }
  testWithoutDevice();
  testSimulator();

  weft_device *device;
  weft_program *program;
  weft_execution *execution;
  ok(weft_device_open(NULL, &device));
  ok(weft_program_load(device, file, fileBytes, NULL, &program));
  ok(weft_execution_create(program, &execution));
  describe(program);
  testHostArrays(execution);
  testChain(program);
  testGivenArena(device, program);
  weft_execution_destroy(execution);
  weft_program_destroy(program);
  weft_device_destroy(device);

  App app;
  app_start(&app, VK_API_VERSION_1_1);
  app_open(&app, &(VkDeviceCreateInfo){
                     .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO});
  weft_vulkan_device borrowed = {.struct_size = sizeof borrowed,
                                 .get_instance_proc_addr =
                                     vkGetInstanceProcAddr,
                                 .instance = app.instance,
                                 .api_version = VK_API_VERSION_1_1,
                                 .queue_family = app.queue_family,
                                 .physical_device = app.physical_device,
                                 .device = app.device,
                                 .queue = app.queue};
  ok(weft_vulkan_borrow_device(&borrowed, &device));
  ok(weft_program_load(device, file, fileBytes, NULL, &program));
  testApplicationsCommands(&app, device, program);
  weft_program_destroy(program);
  weft_device_destroy(device);
  app_close(&app);
  return 0;
}
