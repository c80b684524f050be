#include "Files.h"

#include "Error.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>

namespace weft::runtime {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE *)>;

static std::string describeErrno() {
  return std::generic_category().message(errno);
}

std::string readFile(const std::string &path) {
  File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file)
    fail("cannot read '", path, "': ", describeErrno());

  // A pipe has no size, so the size is only a hint.
  constexpr size_t kStep = 1 << 16;
  std::string bytes;
  std::error_code sizeless;
  if (auto size = std::filesystem::file_size(path, sizeless); !sizeless)
    bytes.reserve(size + kStep);
  for (size_t count = kStep; count == kStep;) {
    size_t used = bytes.size();
    bytes.resize(used + kStep);
    count = std::fread(&bytes[used], 1, kStep, file.get());
    bytes.resize(used + count);
  }
  if (std::ferror(file.get()))
    fail("cannot read '", path, "': ", describeErrno());
  return bytes;
}

void writeFileAtomically(const std::string &path,
                         std::initializer_list<std::string_view> parts) {
  std::string temporary = concat(path, '.', std::random_device()(), ".tmp");
  File file(std::fopen(temporary.c_str(), "wbx"), std::fclose);
  if (!file)
    fail("cannot write '", path, "': ", describeErrno());

  bool written = true;
  for (std::string_view part : parts)
    written = written && std::fwrite(part.data(), 1, part.size(), file.get()) ==
                             part.size();
  if (written && std::fclose(file.release()) == 0 &&
      std::rename(temporary.c_str(), path.c_str()) == 0)
    return;
  std::string cause = describeErrno();
  std::remove(temporary.c_str());
  fail("cannot write '", path, "': ", cause);
}

} // namespace weft::runtime
