// A file's tensors as the C API describes them.

#ifndef WEFT_RUNTIME_CAPI_TENSORS_H
#define WEFT_RUNTIME_CAPI_TENSORS_H

#include "Format/Sizes.h"
#include "weft-c/runtime.h"

#include <list>

namespace weft::runtime {

/// The inputs, outputs and states of one variant. The descriptions point into
/// it, so it can be moved but not copied.
class Signature {
public:
  explicit Signature(ProgramFile file);
  Signature(Signature &&) = default;
  Signature &operator=(Signature &&) = default;

  /// Until now, the axes that vary had -1.
  void setSizes(std::shared_ptr<const Sizes> given) noexcept;
  /// Null until they are set.
  const Sizes *getSizes() const { return sizes.get(); }
  const ProgramFile &getFile() const { return file; }

  std::vector<weft_tensor_info> inputs, outputs, states;

private:
  struct Axes {
    std::vector<int64_t> shape;
    std::vector<std::string> texts;
    std::vector<weft_extent_info> extents;
  };

  weft_tensor_info add(const format::Tensor &tensor);

  ProgramFile file;
  std::shared_ptr<const Sizes> sizes;
  std::list<Axes> axes;
};

std::vector<Signature> describeVariants(const ProgramFile &file);

} // namespace weft::runtime

#endif // WEFT_RUNTIME_CAPI_TENSORS_H
