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

std::optional<uint32_t> Status::peek() const {
  uint32_t fault = 0;
  word.load(reinterpret_cast<std::byte *>(&fault), sizeof(fault));
  return fault == kNoFault ? std::nullopt : std::optional(fault);
}

std::optional<uint32_t> Status::take() {
  std::optional<uint32_t> fault = peek();
  if (fault)
    clear();
  return fault;
}

} // namespace weft::runtime
