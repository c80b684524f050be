#include "Vulkan/Image.h"

#include "Format/Error.h"

namespace weft::runtime {

static Image::Texels getTexels(const weft_vulkan_image &image) {
  using enum format::ElementType;
  bool isNv12 = image.format == VK_FORMAT_G8_B8R8_2PLANE_420_UNORM;
  if (!image.image || !image.width || !image.height)
    fail("an image needs a VkImage, a width and a height");
  if (image.reserved)
    fail("the image sets a field that is newer than this runtime");
  if (image.plane > (isNv12 ? 1 : 0))
    fail("the image has no plane ", image.plane);
  if (image.layout == VK_IMAGE_LAYOUT_UNDEFINED ||
      image.layout == VK_IMAGE_LAYOUT_PREINITIALIZED)
    fail("an image needs the layout that it is to have after a run");
  switch (image.format) {
  case VK_FORMAT_R8_UNORM:
    return {U8, image.height, image.width, 1};
  case VK_FORMAT_R8G8B8A8_UNORM:
  case VK_FORMAT_R8G8B8A8_SRGB:
  case VK_FORMAT_B8G8R8A8_UNORM:
  case VK_FORMAT_B8G8R8A8_SRGB:
    return {U8, image.height, image.width, 4};
  case VK_FORMAT_R16G16B16A16_SFLOAT:
    return {F16, image.height, image.width, 4};
  case VK_FORMAT_G8_B8R8_2PLANE_420_UNORM:
    if (image.plane == 0)
      return {U8, image.height, image.width, 1, VK_IMAGE_ASPECT_PLANE_0_BIT};
    return {U8, image.height / 2, image.width / 2, 2,
            VK_IMAGE_ASPECT_PLANE_1_BIT};
  default:
    fail("VkFormat ", int(image.format),
         " is not supported: expected R8, RGBA8, BGRA8, RGBA16F or NV12");
  }
}

static uint64_t measure(const Image::Texels &texels) {
  return getTraits(texels.type).bytes * texels.height * texels.width *
         texels.channels;
}

Image::Image(std::shared_ptr<const Device> device,
             const weft_vulkan_image &borrowed)
    : Storage(std::move(device), measure(getTexels(borrowed))), image(borrowed),
      texels(getTexels(borrowed)) {}

void Image::checkHolds(const SizedTensor &tensor, Direction direction) const {
  // Axes of one element, such as a batch, do not change where a texel lies.
  auto squeeze = [](std::vector<int64_t> shape) {
    std::erase(shape, 1);
    return shape;
  };
  std::vector<int64_t> own = {texels.height, texels.width, texels.channels};
  if (tensor.source->type() != texels.type ||
      squeeze(tensor.shape) != squeeze(own))
    fail("'", tensor.getName(), "' is ", getTraits(tensor.source->type()).name,
         Json::array(tensor.shape).str(), ", but the image holds ",
         getTraits(texels.type).name, Json::array(own).str());
  if (direction == Direction::Output &&
      texels.aspect != VK_IMAGE_ASPECT_COLOR_BIT)
    fail("'", tensor.getName(), "' is an output, which NV12 cannot be");
}

bool Image::overlaps(const Storage &storage) const {
  const auto *other = dynamic_cast<const Image *>(&storage);
  return other && other->image.image == image.image;
}

void Image::changeLayout(const Encoder &commands, VkImageLayout from,
                         VkImageLayout to) const {
  if (from == to)
    return;
  VkImageMemoryBarrier change{
      .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .srcAccessMask = kAnyWrite.kinds,
      .dstAccessMask = kAnyAccess.kinds,
      .oldLayout = from,
      .newLayout = to,
      .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .image = image.image,
      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  getDevice().vkCmdPipelineBarrier(commands.handle, kAnyWrite.stages,
                                   kAnyAccess.stages, 0, 0, nullptr, 0, nullptr,
                                   1, &change);
}

void Image::recordCopy(const Encoder &commands, VkBuffer dense, uint64_t,
                       Direction direction) const {
  VkBufferImageCopy region{.imageSubresource = {texels.aspect, 0, 0, 1},
                           .imageExtent = {texels.width, texels.height, 1}};
  VkImageLayout layout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
  if (direction == Direction::Input) {
    layout = image.layout == VK_IMAGE_LAYOUT_GENERAL
                 ? image.layout
                 : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
    changeLayout(commands, image.layout, layout);
    getDevice().vkCmdCopyImageToBuffer(commands.handle, image.image, layout,
                                       dense, 1, &region);
  } else {
    changeLayout(commands, VK_IMAGE_LAYOUT_UNDEFINED, layout);
    getDevice().vkCmdCopyBufferToImage(commands.handle, dense, image.image,
                                       layout, 1, &region);
  }
  changeLayout(commands, layout, image.layout);
}

} // namespace weft::runtime
