// The functions of weft-c/simulator.h.

#include "CAPI/Errors.h"
#include "Program.h"
#include "weft-c/simulator.h"

using namespace weft::runtime;

struct weft_simulator_error {
  std::string message;
};

struct weft_simulator_program {
  weft::simulator::Program program;
};

const char *weft_simulator_error_message(const weft_simulator_error *error) {
  return error ? error->message.c_str() : "";
}

void weft_simulator_error_destroy(weft_simulator_error *error) {
  destroyError(error);
}

weft_simulator_error *
weft_simulator_program_load(const void *data, size_t bytes, size_t variant,
                            weft_simulator_program **program) {
  return catchErrors<weft_simulator_error>([&] {
    weft_simulator_program *&place = REQUIRE(program);
    place = new weft_simulator_program{
        {toSpan<const std::byte>(data, bytes), variant}};
  });
}

void weft_simulator_program_destroy(weft_simulator_program *program) {
  delete program;
}

weft_simulator_error *
weft_simulator_program_run(const weft_simulator_program *program,
                           const void *const *inputs, void *const *outputs,
                           void *const *states) {
  return weft_simulator_program_run_at(program, nullptr, inputs, outputs,
                                       states);
}

weft_simulator_error *weft_simulator_program_run_at(
    const weft_simulator_program *program, const int64_t *const *input_shapes,
    const void *const *inputs, void *const *outputs, void *const *states) {
  return catchErrors<weft_simulator_error>([&] {
    Sizes sizes(REQUIRE(program).program.getFile(), input_shapes);
    program->program.run(sizes, inputs, outputs, states);
  });
}

weft_simulator_error *
weft_simulator_program_output_shapes(const weft_simulator_program *program,
                                     const int64_t *const *input_shapes,
                                     int64_t *const *output_shapes) {
  return catchErrors<weft_simulator_error>([&] {
    Sizes sizes(REQUIRE(program).program.getFile(), input_shapes);
    for (size_t i = 0; i < sizes.outputs.size(); ++i)
      if (!sizes.outputs[i].shape.empty() &&
          !(output_shapes && output_shapes[i]))
        fail("the pointer for the shape of '", sizes.outputs[i].getName(),
             "' is null");
    for (size_t i = 0; i < sizes.outputs.size(); ++i)
      if (!sizes.outputs[i].shape.empty())
        std::ranges::copy(sizes.outputs[i].shape, output_shapes[i]);
  });
}
