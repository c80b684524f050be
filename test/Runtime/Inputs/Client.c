// Uses the runtime from C on the program of assemble.py, and prints what
// api.test checks.
//   weft-runtime-client PROGRAM CACHE

#include "Errors.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kCount = 6, kBytes = kCount * sizeof(float) };
static const float kA[kCount] = {1, 2, 3, 4, 5, 6};
static const float kB[kCount] = {10, 20, 30, 40, 50, 60};

static const char *path;
static weft_program_options options = {sizeof options, NULL};
static weft_device *device;
static weft_program *program;

static void show(const char *label, const weft_buffer *buffer) {
  float values[kCount];
  ok(weft_buffer_read(buffer, 0, values, kBytes));
  printf("%s:", label);
  for (int i = 0; i < kCount; ++i)
    printf(" %g", values[i]);
  printf("\n");
}

static weft_buffer *makeBuffer(uint64_t bytes) {
  weft_buffer *buffer = NULL;
  ok(weft_buffer_create(device, bytes, &buffer));
  return buffer;
}

static weft_execution *makeExecution(void) {
  weft_execution *execution = NULL;
  ok(weft_execution_create(program, &execution));
  ok(weft_buffer_write(weft_execution_input(execution, 0), 0, kA, kBytes));
  ok(weft_buffer_write(weft_execution_input(execution, 1), 0, kB, kBytes));
  return execution;
}

static void describe(void) {
  char *json = NULL;
  ok(weft_describe_devices(&json));
  puts(json);
  weft_json_destroy(json);
  const weft_tensor_info *y = weft_program_output(program, 0);
  printf("%s: f32 %d, rank %zu, last extent %d, %d bytes\n", y->name,
         y->type == WEFT_TYPE_F32, y->rank, (int)y->shape[1], (int)y->bytes);
}

static void runAndTime(void) {
  weft_execution *execution = makeExecution();
  ok(weft_execution_poison(execution));
  show("poisoned", weft_execution_output(execution, 0));
  ok(weft_execution_run(execution));
  show("run", weft_execution_output(execution, 0));

  double total = -1, each[2] = {-1, -1};
  ok(weft_execution_poison(execution));
  ok(weft_execution_time(execution, &total, each));
  printf("times given: %d\n", total >= 0 && each[0] >= 0 && each[1] >= 0);
  show("timed", weft_execution_output(execution, 0));

  float y[kCount];
  ok(weft_execution_poison(execution));
  ok(weft_execution_call(execution, (const void *[]){kA, kA}, (void *[]){y}));
  printf("called: %g %g\n", y[0], y[kCount - 1]);
  refused(weft_execution_call(execution, (const void *[]){kA, NULL},
                              (void *[]){y}));
  weft_execution_destroy(execution);
}

/// Feeds each result back as `a`, through buffers that are destroyed in flight
/// and outnumber the recordings that an execution keeps.
static void feedBack(void) {
  weft_execution *execution = makeExecution();
  weft_buffer *state = makeBuffer(kBytes);
  for (int step = 0; step < 100; ++step) {
    weft_buffer *next = makeBuffer(kBytes);
    ok(weft_execution_bind_input(execution, 0, state));
    ok(weft_execution_bind_output(execution, 0, next));
    ok(weft_execution_submit(execution));
    ok(weft_execution_bind_input(execution, 0, NULL));
    weft_buffer_destroy(state);
    state = next;
  }
  ok(weft_execution_wait(execution));
  show("fed back", state);
  weft_buffer_destroy(state);
  weft_execution_destroy(execution);
}

static void chainWithoutWaiting(void) {
  weft_execution *first = makeExecution(), *second = makeExecution();
  ok(weft_execution_bind_input(second, 0, weft_execution_output(first, 0)));
  ok(weft_execution_submit(first));
  ok(weft_execution_run(second));
  show("chained", weft_execution_output(second, 0));
  weft_execution_destroy(first);
  weft_execution_destroy(second);
}

/// Each thread runs the shared program, and one that it loads for itself.
static void *countWrongResults(void *wrong) {
  weft_execution *execution = makeExecution(), *second = NULL;
  weft_program *own = NULL;
  ok(weft_program_load_file(device, path, &options, &own));
  ok(weft_execution_create(own, &second));
  for (int step = 0; step < 50; ++step) {
    float a = (float)step + (float)((uintptr_t)wrong % 4096), y[kCount];
    ok(weft_buffer_write(weft_execution_input(execution, 0), 0, &a, sizeof a));
    ok(weft_execution_run(execution));
    ok(weft_buffer_read(weft_execution_output(execution, 0), 0, y, kBytes));
    ok(weft_execution_call(second, (const void *[]){y, kA}, (void *[]){y}));
    *(int *)wrong += y[0] != a + 12;
  }
  weft_execution_destroy(execution);
  weft_execution_destroy(second);
  weft_program_destroy(own);
  return NULL;
}

static void shareBetweenThreads(void) {
  enum { kThreads = 8 };
  pthread_t threads[kThreads];
  int wrong[kThreads] = {0}, total = 0;
  for (int i = 0; i < kThreads; ++i)
    pthread_create(&threads[i], NULL, countWrongResults, &wrong[i]);
  for (int i = 0; i < kThreads; ++i) {
    pthread_join(threads[i], NULL);
    total += wrong[i];
  }
  printf("wrong in threads: %d\n", total);
}

static void transferInPieces(void) {
  const size_t bytes = (33 << 20) + 5;
  unsigned char *sent = malloc(bytes), *received = malloc(bytes + 3);
  for (size_t i = 0; i < bytes; ++i)
    sent[i] = i % 251;
  weft_buffer *buffer = makeBuffer(bytes + 3);
  ok(weft_buffer_write(buffer, 3, sent, bytes));
  ok(weft_buffer_read(buffer, 0, received, bytes + 3));
  printf("large transfer intact: %d\n",
         memcmp(received, "\0\0\0", 3) == 0 &&
             memcmp(received + 3, sent, bytes) == 0);
  weft_buffer_destroy(buffer);
  free(sent);
  free(received);
}

static void misuse(void) {
  weft_execution *execution = makeExecution();
  weft_buffer *small = makeBuffer(4), *unused = NULL;
  refused(weft_buffer_write(small, 1, kA, 4));
  refused(weft_buffer_write(small, UINT64_MAX, kA, 4));
  refused(weft_buffer_create(device, UINT64_MAX, &unused));
  refused(weft_execution_bind_input(execution, 0, small));
  refused(weft_execution_bind_output(execution, 1, NULL));
  refused(weft_execution_run(NULL));
  ok(weft_execution_bind_output(execution, 0,
                                weft_execution_input(execution, 0)));
  refused(weft_execution_run(execution));

  weft_device *other = NULL;
  weft_device_options unsized = {0};
  refused(weft_device_open(&unsized, &other));
  ok(weft_device_open(NULL, &other));
  weft_buffer *foreign = NULL;
  ok(weft_buffer_create(other, kBytes, &foreign));
  refused(weft_execution_bind_input(execution, 0, foreign));
  weft_buffer_destroy(foreign);
  weft_device_destroy(other);
  weft_buffer_destroy(small);
  weft_execution_destroy(execution);
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  path = argv[1];
  options.cache_path = argv[2];
  ok(weft_device_open(NULL, &device));
  ok(weft_program_load_file(device, path, &options, &program));
  describe();
  runAndTime();
  feedBack();
  chainWithoutWaiting();
  shareBetweenThreads();
  transferInPieces();
  misuse();

  weft_execution *survivor = makeExecution();
  weft_device_destroy(device);
  weft_program_destroy(program);
  ok(weft_execution_run(survivor));
  show("after its owners", weft_execution_output(survivor, 0));
  weft_execution_destroy(survivor);
  return 0;
}
