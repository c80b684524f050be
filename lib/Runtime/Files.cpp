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

/// Windows would take narrow text to be in its code page.
static std::filesystem::path fromUtf8(const std::string &path) {
  return std::u8string(path.begin(), path.end());
}

static File open(const std::string &path, bool isNew) {
#ifdef _WIN32
  return {_wfopen(fromUtf8(path).c_str(), isNew ? L"wb" : L"rb"), std::fclose};
#else
  return {std::fopen(path.c_str(), isNew ? "wbx" : "rb"), std::fclose};
#endif
}

std::string readFile(const std::string &path) {
  File file = open(path, /*isNew=*/false);
  if (!file)
    fail("cannot read '", path, "': ", describeErrno());

  // A pipe has no size, so the size is only a hint.
  constexpr size_t kStep = 1 << 16;
  std::string bytes;
  std::error_code sizeless;
  if (auto size = std::filesystem::file_size(fromUtf8(path), sizeless);
      !sizeless)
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
  File file = open(temporary, /*isNew=*/true);
  if (!file)
    fail("cannot write '", path, "': ", describeErrno());

  bool written = true;
  for (std::string_view part : parts)
    written = written && std::fwrite(part.data(), 1, part.size(), file.get()) ==
                             part.size();
  written = std::fclose(file.release()) == 0 && written;
  std::error_code error(written ? 0 : errno, std::generic_category()), ignored;
  if (written)
    std::filesystem::rename(fromUtf8(temporary), fromUtf8(path), error);
  if (written && !error)
    return;
  std::filesystem::remove(fromUtf8(temporary), ignored);
  fail("cannot write '", path, "': ", error.message());
}

} // namespace weft::runtime
