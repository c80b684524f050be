#ifndef WEFT_RUNTIME_FORMAT_ERROR_H
#define WEFT_RUNTIME_FORMAT_ERROR_H

#include <sstream>
#include <stdexcept>

namespace weft::runtime {

/// Every failure in the runtime. The C API turns it into a value.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

template <typename... Parts>
[[noreturn]] void fail(const Parts &...parts) {
  throw Error(concat(parts...));
}

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_ERROR_H
