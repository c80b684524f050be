#ifndef WEFT_RUN_NPY_H
#define WEFT_RUN_NPY_H

#include "Format/Overwriting.h"

#include <cstdint>
#include <string>
#include <vector>

namespace weft::runtime {

inline constexpr FileKind kNpyFile = {"a .npy file", ".npy", "\x93NUMPY"};

/// A tensor on the host, little-endian and row-major.
struct Array {
  /// As "f32", and as "f32[1, 3]".
  std::string describeElement() const;
  std::string describeType() const;

  /// NumPy's letter: b, u, i or f.
  char kind = 0;
  size_t elementBytes = 0;
  std::vector<int64_t> shape;
  std::string data;
};

/// Takes NumPy's format in versions 1 to 3, in any byte and axis order.
Array parseNpy(std::string file);
Array readNpy(const std::string &path);
void writeNpy(const std::string &path, const Array &array);

} // namespace weft::runtime

#endif // WEFT_RUN_NPY_H
