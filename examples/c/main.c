// Builds a graph through the compiler's C API, and runs it through the
// runtime's.

#include <weft-c/compiler.h>
#include <weft-c/runtime.h>

#include <stdio.h>
#include <stdlib.h>

static void stop(const char *message) {
  if (*message) {
    fprintf(stderr, "%s\n", message);
    exit(1);
  }
}

// Null is success, and has an empty message.
#define check(call)                                                            \
  stop(_Generic((call),                                                        \
           weft_error *: weft_error_message,                                   \
           default: weft_compiler_error_message)(call))

static weft_compiler_bytes *compile(void) {
  weft_graph *graph = weft_graph_create();
  weft_value *x, *y;
  const int64_t shape[] = {1, 4};
  check(weft_graph_add_input(graph, "logits", "f32", shape, 2, &x));

  weft_attribute axis = {"axis", WEFT_ATTRIBUTE_INT, .value.integer = 1};
  check(weft_graph_add_operator(graph, "softmax", "head", &x, 1, &axis, 1, &y,
                                1));
  check(weft_graph_set_outputs(graph, (const char *[]){"scores"}, &y, 1));

  weft_compile_options options = {sizeof options, .target = "baseline"};
  weft_compiler_bytes *file;
  check(weft_graph_compile(graph, &options, &file));
  weft_graph_destroy(graph);
  return file;
}

static void run(const void *file, size_t bytes, const float *logits,
                float *scores) {
  weft_device *device;
  weft_program *program;
  weft_execution *execution;
  check(weft_device_open(NULL, &device));
  check(weft_program_load(device, file, bytes, NULL, &program));
  check(weft_execution_create(program, &execution));

  // For each frame:
  check(weft_execution_call(execution, (const void *[]){logits},
                            (void *[]){scores}));

  weft_execution_destroy(execution);
  weft_program_destroy(program);
  weft_device_destroy(device);
}

int main(void) {
  const float logits[] = {1, 2, 3, 4};
  float scores[4];
  weft_compiler_bytes *file = compile();
  run(weft_compiler_bytes_data(file), weft_compiler_bytes_size(file), logits,
      scores);
  weft_compiler_bytes_destroy(file);
  printf("%.3f %.3f %.3f %.3f\n", scores[0], scores[1], scores[2], scores[3]);
  return 0;
}
