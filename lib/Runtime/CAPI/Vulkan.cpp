// The functions of weft-c/vulkan.h.

#include "CAPI/Handles.h"
#include "Vulkan/Image.h"

using namespace weft::runtime;

struct weft_vulkan_wishes {
  std::vector<const char *> extensions;
  Features features;
  VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO};
};

static Adapter query(const weft_vulkan_device &given,
                     const Adapter::Opening *opening) {
  if (!given.get_instance_proc_addr || !given.instance ||
      !given.physical_device)
    fail("get_instance_proc_addr, instance and physical_device must be set");
  std::optional<Adapter> adapter = Adapter::query(
      std::make_shared<const Instance>(given.get_instance_proc_addr,
                                       given.instance, given.api_version),
      given.physical_device, opening);
  if (!adapter)
    fail("the device is older than Vulkan 1.1, or its queue cannot compute");
  return std::move(*adapter);
}

weft_error *weft_vulkan_wishes_create(const weft_vulkan_device *device,
                                      weft_vulkan_wishes **wishes) {
  return produce(wishes, [&] {
    Adapter adapter = query(readOptions(&REQUIRE(device)), nullptr);
    auto *made =
        new weft_vulkan_wishes{std::move(adapter.extensions), adapter.features};
    made->info.enabledExtensionCount = made->extensions.size();
    made->info.ppEnabledExtensionNames = made->extensions.data();
    made->features.chainTo(made->info);
    return made;
  });
}

void weft_vulkan_wishes_destroy(weft_vulkan_wishes *wishes) { delete wishes; }

const VkDeviceCreateInfo *
weft_vulkan_wishes_info(const weft_vulkan_wishes *wishes) {
  return wishes ? &wishes->info : nullptr;
}

weft_error *weft_vulkan_borrow_device(const weft_vulkan_device *borrowed,
                                      weft_device **device) {
  return produce(device, [&] {
    weft_vulkan_device given = readOptions(&REQUIRE(borrowed));
    if (!given.device || !given.queue)
      fail("device and queue must be set");
    if (!given.lock_queue != !given.unlock_queue)
      fail("lock_queue and unlock_queue must be set together");
    VkDeviceCreateInfo plain{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO};
    Adapter::Opening opening{given.create_info ? *given.create_info : plain,
                             given.queue_family};
    return new weft_device{
        std::make_shared<const Device>(query(given, &opening), given)};
  });
}

template <typename Kind, typename Description>
static weft_error *borrow(weft_device *device, const Description *borrowed,
                          weft_buffer **buffer) {
  return produce(buffer, [&] {
    if (!REQUIRE(device).device->isBorrowed())
      fail("only a borrowed device can use the application's memory");
    return new weft_buffer{std::make_shared<Kind>(
        device->device, readOptions(&REQUIRE(borrowed)))};
  });
}

weft_error *weft_vulkan_borrow_buffer(weft_device *device,
                                      const weft_vulkan_buffer *borrowed,
                                      weft_buffer **buffer) {
  return borrow<Buffer>(device, borrowed, buffer);
}

weft_error *weft_vulkan_borrow_image(weft_device *device,
                                     const weft_vulkan_image *borrowed,
                                     weft_buffer **buffer) {
  return borrow<Image>(device, borrowed, buffer);
}

weft_error *weft_vulkan_record(weft_execution *execution,
                               VkCommandBuffer commands) {
  return guard([&] {
    if (!commands)
      fail("the argument 'commands' is null");
    REQUIRE(execution).execution.recordInto(commands);
  });
}

weft_error *weft_vulkan_submit(weft_execution *execution,
                               const weft_vulkan_semaphore *waits,
                               size_t wait_count,
                               const weft_vulkan_semaphore *signals,
                               size_t signal_count) {
  return guard([&] {
    REQUIRE(execution).execution.submit(
        {toSpan<const weft_vulkan_semaphore>(waits, wait_count),
         toSpan<const weft_vulkan_semaphore>(signals, signal_count)});
  });
}
