// The functions of weft-c/runtime.h.

#include "CAPI/Handles.h"
#include "Format/Files.h"

using namespace weft;
using namespace weft::runtime;

static Adapter chooseAdapter(const weft_device_options *options) {
  const char *selector = readOptions(options).selector;
  return selectAdapter(selector ? selector : "");
}

static std::string getCachePath(const weft_program_options *options) {
  const char *path = readOptions(options).cache_path;
  return path ? path : "";
}

static weft_program *wrap(const std::shared_ptr<const Program> &program) {
  const ProgramFile &file = program->getFile();
  std::vector<weft_dim_info> dims;
  for (const format::Dim *dim : elementsOf(file->dims()))
    dims.push_back({dim->name()->c_str(), dim->min(), dim->max(),
                    dim->multiple(), dim->typical()});
  return new weft_program{program, Signature(file), describeVariants(file),
                          std::move(dims)};
}

static weft_program *load(const weft_device &device,
                          std::span<const std::byte> bytes,
                          const weft_program_options *options) {
  return wrap(std::make_shared<const Program>(device.device, bytes,
                                              getCachePath(options)));
}

uint32_t weft_runtime_version(void) { return WEFT_RUNTIME_VERSION; }

void weft_runtime_shut_down(void) { shutDown(); }

const char *weft_error_message(const weft_error *error) {
  return error ? error->message.c_str() : "";
}

void weft_error_destroy(weft_error *error) { destroyError(error); }

void weft_json_destroy(char *json) { delete[] json; }

//===-- Devices -----------------------------------------------------------===//

weft_error *weft_describe_devices(char **json) {
  return produce(json, [] {
    return toCString(Json::array(listAdapters(), [](const Adapter &adapter) {
      return adapter.describe();
    }));
  });
}

weft_error *weft_describe_device(const weft_device_options *options,
                                 char **json) {
  return produce(json,
                 [&] { return toCString(chooseAdapter(options).describe()); });
}

weft_error *weft_device_open(const weft_device_options *options,
                             weft_device **device) {
  return produce(device, [&] {
    return new weft_device{
        std::make_shared<const Device>(chooseAdapter(options))};
  });
}

void weft_device_destroy(weft_device *device) { destroy(device); }

const char *weft_device_name(const weft_device *device) {
  return device ? device->device->getAdapter().getName() : "";
}

int weft_device_is_software(const weft_device *device) {
  return device && device->device->getAdapter().isSoftware();
}

weft_error *weft_device_describe(const weft_device *device, char **json) {
  return produce(json, [&] {
    const Device &open = *REQUIRE(device).device;
    return toCString(open.getAdapter().describe(open.getLaneLayouts()));
  });
}

void weft_device_set_diagnostic_handler(weft_device *device,
                                        weft_diagnostic_handler handler,
                                        void *user_data) {
  if (Call call; device && !call.getRefusal())
    device->device->setListener([=](const char *message) {
      if (handler)
        handler(user_data, message);
    });
}

//===-- Buffers -----------------------------------------------------------===//

weft_error *weft_buffer_create(weft_device *device, uint64_t bytes,
                               weft_buffer **buffer) {
  return produce(buffer, [&] {
    return new weft_buffer{
        std::make_shared<Buffer>(REQUIRE(device).device, bytes)};
  });
}

void weft_buffer_destroy(weft_buffer *buffer) { destroy(buffer); }

uint64_t weft_buffer_size(const weft_buffer *buffer) {
  return buffer ? buffer->storage->getSize() : 0;
}

weft_error *weft_buffer_write(weft_buffer *buffer, uint64_t offset,
                              const void *data, size_t bytes) {
  return guard([&] {
    REQUIRE(buffer).asBuffer()->write(offset,
                                      toSpan<const std::byte>(data, bytes));
  });
}

weft_error *weft_buffer_read(const weft_buffer *buffer, uint64_t offset,
                             void *data, size_t bytes) {
  return guard([&] {
    REQUIRE(buffer).asBuffer()->read(offset, toSpan<std::byte>(data, bytes));
  });
}

//===-- Pinned memory -----------------------------------------------------===//

weft_error *weft_pinned_memory_create(weft_device *device, uint64_t bytes,
                                      weft_pinned_memory **memory) {
  return produce(memory, [&] {
    return new weft_pinned_memory{
        PinnedMemory::create(REQUIRE(device).device, bytes)};
  });
}

void weft_pinned_memory_destroy(weft_pinned_memory *memory) { destroy(memory); }

void *weft_pinned_memory_data(const weft_pinned_memory *memory) {
  return memory ? memory->memory->getData() : nullptr;
}

//===-- States ------------------------------------------------------------===//

weft_error *weft_state_create(weft_device *device, const void *initial,
                              size_t bytes, weft_state **state) {
  return produce(state, [&] {
    return new weft_state{std::make_shared<State>(
        REQUIRE(device).device, bytes,
        toSpan<const std::byte>(initial, initial ? bytes : 0))};
  });
}

weft_error *weft_state_borrow(weft_buffer *buffer, weft_state **state) {
  return produce(state, [&] {
    return new weft_state{std::make_shared<State>(REQUIRE(buffer).asBuffer())};
  });
}

void weft_state_destroy(weft_state *state) { destroy(state); }

weft_error *weft_state_write(weft_state *state, uint64_t offset,
                             const void *data, size_t bytes) {
  return guard([&] {
    REQUIRE(state).state->getCurrent()->write(
        offset, toSpan<const std::byte>(data, bytes));
  });
}

weft_error *weft_state_read(const weft_state *state, uint64_t offset,
                            void *data, size_t bytes) {
  return guard([&] {
    REQUIRE(state).state->getCurrent()->read(offset,
                                             toSpan<std::byte>(data, bytes));
  });
}

weft_error *weft_state_reset(weft_state *state) {
  return guard([&] { REQUIRE(state).state->reset(); });
}

//===-- Programs ----------------------------------------------------------===//

weft_error *weft_describe_program(const void *data, size_t bytes, char **json) {
  return catchErrors<weft_error>([&] {
    char *&result = REQUIRE(json);
    result =
        toCString(describe(ProgramFile(toSpan<const std::byte>(data, bytes))));
  });
}

weft_error *weft_program_load(weft_device *device, const void *data,
                              size_t bytes, const weft_program_options *options,
                              weft_program **program) {
  return produce(program, [&] {
    return load(REQUIRE(device), toSpan<const std::byte>(data, bytes), options);
  });
}

weft_error *weft_program_load_file(weft_device *device, const char *path,
                                   const weft_program_options *options,
                                   weft_program **program) {
  return produce(program, [&] {
    std::string file = readFile(&REQUIRE(path));
    try {
      return load(REQUIRE(device), std::as_bytes(std::span(file)), options);
    } catch (const Error &error) {
      fail("'", path, "': ", error.what());
    }
  });
}

void weft_program_destroy(weft_program *program) { destroy(program); }

size_t weft_program_variant_count(const weft_program *program) {
  return program ? program->variants.size() : 0;
}

const weft_tensor_info *weft_program_variant_input(const weft_program *program,
                                                   size_t variant,
                                                   size_t index) {
  return variant < weft_program_variant_count(program)
             ? elementOrNull(program->variants[variant].inputs, index)
             : nullptr;
}

weft_error *weft_program_select(const weft_program *program, size_t variant,
                                const weft_program_options *options,
                                weft_program **selected) {
  return produce(selected, [&] {
    return wrap(std::make_shared<const Program>(
        *REQUIRE(program).program, variant, getCachePath(options)));
  });
}

size_t weft_program_input_count(const weft_program *program) {
  return program ? program->signature.inputs.size() : 0;
}

size_t weft_program_output_count(const weft_program *program) {
  return program ? program->signature.outputs.size() : 0;
}

const weft_tensor_info *weft_program_input(const weft_program *program,
                                           size_t index) {
  return program ? elementOrNull(program->signature.inputs, index) : nullptr;
}

const weft_tensor_info *weft_program_output(const weft_program *program,
                                            size_t index) {
  return program ? elementOrNull(program->signature.outputs, index) : nullptr;
}

size_t weft_program_state_count(const weft_program *program) {
  return program ? program->signature.states.size() : 0;
}

const weft_tensor_info *weft_program_state(const weft_program *program,
                                           size_t index) {
  return program ? elementOrNull(program->signature.states, index) : nullptr;
}

size_t weft_program_dim_count(const weft_program *program) {
  return program ? program->dims.size() : 0;
}

const weft_dim_info *weft_program_dim(const weft_program *program,
                                      size_t index) {
  return program ? elementOrNull(program->dims, index) : nullptr;
}

uint64_t weft_program_arena_bytes(const weft_program *program) {
  uint64_t bytes = program ? program->program->getFile()->arena_bytes() : 0;
  return bytes ? padToVectors(bytes) : 0;
}

size_t weft_program_dispatch_count(const weft_program *program) {
  return program ? program->program->getFile()->dispatches()->size() : 0;
}

const char *weft_program_dispatch_name(const weft_program *program,
                                       size_t index) {
  if (index >= weft_program_dispatch_count(program))
    return nullptr;
  const ProgramFile &file = program->program->getFile();
  uint32_t kernel = file->dispatches()->Get(index)->kernel();
  return file->kernels()->Get(kernel)->name()->c_str();
}

//===-- Executions --------------------------------------------------------===//

weft_error *weft_execution_create(weft_program *program,
                                  weft_execution **execution) {
  return produce(execution, [&] {
    return new weft_execution(REQUIRE(program).program, nullptr);
  });
}

weft_error *weft_execution_create_in(weft_program *program, weft_buffer *arena,
                                     weft_execution **execution) {
  return produce(execution, [&] {
    return new weft_execution(REQUIRE(program).program,
                              REQUIRE(arena).asBuffer());
  });
}

void weft_execution_destroy(weft_execution *execution) { destroy(execution); }

weft_error *weft_execution_set_input_shapes(weft_execution *execution,
                                            const int64_t *const *shapes) {
  return guard([&] {
    REQUIRE(execution).execution.setInputShapes(shapes);
    execution->sizes.signature.setSizes(execution->execution.getSizes());
  });
}

const weft_sizes *weft_execution_sizes(const weft_execution *execution) {
  return execution ? &execution->sizes : nullptr;
}

weft_buffer *weft_execution_input(weft_execution *execution, size_t index) {
  return execution ? elementOrNull(execution->inputs, index) : nullptr;
}

weft_buffer *weft_execution_output(weft_execution *execution, size_t index) {
  return execution ? elementOrNull(execution->outputs, index) : nullptr;
}

weft_error *weft_execution_bind_input(weft_execution *execution, size_t index,
                                      weft_buffer *buffer) {
  return guard([&] {
    if (index >= REQUIRE(execution).inputs.size())
      fail("the program has no input ", index);
    execution->execution.bind(index, buffer ? buffer->storage : nullptr);
  });
}

weft_error *weft_execution_bind_output(weft_execution *execution, size_t index,
                                       weft_buffer *buffer) {
  return guard([&] {
    if (index >= REQUIRE(execution).outputs.size())
      fail("the program has no output ", index);
    execution->execution.bind(execution->inputs.size() + index,
                              buffer ? buffer->storage : nullptr);
  });
}

weft_state *weft_execution_state(weft_execution *execution, size_t index) {
  return execution ? elementOrNull(execution->states, index) : nullptr;
}

weft_error *weft_execution_bind_state(weft_execution *execution, size_t index,
                                      weft_state *state) {
  return guard([&] {
    if (index >= REQUIRE(execution).states.size())
      fail("the program has no state ", index);
    execution->execution.bindState(index, state ? state->state : nullptr);
  });
}

weft_error *weft_execution_run(weft_execution *execution) {
  weft_error *error = weft_execution_submit(execution);
  return error ? error : weft_execution_wait(execution);
}

weft_error *weft_execution_run_on(weft_execution *execution,
                                  weft_buffer *const *buffers, size_t count) {
  weft_error *error = guard([&] {
    size_t slots = REQUIRE(execution).execution.getOwnBuffers().size();
    if (count != slots)
      fail("the program has ", slots, " inputs and outputs, got ", count);
    for (size_t slot = 0; slot < count; ++slot) {
      weft_buffer *buffer = (&REQUIRE(buffers))[slot];
      execution->execution.bind(slot, buffer ? buffer->storage : nullptr);
    }
  });
  return error ? error : weft_execution_run(execution);
}

weft_error *weft_execution_call(weft_execution *execution,
                                const void *const *inputs,
                                void *const *outputs) {
  return guard([&] { REQUIRE(execution).execution.call(inputs, outputs); });
}

weft_error *weft_execution_submit_call(weft_execution *execution,
                                       const void *const *inputs,
                                       void *const *outputs) {
  return guard(
      [&] { REQUIRE(execution).execution.submitCall(inputs, outputs); });
}

weft_error *weft_execution_submit(weft_execution *execution) {
  return guard([&] { REQUIRE(execution).execution.submit(); });
}

weft_error *weft_execution_wait(weft_execution *execution) {
  return guard([&] { REQUIRE(execution).execution.wait(); });
}

weft_error *weft_execution_time(weft_execution *execution,
                                double *total_seconds,
                                double *dispatch_seconds) {
  return guard([&] {
    Execution &timed = REQUIRE(execution).execution;
    if (total_seconds)
      timed.time(Extra::TimeRun, total_seconds);
    if (dispatch_seconds)
      timed.time(Extra::TimeDispatches, dispatch_seconds);
  });
}

weft_error *weft_execution_set_interrupt_handler(weft_execution *execution,
                                                 weft_interrupt_handler handler,
                                                 void *user_data) {
  return guard([&] {
    REQUIRE(execution).execution.setInterruptHandler(
        [=] { return handler && handler(user_data); });
  });
}

weft_error *weft_execution_hold_lengths(weft_execution *execution) {
  return guard([&] { REQUIRE(execution).execution.holdLengths(); });
}

weft_error *weft_execution_poison(weft_execution *execution) {
  return guard([&] { REQUIRE(execution).execution.poison(); });
}
