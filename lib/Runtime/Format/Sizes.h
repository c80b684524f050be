// All that follows from the shapes of a program's inputs. It needs no device.

#ifndef WEFT_RUNTIME_FORMAT_SIZES_H
#define WEFT_RUNTIME_FORMAT_SIZES_H

#include "Format/ProgramFile.h"

#include <optional>

namespace weft::runtime {

/// A pointer for each input, to its extents. That of a fixed one may be null,
/// and so may the list if all are.
using InputShapes = const int64_t *const *;

/// An input, output or state at one size.
struct SizedTensor {
  std::string getName() const { return source->name()->str(); }

  const format::Tensor *source;
  std::vector<int64_t> shape;
  uint64_t bytes;
  /// Where the valid part starts and ends on each axis, if it has one.
  std::optional<std::vector<std::array<int64_t, 2>>> validRegion;
};

struct SizedDispatch {
  uint32_t kernel;
  std::array<uint32_t, 3> groups;
  std::vector<format::Binding> bindings;
  /// The contents of its uniform buffer.
  std::vector<uint32_t> parameters;
};

class Sizes {
public:
  /// Fails on shapes that the program does not take. Otherwise every binding is
  /// known to lie within its memory.
  Sizes(const ProgramFile &file, InputShapes shapes);
  /// The typical size as the file states it. With dimensions, this may be one
  /// that the program refuses, so it is only for describing.
  static Sizes getStated(const ProgramFile &file) { return Sizes(file); }

  bool hasInputShapes(InputShapes shapes) const;
  /// The outputs' true shapes, given the values that a run has left in the
  /// outputs of the counts. Fails if those break a requirement.
  void applyCounts(const int32_t *counts, int64_t *const *outputShapes) const;
  /// As " (with h = 3, w = 5)", to end a message. Empty without dimensions.
  std::string describeDims() const;
  /// Fails unless the binding lies within its memory.
  void checkRange(const format::Binding &binding, size_t dispatch) const;

  ProgramFile file;
  std::vector<int64_t> dims;
  std::vector<SizedTensor> inputs, outputs, states;
  std::vector<SizedDispatch> dispatches;
  uint64_t arenaBytes;

private:
  using Values = std::span<const int64_t>;

  explicit Sizes(const ProgramFile &file);
  void checkInputs(InputShapes shapes, Values values) const;
  void checkRequirements(Values values, bool afterRun,
                         std::string_view counts = {}) const;
  void resize(SizedTensor &tensor, Values values) const;
  void resize(SizedDispatch &sized, const format::Dispatch &dispatch,
              Values values) const;
  template <typename... Parts>
  [[noreturn]] void refuse(const Parts &...parts) const {
    fail(parts..., describeDims());
  }
};

/// Whether a binding of this space is the same at every size.
inline bool isFixed(format::Space space) {
  return space == format::Space::Weights || space == format::Space::Status ||
         space == format::Space::Launches || space == format::Space::Counters;
}

/// As weft_describe_program gives it, and as weft_sizes_describe does.
Json describe(const ProgramFile &file);
Json describe(const Sizes &sizes);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_SIZES_H
