// The runtime's C API with owners and exceptions.

#ifndef WEFT_RUN_HANDLE_H
#define WEFT_RUN_HANDLE_H

#include "Format/Error.h"
#include "weft-c/runtime.h"

#include <memory>

namespace weft::runtime {

template <typename T>
using Handle = std::unique_ptr<T, void (*)(T *)>;

inline void check(weft_error *result) {
  if (Handle<weft_error> error{result, weft_error_destroy})
    fail(weft_error_message(error.get()));
}

template <typename T, typename Make, typename... Arguments>
Handle<T> create(void (*destroy)(T *), Make make, Arguments... arguments) {
  T *made = nullptr;
  check(make(arguments..., &made));
  return {made, destroy};
}

} // namespace weft::runtime

#endif // WEFT_RUN_HANDLE_H
