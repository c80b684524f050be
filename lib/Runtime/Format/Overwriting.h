// Which files a command's output may replace.

#ifndef WEFT_RUNTIME_FORMAT_OVERWRITING_H
#define WEFT_RUNTIME_FORMAT_OVERWRITING_H

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace weft::runtime {

/// A file is of a kind if it has that kind's suffix, or else its first bytes
/// with its mark soon after.
struct FileKind {
  std::string_view description, suffix, firstBytes, mark = {};
};

inline constexpr FileKind kProgramFile = {"a .weft file", ".weft", "WEFT"};

/// Why `output` must stay, if it is one of `inputs` under any name, or holds
/// something of another kind.
std::optional<std::string>
objectToOverwriting(const std::string &output, const FileKind &kind,
                    std::span<const std::string> inputs = {});

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_OVERWRITING_H
