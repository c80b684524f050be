// Interprets a function without arguments and prints each output on a line.

#include "weft-c/compiler.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(weft_compiler_error *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", weft_compiler_error_message(error));
  exit(1);
}

static size_t getWidth(const char *type) {
  return (strtoul(type + strcspn(type, "0123456789"), NULL, 10) + 7) / 8;
}

static void printElement(const char *type, const void *data, size_t at) {
#define PRINT_IF(name, Type, format)                                           \
  if (strcmp(type, name) == 0)                                                 \
  printf(" %" format, ((const Type *)data)[at])
  PRINT_IF("f32", float, ".6g");
  PRINT_IF("f16", uint16_t, "#06x");
  PRINT_IF("i1", uint8_t, PRIu8);
  PRINT_IF("ui8", uint8_t, PRIu8);
  PRINT_IF("i8", int8_t, PRId8);
  PRINT_IF("ui16", uint16_t, PRIu16);
  PRINT_IF("i16", int16_t, PRId16);
  PRINT_IF("ui32", uint32_t, PRIu32);
  PRINT_IF("i32", int32_t, PRId32);
  PRINT_IF("i64", int64_t, PRId64);
}

int main(void) {
  static char text[1 << 20];
  size_t length = fread(text, 1, sizeof text, stdin);
  weft_graph *graph;
  check(weft_graph_parse(text, length, "<stdin>", &graph));

  size_t count = weft_graph_output_count(graph);
  void **outputs = calloc(count, sizeof *outputs);
  size_t *sizes = calloc(count, sizeof *sizes);
  for (size_t i = 0; i < count; ++i) {
    const weft_value *value = weft_graph_output(graph, i);
    sizes[i] = getWidth(weft_value_element_type(value));
    for (size_t axis = 0; axis < weft_value_rank(value); ++axis)
      sizes[i] *= weft_value_shape(value)[axis];
    outputs[i] = memset(malloc(sizes[i]), 0xA5, sizes[i]);
  }
  check(weft_graph_interpret(graph, NULL, NULL, 0, outputs, sizes, count));

  for (size_t i = 0; i < count; ++i) {
    const char *type = weft_value_element_type(weft_graph_output(graph, i));
    printf("[");
    for (size_t at = 0; at < sizes[i] / getWidth(type); ++at)
      printElement(type, outputs[i], at);
    printf(" ]\n");
    free(outputs[i]);
  }
  free(outputs);
  free(sizes);
  weft_graph_destroy(graph);
  return 0;
}
