// Compiles one graph again and again, and prints what compile.test checks.

#include "weft-c/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kSide = 32 };

static weft_graph *graph;

static void check(weft_compiler_error *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", weft_compiler_error_message(error));
  exit(1);
}

/// y = x * -w, so that compiling folds and packs the weights.
static void build(void) {
  static float weights[kSide * kSide];
  for (int i = 0; i < kSide * kSide; ++i)
    weights[i] = (float)i;
  const int64_t shape[] = {kSide, kSide};
  weft_value *w, *operands[2], *y;
  graph = weft_graph_create();
  check(weft_graph_add_input(graph, "x", "f32", shape, 2, &operands[0]));
  check(weft_graph_add_constant(graph, "f32", shape, 2, weights, sizeof weights,
                                &w));
  check(weft_graph_add_operator(graph, "neg", NULL, &w, 1, NULL, 0,
                                &operands[1], 1));
  check(weft_graph_add_operator(graph, "matmul", NULL, operands, 2, NULL, 0, &y,
                                1));
  check(weft_graph_set_outputs(graph, (const char *[]){"y"}, &y, 1));
}

static void compare(const char *label, const weft_compiler_bytes *expected,
                    weft_compiler_bytes *got) {
  size_t size = weft_compiler_bytes_size(expected);
  int same = size == weft_compiler_bytes_size(got) &&
             memcmp(weft_compiler_bytes_data(expected),
                    weft_compiler_bytes_data(got), size) == 0;
  printf("%s: %s\n", label, same ? "same" : "different");
  weft_compiler_bytes_destroy(got);
}

static weft_compiler_bytes *compile(const weft_compile_options *options) {
  weft_compiler_bytes *program;
  check(weft_graph_compile(graph, options, &program));
  return program;
}

static void refuse(const weft_compile_options *options) {
  weft_compiler_bytes *program = NULL;
  weft_compiler_error *error = weft_graph_compile(graph, options, &program);
  printf("refused: %s\n",
         error && !program ? weft_compiler_error_message(error) : "NO");
  weft_compiler_error_destroy(error);
}

int main(void) {
  build();
  weft_compiler_bytes *before, *after;
  check(weft_graph_print(graph, &before));
  weft_compiler_bytes *first = compile(NULL);
  printf("magic: %.4s\n", weft_compiler_bytes_data(first));

  const size_t size = sizeof(weft_compile_options);
  weft_compile_options half = {
      .struct_size = size, .precision = WEFT_PRECISION_F16, .target = "nvidia"};
  compare("other options", first, compile(&half));
  half.struct_size = offsetof(weft_compile_options, target);
  compare("older header", first, compile(&half));
  struct {
    weft_compile_options known;
    int64_t unknown;
  } newer = {.known.struct_size = sizeof newer};
  compare("newer header", first, compile(&newer.known));

  newer.unknown = 1;
  refuse(&newer.known);
  refuse(&(weft_compile_options){0});
  refuse(&(weft_compile_options){.struct_size = size, .precision = 7});
  refuse(&(weft_compile_options){.struct_size = size, .emit = 7});
  refuse(&(weft_compile_options){.struct_size = size, .target = "abacus"});
  compare("after failures", first, compile(NULL));

  check(weft_graph_print(graph, &after));
  compare("graph", before, after);
  weft_compiler_bytes_destroy(before);
  weft_compiler_bytes_destroy(first);
  weft_graph_destroy(graph);
  return 0;
}
