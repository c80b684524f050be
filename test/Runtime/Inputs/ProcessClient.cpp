// Forks or exits while the runtime is in use.
//   weft-process-client PROGRAM fork|exit|shut-down

#include "Errors.h"
#include "FaultyLoader.h"

#include <future>
#include <string_view>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static const char *path;
static weft_device *device;
static weft_program *program;
static weft_execution *execution;

static void load() {
  ok(weft_program_load_file(device, path, nullptr, &program));
  ok(weft_execution_create(program, &execution));
}

static void useAndDestroy(const char *who) {
  float a[6] = {1}, b[6] = {10}, y[6] = {};
  const void *inputs[] = {a, b};
  void *outputs[] = {y};
  printf("%s: ", who);
  if (weft_error *error = weft_execution_call(execution, inputs, outputs))
    refused(error);
  else
    printf("%g\n", y[0]);
  weft_execution_destroy(execution);
  weft_program_destroy(program);
  execution = nullptr;
  program = nullptr;
}

/// Leaves a thread that loads and runs until it is refused.
static void keepBusy() {
  std::promise<void> hasRun;
  std::future<void> started = hasRun.get_future();
  std::thread([hasRun = std::move(hasRun)]() mutable {
    for (bool isFirst = true;; isFirst = false) {
      weft_program *loaded = nullptr;
      weft_execution *run = nullptr;
      if (weft_program_load_file(device, path, nullptr, &loaded) ||
          weft_execution_create(loaded, &run) || weft_execution_run(run))
        return;
      weft_execution_destroy(run);
      weft_program_destroy(loaded);
      if (isFirst)
        hasRun.set_value();
    }
  }).detach();
  started.wait();
}

static void inChild(void (*body)()) {
  fflush(stdout);
  pid_t child = fork();
  if (!child) {
    alarm(60);
    body();
    exit(7);
  }
  int status = 0;
  waitpid(child, &status, 0);
  printf("status %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  path = argv[1];
  std::string_view mode = argv[2];
  if (mode == "fork")
    inChild([] {
      ok(weft_device_open(nullptr, &device));
      load();
      useAndDestroy("early child");
    });
  if (mode == "exit")
    atexit([] { useAndDestroy("early handler"); });
  ok(weft_device_open(nullptr, &device));
  if (mode == "exit")
    atexit([] { useAndDestroy("late handler"); });
  load();
  keepBusy();
  ok(weft_execution_submit(execution));

  if (mode == "fork") {
    inChild([] {
      useAndDestroy("late child");
      weft_device_destroy(device);
      refused(weft_device_open(nullptr, &device));
    });
    useAndDestroy("parent");
  } else if (mode == "shut-down") {
    weft_runtime_shut_down();
    printf("%d objects left\n", faulty::countObjects());
    useAndDestroy("afterwards");
  }
  return 0;
}
