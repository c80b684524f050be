#include "Format/Overwriting.h"

#include "Format/Error.h"
#include "Format/Files.h"

#include <fstream>

namespace fs = std::filesystem;

namespace weft::runtime {

static bool isOfKind(const fs::path &path, const FileKind &kind) {
  std::error_code ignored;
  if (!kind.suffix.empty() &&
      fs::canonical(path, ignored).extension() == kind.suffix)
    return true;
  constexpr size_t kHeadBytes = 1 << 16;
  std::string head(kHeadBytes, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), kHeadBytes);
  return head.starts_with(kind.firstBytes) &&
         head.find(kind.mark) != std::string::npos;
}

std::optional<std::string>
objectToOverwriting(const std::string &output, const FileKind &kind,
                    std::span<const std::string> inputs) {
  fs::path path = fromUtf8(output);
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored))
    return std::nullopt;
  for (const std::string &input : inputs)
    if (fs::equivalent(path, fromUtf8(input), ignored))
      return concat("'", output, "': the output would overwrite the input '",
                    input, "'");
  if (fs::is_empty(path, ignored) || isOfKind(path, kind))
    return std::nullopt;
  return concat("'", output,
                "': the output would overwrite a file that is not ",
                kind.description, "; remove it, or name another output");
}

} // namespace weft::runtime
