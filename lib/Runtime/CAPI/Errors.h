// How the functions of a C API check their arguments, and turn exceptions into
// error values. A `Failure` is a structure that holds a message.

#ifndef WEFT_RUNTIME_CAPI_ERRORS_H
#define WEFT_RUNTIME_CAPI_ERRORS_H

#include "Format/Error.h"

#include <span>

namespace weft::runtime {

/// The one error that can be returned without allocating.
template <typename Failure>
inline Failure outOfMemory{"out of memory"};

template <typename Failure, typename Body>
Failure *catchErrors(Body body) noexcept {
  try {
    try {
      body();
      return nullptr;
    } catch (const std::bad_alloc &) {
      return &outOfMemory<Failure>;
    } catch (const std::exception &error) {
      return new Failure{error.what()};
    }
  } catch (const std::bad_alloc &) {
    return &outOfMemory<Failure>;
  }
}

template <typename Failure>
void destroyError(Failure *error) {
  if (error != &outOfMemory<Failure>)
    delete error;
}

template <typename T>
T &require(T *pointer, const char *name) {
  if (!pointer)
    fail("the argument '", name, "' is null");
  return *pointer;
}
#define REQUIRE(argument) require(argument, #argument)

template <typename Byte, typename Void>
std::span<Byte> toSpan(Void *data, size_t bytes) {
  if (!data && bytes)
    fail("the argument 'data' is null");
  return {static_cast<Byte *>(data), bytes};
}

} // namespace weft::runtime

#endif // WEFT_RUNTIME_CAPI_ERRORS_H
