#ifndef WEFT_RUNTIME_VULKAN_LAUNCHES_H
#define WEFT_RUNTIME_VULKAN_LAUNCHES_H

#include "Format/ProgramFile.h"
#include "Vulkan/Allocation.h"
#include "Vulkan/Commands.h"

#include <optional>

namespace weft::runtime {

/// The workgroup counts of an execution's indirect dispatches, which its own
/// kernels write.
class Launches {
public:
  Launches(const Device &device, const ProgramFile &file);

  /// For a program that has any.
  VkBuffer get() const { return counts->get(); }

  /// Brings a loop's flag to the host, once its launcher has written it.
  void recordReadBack(const Encoder &encoder, uint64_t offset) const;
  /// Whether the loop goes on, after such commands have ended.
  bool readFlag() const;

private:
  std::optional<Allocation> counts, flag;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_LAUNCHES_H
