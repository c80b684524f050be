#ifndef WEFT_RUNTIME_VULKAN_IMAGE_H
#define WEFT_RUNTIME_VULKAN_IMAGE_H

#include "Vulkan/Storage.h"

namespace weft::runtime {

/// One plane of the application's VkImage.
class Image : public Storage {
public:
  /// The tensor that holds a plane.
  struct Texels {
    format::ElementType type;
    uint32_t height, width, channels;
    VkImageAspectFlags aspect = VK_IMAGE_ASPECT_COLOR_BIT;
  };

  Image(std::shared_ptr<const Device> device,
        const weft_vulkan_image &borrowed);

  void checkHolds(const SizedTensor &tensor,
                  Direction direction) const override;
  bool isBindable(uint64_t) const override { return false; }
  bool overlaps(const Storage &other) const override;
  void recordCopy(const Encoder &commands, VkBuffer dense, uint64_t bytes,
                  Direction direction) const override;

private:
  void changeLayout(const Encoder &commands, VkImageLayout from,
                    VkImageLayout to) const;

  weft_vulkan_image image;
  Texels texels;
};

} // namespace weft::runtime

#endif // WEFT_RUNTIME_VULKAN_IMAGE_H
