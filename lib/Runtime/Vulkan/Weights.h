#ifndef WEFT_RUNTIME_VULKAN_WEIGHTS_H
#define WEFT_RUNTIME_VULKAN_WEIGHTS_H

#include "Format/ProgramFile.h"
#include "Vulkan/Buffer.h"

#include <map>

namespace weft::runtime {

/// The weights of all of a file's variants, on a device. A range that another
/// program has brought there is not uploaded again.
class Weights {
public:
  struct Place {
    std::shared_ptr<const Buffer> buffer;
    uint64_t offset = 0;
  };

  Weights(const std::shared_ptr<const Device> &device, const ProgramFile &file,
          std::span<const std::byte> bytes);

  Place locate(const format::Binding &binding) const;

private:
  /// Where each range lies, by its offset in the file's weights.
  std::map<uint64_t, Place> places;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_WEIGHTS_H
