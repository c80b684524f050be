#ifndef WEFT_RUNTIME_FORMAT_PROGRAMFILE_H
#define WEFT_RUNTIME_FORMAT_PROGRAMFILE_H

#include "Format/Types.h"

#include <memory>
#include <span>
#include <vector>

namespace weft::runtime {

/// What the status word holds until a kernel lowers it.
inline constexpr uint32_t kNoFault = UINT32_MAX;

/// The description in a .weft file, opened at one variant. Once it is
/// constructed every enumeration, index and range in it is known to be sound.
class ProgramFile {
public:
  explicit ProgramFile(std::span<const std::byte> file);

  const format::Program *operator->() const { return variant; }

  /// Whether runs need a status word.
  bool mayFault() const {
    return variant->faults() && variant->faults()->size();
  }
  std::string describeFault(uint32_t status) const;
  size_t getVariantCount() const;
  ProgramFile select(size_t index) const;

  uint64_t getWeightBytes() const { return header.weightBytes; }
  Json describe() const;

private:
  void checkContents() const;
  void checkBinding(const format::Binding &binding, size_t dispatch) const;

  format::Header header;
  /// A copy, since the caller's bytes may be misaligned and may go away.
  std::shared_ptr<const std::vector<uint64_t>> storage;
  const format::Program *variant = nullptr;
};

uint64_t getByteSize(const format::Tensor &tensor);

/// The elements of a list that a file may leave out.
template <typename T>
auto elementsOf(const flatbuffers::Vector<T> *list) {
  std::vector<typename flatbuffers::Vector<T>::return_type> elements;
  for (flatbuffers::uoffset_t i = 0; list && i < list->size(); ++i)
    elements.push_back(list->Get(i));
  return elements;
}

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_PROGRAMFILE_H
