#include "Device.h"

#include "Error.h"
#include "Transfers.h"

namespace weft::runtime {

Device::Device(Adapter chosen) : adapter(std::move(chosen)) {
  const float priority = 1;
  VkDeviceQueueCreateInfo queueInfo{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueFamilyIndex = adapter.queueFamily,
      .queueCount = 1,
      .pQueuePriorities = &priority};
  VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = &queueInfo,
                          .enabledExtensionCount =
                              uint32_t(adapter.extensions.size()),
                          .ppEnabledExtensionNames = adapter.extensions.data()};

  // A driver must not be shown the structure of an extension that it lacks.
  Features on = adapter.features;
  if (on.arithmetic.shaderFloat16 || on.arithmetic.shaderInt8)
    chain(info, on.arithmetic);
  if (on.dotProduct.shaderIntegerDotProduct)
    chain(info, on.dotProduct);
  if (on.storage8.storageBuffer8BitAccess)
    chain(info, on.storage8);
  if (on.storage16.storageBuffer16BitAccess)
    chain(info, on.storage16);
  if (on.subgroups.computeFullSubgroups)
    chain(info, on.subgroups);
  if (on.matrix.cooperativeMatrix) {
    chain(info, on.memoryModel);
    chain(info, on.matrix);
  }

  const Instance &instance = *adapter.instance;
  check(instance.vkCreateDevice(adapter.handle, &info, nullptr, &handle),
        concat("open ", adapter.getName()));
#define WEFT_LOAD(name)                                                        \
  name = reinterpret_cast<PFN_##name>(                                         \
      instance.vkGetDeviceProcAddr(handle, #name));
  WEFT_DEVICE_FUNCTIONS(WEFT_LOAD)
#undef WEFT_LOAD
  vkGetDeviceQueue(handle, adapter.queueFamily, 0, &queue);
}

Device::~Device() {
  transfers.reset();
  vkDestroyDevice(handle, nullptr);
}

Transfers &Device::getTransfers() const {
  std::scoped_lock lock(transfersMutex);
  if (!transfers)
    transfers = std::make_unique<Transfers>(*this);
  return *transfers;
}

void Device::submit(VkCommandBuffer commands, VkFence fence) const {
  VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                    .commandBufferCount = 1,
                    .pCommandBuffers = &commands};
  std::scoped_lock lock(queueMutex);
  check(vkQueueSubmit(queue, 1, &info, fence), "submit work to the device");
}

} // namespace weft::runtime
