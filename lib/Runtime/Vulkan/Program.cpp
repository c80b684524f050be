#include "Vulkan/Program.h"

#include "Vulkan/PipelineCache.h"
#include "Vulkan/Process.h"
#include "Vulkan/Requirements.h"

#include <atomic>
#include <future>
#include <thread>

namespace weft::runtime {

Program::Program(std::shared_ptr<const Device> owner,
                 std::span<const std::byte> bytes, const std::string &cachePath)
    : device(std::move(owner)), file(bytes) {
  checkDevice();

  weights = std::make_shared<const Weights>(device, file,
                                            bytes.last(file.getWeightBytes()));
  createPipelinesThrough(cachePath);
  watchExitAfter(Milestone::Load);
}

Program::Program(const Program &sibling, size_t variant,
                 const std::string &cachePath)
    : device(sibling.device), file(sibling.file.select(variant)),
      weights(sibling.weights) {
  checkDevice();
  createPipelinesThrough(cachePath);
}

void Program::checkDevice() {
  checkRequirements(file, device->getAdapter());
  if (!file.hasDims())
    onlySizes = findSizes(nullptr);
}

std::shared_ptr<const Sizes> Program::findSizes(InputShapes shapes) const {
  auto sizes = std::make_shared<const Sizes>(file, shapes);
  checkRequirements(*sizes, device->getAdapter());
  return sizes;
}

const Pipeline &Program::getDivisiblePipeline(uint32_t kernel) const {
  std::scoped_lock lock(divisibleMutex);
  if (!divisible.contains(kernel))
    divisible.emplace(kernel,
                      Pipeline::create(*device, *file->kernels()->Get(kernel),
                                       VK_NULL_HANDLE,
                                       /*isDivisible=*/true));
  return divisible.at(kernel);
}

void Program::createPipelinesThrough(const std::string &cachePath) {
  if (cachePath.empty()) {
    createPipelines(VK_NULL_HANDLE);
    return;
  }
  PipelineCache cache(*device, cachePath);
  createPipelines(cache.get());
  cache.save();
}

void Program::createPipelines(VkPipelineCache cache) {
  // Only kernels that are dispatched were checked against the device.
  std::set<uint32_t> dispatched = file.findKernelsInUse();

  pipelines.resize(file->kernels()->size());
  std::atomic<uint32_t> next = 0;
  auto work = [&] {
    for (uint32_t i = next++; i < pipelines.size(); i = next++)
      if (dispatched.contains(i))
        pipelines[i] =
            Pipeline::create(*device, *file->kernels()->Get(i), cache);
  };
  size_t threads =
      std::min<size_t>(dispatched.size(), std::thread::hardware_concurrency());
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < threads; ++i)
    others.push_back(std::async(std::launch::async, work));
  // Measuring them takes a pipeline too, which is built beside the others.
  compareLaneLayouts(file, *device);
  work();
  for (std::future<void> &other : others)
    other.get();
}

} // namespace weft::runtime
