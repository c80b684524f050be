#include "Timing.h"

#include "Handle.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

namespace weft::runtime {

static double median(std::vector<double> &samples) {
  auto middle = samples.begin() + std::ssize(samples) / 2;
  std::ranges::nth_element(samples, middle);
  return *middle;
}

static void printSummary(const char *clock, std::vector<double> &seconds) {
  double middle = median(seconds);
  std::printf("%-6s %.4f ms (median of %zu, least %.4f)\n", clock, middle * 1e3,
              seconds.size(), std::ranges::min(seconds) * 1e3);
}

void printRunTimes(weft_execution *execution, int runs) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> seconds(runs);
  for (double &sample : seconds) {
    Clock::time_point start = Clock::now();
    check(weft_execution_run(execution));
    sample = std::chrono::duration<double>(Clock::now() - start).count();
  }
  printSummary("host", seconds);

  // Vulkan does not promise timestamps. A lost device fails a plain run too.
  if (Handle<weft_error> error{
          weft_execution_time(execution, seconds.data(), nullptr),
          weft_error_destroy}) {
    check(weft_execution_run(execution));
    std::printf("device not timed: %s\n", weft_error_message(error.get()));
    return;
  }
  for (double &sample : seconds)
    check(weft_execution_time(execution, &sample, nullptr));
  printSummary("device", seconds);
}

void printProfile(const weft_program *program, weft_execution *execution,
                  int runs) {
  size_t count = weft_program_dispatch_count(program);
  std::vector<double> seconds(count);
  std::vector<std::vector<double>> samples(count);
  for (int run = 0; run < runs; ++run) {
    check(weft_execution_time(execution, nullptr, seconds.data()));
    for (size_t i = 0; i < count; ++i)
      samples[i].push_back(seconds[i]);
  }
  std::printf("%8s %12s  %s\n", "dispatch", "us", "kernel");
  double sum = 0;
  for (size_t i = 0; i < count; ++i) {
    double microseconds = median(samples[i]) * 1e6;
    sum += microseconds;
    std::printf("%8zu %12.2f  %s\n", i, microseconds,
                weft_program_dispatch_name(program, i));
  }
  std::printf("%8s %12.2f\n", "sum", sum);
}

} // namespace weft::runtime
