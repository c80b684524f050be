// For libFuzzer: the runtime's reader of .weft files. It stops short of the
// driver, which trusts their SPIR-V.

#include "Format/Checksum.h"
#include "weft-c/runtime.h"
#include "weft/Format/Container.h"

#include <cstring>
#include <vector>

static void describe(std::span<const std::byte> file) {
  char *json = nullptr;
  weft_error_destroy(weft_describe_program(file.data(), file.size(), &json));
  weft_json_destroy(json);
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::byte *data, size_t size) {
  describe({data, size});

  // Few mutations would get past the sizes and the checksum.
  weft::format::Header header;
  if (size < sizeof(header))
    return 0;
  std::vector<std::byte> file(data, data + size);
  std::memcpy(&header, data, sizeof(header));
  std::span<const std::byte> body = std::span(file).subspan(sizeof(header));
  header.weightBytes = std::min<uint64_t>(header.weightBytes, body.size());
  header.programBytes = body.size() - header.weightBytes;
  header.checksum = weft::runtime::computeChecksum(body);
  std::memcpy(file.data(), &header, sizeof(header));
  describe(file);
  return 0;
}
