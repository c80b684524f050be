// Repeats runs, loads and new sizes, and prints how much memory each has kept.
//   weft-soak-client PROGRAM RUNS LOADS [ROWS_PROGRAM SIZES]

#include "Errors.h"
#include "FaultyLoader.h"

#include <array>
#include <malloc.h>
#include <string>
#include <vector>

static int64_t countHostBytes() {
  struct mallinfo2 heap = mallinfo2();
  return int64_t(heap.uordblks + heap.hblkhd);
}

template <typename Body>
static void repeat(const char *what, int count, int64_t driversBytes,
                   Body body) {
  // Pools and caches, the driver's too, fill at first.
  constexpr int kWarmUps = 50;
  // What the driver's threads happen to hold.
  constexpr int64_t kNoiseBytes = 32768;
  for (int i = 0; i < kWarmUps; ++i)
    body();
  int64_t bytes = countHostBytes();
  int objects = faulty::countObjects();
  for (int i = 0; i < count; ++i)
    body();
  bytes = countHostBytes() - bytes;
  printf("%d %s: %d more Vulkan objects; host memory is %s (%+lld bytes)\n",
         count, what, faulty::countObjects() - objects,
         bytes < kNoiseBytes + count * driversBytes ? "flat" : "growing",
         (long long)bytes);
}

/// Runs rows.mlir at `count` sizes, of which none comes twice.
static void soakSizes(weft_device *device, const char *path, int count) {
  constexpr int64_t kMaxSide = 128;
  weft_program *program = nullptr;
  weft_execution *execution = nullptr;
  ok(weft_program_load_file(device, path, nullptr, &program));
  ok(weft_execution_create(program, &execution));
  std::vector<float> x(kMaxSide * kMaxSide, 1), y(x.size());
  int64_t left = kMaxSide * kMaxSide / 2;
  repeat("sizes", count, 0, [&] {
    --left;
    std::array<int64_t, 4> extents = {1 + left % kMaxSide,
                                      2 + left / kMaxSide * 2, 3, 1};
    std::array shapes = {&extents[0], &extents[1], &extents[2]};
    std::array<const void *, 3> inputs = {x.data(), x.data(), x.data()};
    void *output = y.data();
    float &last = y[extents[0] * extents[1] - 1] = 0;
    ok(weft_execution_set_input_shapes(execution, shapes.data()));
    ok(weft_execution_call(execution, inputs.data(), &output));
    if (last != 6)
      exit(1);
  });
  weft_execution_destroy(execution);
  weft_program_destroy(program);
}

int main(int argc, char **argv) {
  if (argc != 4 && argc != 6)
    return 2;
  weft_device *device = nullptr;
  weft_program *program = nullptr;
  weft_execution *execution = nullptr;
  auto load = [&] {
    ok(weft_program_load_file(device, argv[1], nullptr, &program));
    ok(weft_execution_create(program, &execution));
  };
  auto unload = [&] {
    weft_execution_destroy(execution);
    weft_program_destroy(program);
  };
  auto run = [&] {
    std::array<float, 6> x = {1, 2, 3, 4, 5, 6}, y{};
    std::array<const void *, 2> inputs = {x.data(), x.data()};
    void *output = y.data();
    ok(weft_execution_call(execution, inputs.data(), &output));
    if (y[0] != 2.5F)
      exit(1);
  };

  ok(weft_device_open(nullptr, &device));
  load();
  repeat("runs", std::stoi(argv[2]), 0, run);
  unload();
  // Lavapipe's JIT keeps some 260 bytes for each pipeline that it compiles.
  // `scripts/sanitize memory` tells such bytes from Weft's.
  int64_t driversBytes = weft_device_is_software(device) ? 288 : 0;
  repeat("loads", std::stoi(argv[3]), driversBytes, [&] {
    load();
    run();
    unload();
  });
  if (argc == 6)
    soakSizes(device, argv[4], std::stoi(argv[5]));
  weft_device_destroy(device);
  return 0;
}
