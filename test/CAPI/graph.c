// Builds graphs through the C interface. graph.test checks what this prints.

#include "weft-c/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kCount = 100 }; // Enough elements for a constant to become a resource.
static const int64_t kShape[] = {kCount};

static void check(weft_compiler_error *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", weft_compiler_error_message(error));
  exit(1);
}

static void refuse(weft_compiler_error *error) {
  printf("refused: %s\n", error ? weft_compiler_error_message(error) : "NO");
  weft_compiler_error_destroy(error);
}

static weft_compiler_error *addUnary(weft_graph *graph, const char *name,
                                     weft_value *x, weft_attribute attribute,
                                     weft_value **result) {
  return weft_graph_add_operator(graph, name, "a \"node\"", &x, 1, &attribute,
                                 1, result, 1);
}

/// y = x - [0, -1, -2, ...], with a failed call of each kind along the way.
static weft_graph *build(void) {
  weft_graph *graph = weft_graph_create();
  weft_value *x, *ramp, *negated, *y, *unused;
  float data[kCount];
  for (int i = 0; i < kCount; ++i)
    data[i] = (float)i;
  check(weft_graph_add_input(graph, "x", "f32", kShape, 1, &x));
  check(weft_graph_add_constant(graph, "f32", kShape, 1, data, sizeof data,
                                &ramp));
  check(weft_graph_add_operator(graph, "neg", NULL, &ramp, 1, NULL, 0, &negated,
                                1));

  refuse(weft_graph_add_input(graph, "x", "f32", kShape, 1, &unused));
  refuse(weft_graph_add_input(graph, "z", "f64", kShape, 1, &unused));
  refuse(weft_graph_add_input(graph, "z", "f32", (int64_t[]){-1}, 1, &unused));
  refuse(weft_graph_add_constant(graph, "f32", kShape, 1, data, 4, &unused));
  refuse(weft_graph_add_operator(graph, "lstm", "cell", &x, 1, NULL, 0, &y, 1));
  refuse(weft_graph_add_operator(graph, "add", "sum", &x, 1, NULL, 0, &y, 1));
  refuse(
      weft_graph_add_operator(graph, "softmax", NULL, &x, 1, NULL, 0, &y, 1));
  refuse(weft_graph_add_operator(graph, "neg", NULL, &x, 1, NULL, 0, &y, 0));
  weft_attribute axis = {"axis", WEFT_ATTRIBUTE_INT, 0, {.integer = 3}};
  refuse(addUnary(graph, "softmax", x, axis, &unused));
  refuse(addUnary(graph, "relu", x, axis, &unused));
  axis.kind = WEFT_ATTRIBUTE_FLOAT;
  refuse(addUnary(graph, "softmax", x, axis, &unused));
  weft_attribute border = {"border", WEFT_ATTRIBUTE_ENUM, 0, {.text = "wrap"}};
  refuse(addUnary(graph, "dilate", x, border, &unused));
  refuse(weft_graph_evaluate(graph, x, data, sizeof data));

  weft_attribute to = {"to", WEFT_ATTRIBUTE_ELEMENT_TYPE, 0, {.text = "i8"}};
  check(addUnary(graph, "cast", negated, to, &unused));
  int8_t folded[kCount];
  memset(folded, 1, sizeof folded);
  check(weft_graph_evaluate(graph, unused, folded, sizeof folded));
  printf("folded: %s %d %d\n", weft_value_element_type(unused), folded[0],
         folded[kCount - 1]);

  check(weft_graph_add_operator(graph, "sub", "a \"node\"",
                                (weft_value *[]){x, negated}, 2, NULL, 0, &y,
                                1));
  printf("constant: %d %d\n", weft_value_is_constant(negated),
         weft_value_is_constant(y));
  check(weft_graph_set_outputs(graph, (const char *[]){"first", "second"},
                               (weft_value *[]){x, ramp}, 2));
  check(weft_graph_set_outputs(graph, (const char *[]){"y"}, &y, 1));
  return graph;
}

static void interpret(weft_graph *graph) {
  float x[kCount] = {0.5F}, y[kCount];
  memset(y, 0xFF, sizeof y);
  check(weft_graph_interpret(graph, (const void *[]){x}, (size_t[]){sizeof x},
                             1, (void *[]){y}, (size_t[]){sizeof y}, 1));
  printf("%s -> %s: %g %g\n", weft_graph_input_name(graph, 0),
         weft_graph_output_name(graph, 0), y[0], y[kCount - 1]);
}

static weft_graph *printAndParse(weft_graph *graph) {
  weft_compiler_bytes *text;
  check(weft_graph_print(graph, &text));
  puts(weft_compiler_bytes_data(text));
  weft_graph *parsed;
  check(weft_graph_parse(weft_compiler_bytes_data(text),
                         weft_compiler_bytes_size(text), "text", &parsed));
  weft_compiler_bytes_destroy(text);
  return parsed;
}

static weft_graph *applyTwice(weft_graph *inner) {
  weft_graph *graph = weft_graph_create();
  weft_value *value, *foreign = weft_graph_input(inner, 0);
  check(weft_graph_add_input(graph, "in", "f32", kShape, 1, &value));
  refuse(weft_graph_add_graph(graph, inner, &foreign, 1, &value, 1));
  refuse(weft_graph_add_graph(graph, inner, NULL, 0, &value, 1));
  check(weft_graph_add_graph(graph, inner, &value, 1, &value, 1));
  check(weft_graph_add_graph(graph, inner, &value, 1, &value, 1));
  check(weft_graph_set_outputs(graph, (const char *[]){"out"}, &value, 1));
  return graph;
}

int main(void) {
  weft_graph *built = build();
  interpret(built);
  weft_graph *parsed = printAndParse(built);
  weft_graph_destroy(built);
  interpret(parsed);
  weft_graph *twice = applyTwice(parsed);
  weft_graph_destroy(parsed);
  interpret(twice);
  weft_graph_destroy(twice);
  return 0;
}
