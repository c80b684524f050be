#include "Npy.h"

#include "Format/Error.h"
#include "Format/Files.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace weft::runtime {

constexpr std::string_view kMagic = kNpyFile.firstBytes;

static std::string join(const std::vector<int64_t> &shape) {
  std::string text;
  for (int64_t extent : shape)
    text += concat(text.empty() ? "" : ", ", extent);
  return text;
}

std::string Array::describeElement() const {
  return kind == 'b' ? "bool" : concat(kind, elementBytes * 8);
}

std::string Array::describeType() const {
  return concat(describeElement(), '[', join(shape), ']');
}

static std::string_view skip(std::string_view text, std::string_view any) {
  return text.substr(std::min(text.find_first_not_of(any), text.size()));
}

/// What follows `key` in the header, which is a Python dictionary.
static std::string_view findValue(std::string_view header, const char *key) {
  for (char quote : {'\'', '"'}) {
    std::string quoted = concat(quote, key, quote);
    if (size_t at = header.find(quoted); at != std::string_view::npos)
      return skip(header.substr(at + quoted.size()), ": ");
  }
  fail("its header has no '", key, "'");
}

static std::vector<int64_t> parseShape(std::string_view text) {
  if (!text.starts_with('('))
    fail("its shape is not a tuple");
  std::vector<int64_t> shape;
  // Python 2 wrote long integers with an L.
  for (text.remove_prefix(1); !(text = skip(text, ", L")).starts_with(')');) {
    int64_t extent = 0;
    auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), extent);
    if (error != std::errc() || extent < 0)
      fail("its shape is not a tuple of sizes");
    shape.push_back(extent);
    text.remove_prefix(end - text.data());
  }
  return shape;
}

static std::string toRowMajor(const Array &array) {
  size_t rank = array.shape.size();
  std::vector<size_t> strides(rank, array.elementBytes);
  for (size_t axis = 1; axis < rank; ++axis)
    strides[axis] = strides[axis - 1] * array.shape[axis - 1];
  std::string result(array.data.size(), '\0');
  for (size_t to = 0; to < result.size(); to += array.elementBytes) {
    size_t from = 0, rest = to / array.elementBytes;
    for (size_t axis = rank; axis-- > 0; rest /= array.shape[axis])
      from += rest % array.shape[axis] * strides[axis];
    std::memcpy(&result[to], &array.data[from], array.elementBytes);
  }
  return result;
}

/// Removes the header from `file` and returns its dictionary.
static std::string takeHeader(std::string &file) {
  if (!file.starts_with(kMagic))
    fail("it is not a .npy file");
  size_t lengthAt = kMagic.size() + 2;
  if (file.size() < lengthAt + sizeof(uint32_t))
    fail("it is truncated");
  int version = static_cast<unsigned char>(file[kMagic.size()]);
  if (version < 1 || version > 3)
    fail("it has .npy version ", version, ", expected 1 to 3");
  size_t lengthBytes = version == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &file[lengthAt], lengthBytes);
  size_t start = lengthAt + lengthBytes;
  if (length > file.size() - start)
    fail("it is truncated");
  std::string header = file.substr(start, length);
  file.erase(0, start + length);
  return header;
}

Array parseNpy(std::string file) {
  std::string header = takeHeader(file);
  // Every plain number is spelled like '<f4'.
  std::string_view type = findValue(header, "descr").substr(0, 5);
  auto isOneOf = [&](size_t at, std::string_view letters) {
    return at < type.size() && letters.find(type[at]) != std::string_view::npos;
  };
  if (!isOneOf(1, "<>|=") || !isOneOf(2, "buif") || !isOneOf(3, "1248") ||
      !isOneOf(4, "'\""))
    fail("its elements are not booleans, integers or floats of up to 64 bits");
  Array array{type[2], size_t(type[3] - '0'),
              parseShape(findValue(header, "shape")), std::move(file)};

  uint64_t expected = array.elementBytes;
  for (int64_t extent : array.shape) {
    if (extent && expected > uint64_t(INT64_MAX / extent))
      fail("its shape is impossibly large");
    expected *= extent;
  }
  if (array.data.size() != expected)
    fail(array.data.size() < expected ? "it is truncated: " : "",
         array.describeType(), " takes ", expected, " bytes, got ",
         array.data.size());

  if (type[1] == '>')
    for (size_t at = 0; at < expected; at += array.elementBytes)
      std::reverse(&array.data[at], &array.data[at + array.elementBytes]);
  if (findValue(header, "fortran_order").starts_with("True"))
    array.data = toRowMajor(array);
  return array;
}

Array readNpy(const std::string &path) {
  std::string file = readFile(path);
  try {
    return parseNpy(std::move(file));
  } catch (const Error &error) {
    fail("cannot read '", path, "': ", error.what());
  }
}

void writeNpy(const std::string &path, const Array &array) {
  std::string header =
      concat("{'descr': '", array.elementBytes == 1 ? '|' : '<', array.kind,
             array.elementBytes, "', 'fortran_order': False, 'shape': (",
             join(array.shape), array.shape.size() == 1 ? "," : "", "), }");
  // Spaces and a newline take the data to a multiple of 64 bytes.
  constexpr size_t kAlignment = 64, kPreamble = kMagic.size() + 4;
  header.append(kAlignment - 1 - (kPreamble + header.size()) % kAlignment, ' ');
  header += '\n';
  const std::string versionAndLength = {1, 0, char(header.size() & 0xff),
                                        char(header.size() >> 8)};
  writeFileAtomically(path, {kMagic, versionAndLength, header, array.data});
}

} // namespace weft::runtime
