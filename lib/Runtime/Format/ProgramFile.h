#ifndef WEFT_RUNTIME_FORMAT_PROGRAMFILE_H
#define WEFT_RUNTIME_FORMAT_PROGRAMFILE_H

#include "Format/Error.h"
#include "Format/Types.h"

#include <memory>
#include <set>
#include <span>
#include <vector>

namespace weft::runtime {

/// What the status word holds until a kernel lowers it.
inline constexpr uint32_t kNoFault = UINT32_MAX;

/// The description in a .weft file, opened at one variant. Once it is
/// constructed every enumeration, index and fixed range in it is known to be
/// sound.
class ProgramFile {
public:
  explicit ProgramFile(std::span<const std::byte> file);

  const format::Program *operator->() const { return variant; }

  /// Whether runs need a status word. A wait for a counter may time out.
  bool mayFault() const {
    return (variant->faults() && variant->faults()->size()) ||
           variant->counter_bytes();
  }
  bool hasDims() const { return variant->dims() && variant->dims()->size(); }
  bool grows(size_t state) const {
    return variant->states()->Get(state)->growth();
  }
  bool varies(const format::Tensor &tensor, uint32_t axis) const;
  std::string describeFault(uint32_t status) const;
  /// As "kernel 'add_3' of node 'sum'".
  std::string describeKernel(const format::Dispatch &dispatch) const;
  /// The numbers of those that a run may dispatch.
  std::set<uint32_t> findKernelsInUse() const;
  size_t getVariantCount() const;
  ProgramFile select(size_t index) const;

  uint64_t getWeightBytes() const { return header.weightBytes; }
  const format::Header &getHeader() const { return header; }
  /// Where in the file a part of the description lies.
  uint64_t locate(const void *data) const;

private:
  void checkContents() const;
  void checkBinding(const format::Binding &binding, size_t dispatch) const;

  format::Header header;
  /// A copy, since the caller's bytes may be misaligned and may go away.
  std::shared_ptr<const std::vector<uint64_t>> storage;
  const format::Program *variant = nullptr;
};

uint64_t getByteSize(const format::Tensor &tensor);

template <typename... Parts>
[[noreturn]] void malformed(const Parts &...parts) {
  fail("the program is malformed: ", parts...);
}

/// For lists of 64-bit numbers. The verifier only sees to four bytes.
template <typename T>
void checkAlignment(const flatbuffers::Vector<T> *list) {
  if (list && list->size() &&
      reinterpret_cast<uintptr_t>(list->Data()) % alignof(uint64_t))
    malformed("a list is misaligned");
}

/// The length of a list that a file may leave out.
template <typename T>
uint32_t sizeOf(const flatbuffers::Vector<T> *list) {
  return list ? list->size() : 0;
}

/// The elements of a list that a file may leave out.
template <typename T>
auto elementsOf(const flatbuffers::Vector<T> *list) {
  std::vector<typename flatbuffers::Vector<T>::return_type> elements;
  elements.reserve(sizeOf(list));
  for (uint32_t i = 0; i < sizeOf(list); ++i)
    elements.push_back(list->Get(i));
  return elements;
}

} // namespace weft::runtime

#endif // WEFT_RUNTIME_FORMAT_PROGRAMFILE_H
