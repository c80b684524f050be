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
  return catchErrors<weft_simulator_error>(
      [&] { REQUIRE(program).program.run(inputs, outputs, states); });
}
