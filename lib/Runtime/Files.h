#ifndef WEFT_RUNTIME_FILES_H
#define WEFT_RUNTIME_FILES_H

#include <initializer_list>
#include <string>
#include <string_view>

namespace weft::runtime {

std::string readFile(const std::string &path);

/// Leaves `path` either as it was or holding all of `parts`.
void writeFileAtomically(const std::string &path,
                         std::initializer_list<std::string_view> parts);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FILES_H
