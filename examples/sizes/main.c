// Runs one saved program on images of several sizes, with no compiler.
//   weft-compile halve.mlir -o halve.weft && halve halve.weft

#include <weft-c/runtime.h>

#include <stdio.h>
#include <stdlib.h>

enum { kMaxPixels = 30 };

static void check(weft_error *error) {
  if (error) {
    fprintf(stderr, "%s\n", weft_error_message(error));
    exit(1);
  }
}

static void halve(weft_execution *execution, const uint8_t *image,
                  int64_t height, int64_t width) {
  const int64_t shape[] = {height, width};
  check(weft_execution_set_input_shapes(execution, (const int64_t *[]){shape}));
  const weft_sizes *sizes = weft_execution_sizes(execution);
  const weft_tensor_info *output = weft_sizes_output(sizes, 0);
  uint8_t *half = malloc(output->bytes);
  check(weft_execution_call(execution, (const void *[]){image},
                            (void *[]){half}));

  printf("%dx%d:", (int)output->shape[0], (int)output->shape[1]);
  for (uint64_t i = 0; i < output->bytes; ++i)
    printf(" %d", half[i]);
  printf("\n");
  free(half);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: halve PROGRAM.weft\n", stderr);
    return 2;
  }
  weft_device *device;
  weft_program *program;
  weft_execution *execution;
  check(weft_device_open(NULL, &device));
  check(weft_program_load_file(device, argv[1], NULL, &program));
  check(weft_execution_create(program, &execution));

  // Any memory would do, but the device reads this kind directly.
  weft_pinned_memory *pinned;
  check(weft_pinned_memory_create(device, kMaxPixels, &pinned));
  uint8_t *image = weft_pinned_memory_data(pinned);
  for (size_t i = 0; i < kMaxPixels; ++i)
    image[i] = (uint8_t)i;
  halve(execution, image, 2, 4);
  halve(execution, image, 5, 6);
  halve(execution, image, 1, 1);

  weft_pinned_memory_destroy(pinned);
  weft_execution_destroy(execution);
  weft_program_destroy(program);
  weft_device_destroy(device);
  return 0;
}
