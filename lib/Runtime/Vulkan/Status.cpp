#include "Vulkan/Status.h"

#include "Format/ProgramFile.h"

namespace weft::runtime {

Status::Status(const Device &device)
    : word(device, format::kVectorBytes, Allocation::Place::Host) {
  clear();
}

void Status::clear() {
  word.store(reinterpret_cast<const std::byte *>(&kNoFault), sizeof(kNoFault));
}

std::optional<uint32_t> Status::take() {
  uint32_t fault = 0;
  word.load(reinterpret_cast<std::byte *>(&fault), sizeof(fault));
  if (fault == kNoFault)
    return std::nullopt;
  clear();
  return fault;
}

} // namespace weft::runtime
