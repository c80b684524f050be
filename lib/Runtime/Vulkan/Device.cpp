#include "Vulkan/Device.h"

#include "Format/Error.h"
#include "Vulkan/LaneProbe.h"
#include "Vulkan/Transfers.h"

#include <set>

namespace weft::runtime {

/// Those that Weft opened. The lifetime mutex guards it.
static std::set<const Device *> &getOwnDevices() {
  static auto *devices = new std::set<const Device *>;
  return *devices;
}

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
  Features on = adapter.features;
  on.chainTo(info);
  std::scoped_lock lock(getLifetimeMutex());
  check(
      adapter.instance->vkCreateDevice(adapter.handle, &info, nullptr, &handle),
      concat("open ", adapter.getName()));
  loadFunctions();
  vkGetDeviceQueue(handle, adapter.queueFamily, 0, &queue);
  getOwnDevices().insert(this);
  watchExitAfter(Milestone::Device);
}

Device::Device(Adapter chosen, const weft_vulkan_device &borrowed)
    : adapter(std::move(chosen)), borrowed(borrowed), handle(borrowed.device),
      queue(borrowed.queue) {
  loadFunctions();
}

void Device::loadFunctions() {
#define WEFT_LOAD(name)                                                        \
  name = reinterpret_cast<PFN_##name>(                                         \
      adapter.instance->vkGetDeviceProcAddr(handle, #name));
  WEFT_DEVICE_FUNCTIONS(WEFT_LOAD)
#undef WEFT_LOAD
}

Device::~Device() {
  transfers.reset();
  std::scoped_lock lock(getLifetimeMutex());
  if (getOwnDevices().erase(this))
    vkDestroyDevice(handle, nullptr);
}

void Device::waitForAll() {
  for (const Device *device : getOwnDevices())
    if (device->unfinished > 0)
      device->vkDeviceWaitIdle(device->handle);
}

void Device::destroyAll() {
  for (const Device *device : getOwnDevices()) {
    device->objects.destroyAll();
    device->vkDestroyDevice(device->handle, nullptr);
  }
}

Transfers &Device::getTransfers() const {
  std::scoped_lock lock(transfersMutex);
  if (!transfers)
    transfers = std::make_unique<Transfers>(*this);
  return *transfers;
}

void Device::submit(std::span<const VkCommandBuffer> commands, VkFence fence,
                    const Semaphores &semaphores) const {
  std::vector<VkSemaphore> handles;
  std::vector<uint64_t> values;
  for (auto list : {semaphores.waits, semaphores.signals})
    for (const weft_vulkan_semaphore &each : list) {
      handles.push_back(each.semaphore);
      values.push_back(each.value);
    }
  uint32_t waits = semaphores.waits.size(), signals = semaphores.signals.size();
  std::vector<VkPipelineStageFlags> stages(waits,
                                           VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                    .waitSemaphoreCount = waits,
                    .pWaitSemaphores = handles.data(),
                    .pWaitDstStageMask = stages.data(),
                    .commandBufferCount = uint32_t(commands.size()),
                    .pCommandBuffers = commands.data(),
                    .signalSemaphoreCount = signals,
                    .pSignalSemaphores = handles.data() + waits};
  VkTimelineSemaphoreSubmitInfo timelines{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .waitSemaphoreValueCount = waits,
      .pWaitSemaphoreValues = values.data(),
      .signalSemaphoreValueCount = signals,
      .pSignalSemaphoreValues = values.data() + waits};
  if (std::ranges::any_of(values, std::identity()))
    chain(info, timelines);

  std::scoped_lock lock(queueMutex);
  if (borrowed.lock_queue)
    borrowed.lock_queue(borrowed.user_data);
  VkResult result = vkQueueSubmit(queue, 1, &info, fence);
  if (borrowed.unlock_queue)
    borrowed.unlock_queue(borrowed.user_data);
  check(result, "submit work to the device");
  ++unfinished;
}

std::span<const LaneLayouts> Device::getLaneLayouts() const {
  std::scoped_lock lock(layoutsMutex);
  if (!laneLayouts)
    laneLayouts = measureLaneLayouts(*this);
  return *laneLayouts;
}

void Device::setListener(Listener chosen) const {
  std::scoped_lock lock(listenerMutex);
  listener = std::move(chosen);
}

void Device::remark(const std::string &message) const {
  std::scoped_lock lock(listenerMutex);
  if (listener)
    listener(message.c_str());
}

} // namespace weft::runtime
