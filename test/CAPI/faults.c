// Gives the compiler null pointers and too little memory. It must survive.

#include "weft-c/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static void print(const char *label, weft_compiler_error *error) {
  printf("%s: %s\n", label,
         error ? weft_compiler_error_message(error) : "done");
  weft_compiler_error_destroy(error);
}

int main(void) {
  weft_graph *graph = weft_graph_create(), *other = weft_graph_create();
  weft_value *value;
  weft_compiler_bytes *bytes;
  print("no graph", weft_graph_compile(NULL, NULL, &bytes));
  print("no result", weft_graph_add_input(graph, "x", "f32", NULL, 0, NULL));
  print("no shape", weft_graph_add_input(graph, "x", "f32", NULL, 2, &value));
  print("no name", weft_graph_add_operator(graph, NULL, NULL, NULL, 0, NULL, 0,
                                           &value, 1));
  printf("nothing: %zu %zu\n", weft_graph_input_count(NULL),
         weft_value_rank(NULL));

  const int64_t shape[] = {1 << 27};
  size_t size = shape[0] * sizeof(float);
  void *room = calloc(size, 1);
  struct rlimit limit = {size * 3 / 2, size * 3 / 2};
  if (!room || setrlimit(RLIMIT_AS, &limit))
    exit(1);
  print("copy",
        weft_graph_add_constant(graph, "f32", shape, 1, room, size, &value));
  print("afterwards", weft_graph_print(graph, &bytes));
  print("another graph",
        weft_graph_add_input(other, "x", "f32", NULL, 0, &value));
  weft_graph_destroy(graph);
  weft_graph_destroy(other);
  free(room);
  return 0;
}
