// Runs the program of state.mlir with each kind of state.
//   weft-state-client PROGRAM

#include "Errors.h"

#include <stdio.h>
#include <stdlib.h>

static void show(const char *label, const weft_state *state) {
  int32_t values[3];
  ok(weft_state_read(state, 0, values, sizeof values));
  printf("%s: %d %d %d\n", label, values[0], values[1], values[2]);
}

static void run(weft_execution *execution, int times) {
  while (times--)
    ok(weft_execution_submit(execution));
  ok(weft_execution_wait(execution));
}

int main(int argc, char **argv) {
  weft_device *device = NULL;
  weft_program *program = NULL;
  weft_execution *execution = NULL;
  ok(weft_device_open(NULL, &device));
  ok(weft_program_load_file(device, argv[argc - 1], NULL, &program));
  ok(weft_execution_create(program, &execution));
  printf("%zu input, %zu outputs, %zu state '%s'\n",
         weft_program_input_count(program), weft_program_output_count(program),
         weft_program_state_count(program),
         weft_program_state(program, 0)->name);
  const int32_t step = 10, values[4] = {100, 200, 300, 400};
  ok(weft_buffer_write(weft_execution_input(execution, 0), 0, &step,
                       sizeof step));

  weft_state *own = weft_execution_state(execution, 0);
  run(execution, 3);
  show("own", own);
  ok(weft_state_reset(own));
  show("reset", own);

  weft_state *made = NULL;
  ok(weft_state_create(device, values, 3 * sizeof *values, &made));
  ok(weft_execution_bind_state(execution, 0, made));
  run(execution, 1);
  show("made", made);

  weft_buffer *buffer = NULL;
  weft_state *borrowed = NULL;
  int32_t held[4];
  ok(weft_buffer_create(device, sizeof values, &buffer));
  ok(weft_state_borrow(buffer, &borrowed));
  ok(weft_state_write(borrowed, 0, values, sizeof values));
  ok(weft_execution_bind_state(execution, 0, borrowed));
  run(execution, 3);
  ok(weft_buffer_read(buffer, 0, held, sizeof held));
  printf("borrowed: %d %d %d %d\n", held[0], held[1], held[2], held[3]);

  ok(weft_execution_bind_input(execution, 0, buffer));
  refused(weft_execution_run(execution));
  refused(weft_execution_bind_state(execution, 1, made));
  weft_state_destroy(made);
  ok(weft_state_create(device, NULL, 4, &made));
  refused(weft_execution_bind_state(execution, 0, made));

  weft_state_destroy(made);
  weft_state_destroy(borrowed);
  weft_buffer_destroy(buffer);
  weft_execution_destroy(execution);
  weft_program_destroy(program);
  weft_device_destroy(device);
}
