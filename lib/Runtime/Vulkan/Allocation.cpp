#include "Vulkan/Allocation.h"

#include "Format/Error.h"

#include <cstring>

namespace weft::runtime {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                kVisible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT,
                                kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
constexpr VkMemoryPropertyFlags kCoherent =
    kVisible | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

/// The best comes first.
static std::vector<VkMemoryPropertyFlags> listChoices(Allocation::Place place) {
  switch (place) {
  case Allocation::Place::Input:
    return {kLocal | kCoherent, kLocal};
  case Allocation::Place::Output:
    return {kLocal | kCoherent | kCached, kLocal};
  case Allocation::Place::Host:
    return {kCoherent | kCached, kVisible | kCached, kVisible};
  default:
    return {kLocal};
  }
}

/// Vulkan orders memory types so that the first match has the fewest extra
/// properties and is the fastest.
static uint32_t findMemoryType(const Adapter &adapter, uint32_t allowed,
                               Allocation::Place place) {
  const VkPhysicalDeviceMemoryProperties &memory = adapter.memory;
  for (VkMemoryPropertyFlags wanted : listChoices(place))
    for (uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
      auto [flags, heap] = memory.memoryTypes[i];
      // Without resizable BAR, the host sees only a small window of the device.
      bool isWindow = (wanted & kLocal) && (wanted & kVisible) &&
                      memory.memoryHeaps[heap].size < adapter.getMemoryBytes();
      if ((allowed >> i & 1) && (flags & wanted) == wanted && !isWindow)
        return i;
    }
  fail("the device has no memory type for buffers");
}

Allocation::Allocation(const Device &device, uint64_t bytes, Place place,
                       VkBufferUsageFlags binding)
    : device(device), size(bytes) {
  const Adapter &adapter = device.getAdapter();
  std::string action = concat("allocate ", bytes, " bytes");
  if (uint64_t most = getMaxSize(adapter); bytes > most)
    fail("cannot ", action, ": ", adapter.getName(), " allows at most ", most,
         " at once");

  VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                             VK_BUFFER_USAGE_TRANSFER_DST_BIT | binding;
  buffer = device.create(device.vkCreateBuffer, device.vkDestroyBuffer,
                         {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = bytes,
                          .usage = usage},
                         action);

  VkMemoryRequirements needs;
  device.vkGetBufferMemoryRequirements(device.get(), get(), &needs);
  uint32_t type = findMemoryType(adapter, needs.memoryTypeBits, place);
  memory = device.create(device.vkAllocateMemory, device.vkFreeMemory,
                         {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                          .allocationSize = needs.size,
                          .memoryTypeIndex = type},
                         action);
  check(device.vkBindBufferMemory(device.get(), get(), memory.get(), 0),
        action);

  flags = adapter.memory.memoryTypes[type].propertyFlags;
  if (place == Place::Host || (flags & kCoherent) == kCoherent)
    check(device.vkMapMemory(device.get(), memory.get(), 0, VK_WHOLE_SIZE, 0,
                             &mapped),
          action);
}

VkMappedMemoryRange Allocation::getMappedRange() const {
  return {.sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
          .memory = memory.get(),
          .size = VK_WHOLE_SIZE};
}

void Allocation::flush() const {
  if (VkMappedMemoryRange range = getMappedRange(); !isCoherent())
    check(device.vkFlushMappedMemoryRanges(device.get(), 1, &range),
          "write to a buffer");
}

void Allocation::invalidate() const {
  if (VkMappedMemoryRange range = getMappedRange(); !isCoherent())
    check(device.vkInvalidateMappedMemoryRanges(device.get(), 1, &range),
          "read from a buffer");
}

void Allocation::store(const std::byte *data, size_t bytes) {
  std::memcpy(mapped, data, bytes);
  flush();
}

void Allocation::load(std::byte *data, size_t bytes) const {
  invalidate();
  std::memcpy(data, mapped, bytes);
}

} // namespace weft::runtime
