// Fails each Vulkan call in turn while it runs the program of assemble.py.
//   weft-fault-client PROGRAM

#include "FaultyLoader.h"
#include "weft-c/runtime.h"

#include <array>
#include <cstdio>
#include <functional>
#include <iostream>
#include <set>
#include <string>

using Tensor = std::array<float, 6>;

namespace {
struct Fault {
  VkResult result;
  const char *cause;
};
} // namespace

static void expect(bool holds, std::string_view what) {
  if (holds)
    return;
  std::cout << "FAILED after " << faulty::getFailed() << ": " << what << '\n';
  std::exit(1);
}

/// From opening the device to closing it. A step that fails is tried again,
/// unless the device is lost. Gives the number of errors.
static int useDevice(const char *path, Fault fault) {
  weft_device *device = nullptr;
  weft_program *program = nullptr;
  weft_execution *execution = nullptr;
  weft_state *state = nullptr;
  const weft_program_options cached = {sizeof(cached), "cache"};
  const Tensor a = {1, 2, 3, 4, 5, 6}, b = {10, 20, 30, 40, 50, 60};
  Tensor called{}, read{};
  std::array<const void *, 2> inputs = {a.data(), b.data()};
  void *output = called.data();
  double seconds = 0;
  const std::initializer_list<std::function<weft_error *()>> steps = {
      [&] { return weft_device_open(nullptr, &device); },
      [&] { return weft_program_load_file(device, path, &cached, &program); },
      [&] { return weft_execution_create(program, &execution); },
      [&] { return weft_state_create(device, a.data(), sizeof(a), &state); },
      [&] { return weft_execution_call(execution, inputs.data(), &output); },
      [&] { return weft_execution_time(execution, &seconds, nullptr); },
      [&] { return weft_execution_poison(execution); },
      [&] { return weft_execution_submit(execution); },
      [&] { return weft_execution_wait(execution); },
      [&] {
        return weft_buffer_read(weft_execution_output(execution, 0), 0,
                                read.data(), sizeof(read));
      }};

  int errors = 0;
  bool isLost = false;
  for (const auto &step : steps) {
    weft_error *error = isLost ? nullptr : step();
    if (!error)
      continue;
    ++errors;
    std::string message = weft_error_message(error);
    weft_error_destroy(error);
    expect(message.ends_with(fault.cause), message);
    if (faulty::getFailed() == "vkCreateComputePipelines")
      expect(message.find("kernel 'add'") != std::string::npos, message);
    isLost = fault.result == VK_ERROR_DEVICE_LOST;
    expect(isLost || !step(), "a second try failed too");
  }
  const Tensor sum = {11.5, 22.25, 33.5, 44.25, 55.5, 66.25};
  expect(isLost || (called == sum && read == sum), "a wrong result");

  weft_state_destroy(state);
  weft_execution_destroy(execution);
  weft_program_destroy(program);
  weft_device_destroy(device);
  expect(faulty::countObjects() == 0, "Vulkan objects leaked");
  return errors;
}

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  for (Fault fault :
       {Fault{VK_ERROR_OUT_OF_DEVICE_MEMORY, "out of device memory"},
        Fault{VK_ERROR_UNKNOWN, "the driver failed and gave no reason"},
        Fault{VK_ERROR_DEVICE_LOST, "the device was lost"}}) {
    std::set<std::string_view> functions;
    int call = 1;
    for (;; ++call) {
      faulty::plan(call, fault.result);
      int errors = useDevice(argv[1], fault);
      std::string_view failed = faulty::getFailed();
      if (failed.empty())
        break;
      // A cache that cannot be saved only costs time.
      expect(errors == (failed != "vkGetPipelineCacheData"), "no one error");
      functions.insert(failed);
    }
    std::cout << fault.cause << " at " << call - 1 << " calls of";
    for (std::string_view function : functions)
      std::cout << ' ' << function;
    std::cout << '\n';
  }
  return 0;
}
