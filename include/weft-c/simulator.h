// Runs compiled .weft programs of any target on the CPU, and reports the faults
// of their kernels. It needs no Vulkan driver, and not the runtime library.
//
// A function that can fail returns null on success, or else an error that the
// caller destroys; its results are then untouched. Destroying null does
// nothing. Threads may share a program.

#ifndef WEFT_C_SIMULATOR_H
#define WEFT_C_SIMULATOR_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(WEFT_BUILDING_SIMULATOR)
#define WEFT_SIMULATOR_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define WEFT_SIMULATOR_API __attribute__((visibility("default")))
#else
#define WEFT_SIMULATOR_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weft_simulator_error weft_simulator_error;

/// One line that names the cause. It lives as long as the error.
WEFT_SIMULATOR_API const char *
weft_simulator_error_message(const weft_simulator_error *error);
WEFT_SIMULATOR_API void
weft_simulator_error_destroy(weft_simulator_error *error);

/// The decoded kernels and the weights of one variant of a .weft file.
typedef struct weft_simulator_program weft_simulator_program;

/// `data` is not needed after the call. Most files have only variant 0.
WEFT_SIMULATOR_API weft_simulator_error *
weft_simulator_program_load(const void *data, size_t bytes, size_t variant,
                            weft_simulator_program **program);
WEFT_SIMULATOR_API void
weft_simulator_program_destroy(weft_simulator_program *program);

/// Runs the program once. Each pointer is to as many bytes as its tensor has,
/// in the order of weft_describe_program. States are read and then replaced. A
/// fault is an error that names the kernel and its nodes.
WEFT_SIMULATOR_API weft_simulator_error *
weft_simulator_program_run(const weft_simulator_program *program,
                           const void *const *inputs, void *const *outputs,
                           void *const *states);

/// The same for a program with dimensions. `input_shapes` has a pointer for
/// each input, to as many extents as it has axes. That of an input with a fixed
/// shape may be null.
WEFT_SIMULATOR_API weft_simulator_error *weft_simulator_program_run_at(
    const weft_simulator_program *program, const int64_t *const *input_shapes,
    const void *const *inputs, void *const *outputs, void *const *states);

/// Writes the extents that each output has in such a run.
WEFT_SIMULATOR_API weft_simulator_error *
weft_simulator_program_output_shapes(const weft_simulator_program *program,
                                     const int64_t *const *input_shapes,
                                     int64_t *const *output_shapes);

#ifdef __cplusplus
}
#endif

#endif // WEFT_C_SIMULATOR_H
