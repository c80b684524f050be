// How the builder reports a failure. Include weft-cpp/graph.h.

#ifndef WEFT_CPP_STATUS_H
#define WEFT_CPP_STATUS_H

#include "weft-c/compiler.h"

#include <string>

namespace weft::graph {

/// Yes, or no with a reason.
class [[nodiscard]] Status {
public:
  Status() = default;
  /// Takes over what a function of the C API returned.
  explicit Status(weft_compiler_error *error)
      : failed(error), text(weft_compiler_error_message(error)) {
    weft_compiler_error_destroy(error);
  }

  explicit operator bool() const { return !failed; }
  const std::string &reason() const { return text; }

private:
  bool failed = false;
  std::string text;
};

} // namespace weft::graph

#endif // WEFT_CPP_STATUS_H
