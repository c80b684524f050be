#include "Vulkan/Requirements.h"

#include "Format/Error.h"

namespace weft::runtime {

template <typename... Parts>
[[noreturn]] static void refuse(const Adapter &adapter, const Parts &...parts) {
  fail("the program cannot run on ", adapter.getName(), ": ", parts...,
       "; compile it for this device");
}

static void checkFeatures(const ProgramFile &program, const Adapter &adapter) {
  std::string missing;
  for (const flatbuffers::String *feature : elementsOf(program->features()))
    if (!std::ranges::count(adapter.featureNames, feature->str()))
      missing += (missing.empty() ? "" : ", ") + feature->str();
  if (!missing.empty())
    refuse(adapter, "the device lacks ", missing);

  for (const format::MatrixShape *shape : elementsOf(program->matrix_shapes()))
    if (std::ranges::none_of(adapter.matrixShapes, [&](const auto &offered) {
          return isSame(offered, *shape);
        }))
      refuse(adapter, "the device lacks the matrix shape ", getName(*shape));
}

void compareLaneLayouts(const ProgramFile &program, const Device &device) {
  for (const LaneLayouts &needed : readLaneLayouts(program)) {
    const LaneLayouts *own =
        findLaneLayouts(device.getLaneLayouts(), needed.shape);
    if (!own || own->subgroupSize != needed.subgroupSize ||
        own->steps != needed.steps)
      refuse(device.getAdapter(),
             "it relies on lane layouts for the matrix shape ",
             getName(needed.shape),
             own ? ", and the device has others"
                 : ", and none are known for the device");
  }
}

static void checkLimits(const format::Kernel &kernel, const Adapter &adapter) {
  auto atMost = [&](const char *limit, uint64_t needed, uint64_t offered) {
    if (needed > offered)
      refuse(adapter, "kernel '", kernel.name()->str(), "' needs ", limit,
             " of ", needed, ", and the device has ", offered);
  };
  const VkPhysicalDeviceLimits &limits = adapter.properties.limits;
  atMost("max_storage_buffers", kernel.binding_count(),
         adapter.getMaxStorageBuffers());
  atMost("max_threads", kernel.threads(), adapter.getMaxThreads());
  atMost("max_shared_bytes", kernel.shared_bytes(),
         limits.maxComputeSharedMemorySize);
  atMost("a uniform buffer size",
         kernel.parameter_words() * uint64_t{sizeof(uint32_t)},
         limits.maxUniformBufferRange);
  if (adapter.maxLoopTurns)
    atMost("max_loop_turns", kernel.loop_turns(), adapter.maxLoopTurns);

  if (uint32_t size = kernel.subgroup_size()) {
    const Subgroups &subgroups = adapter.subgroups;
    if (size < subgroups.minSize || size > subgroups.maxSize)
      refuse(adapter, "kernel '", kernel.name()->str(),
             "' needs a subgroup_size of ", size,
             ", which the device cannot guarantee");
    atMost("a subgroup count", kernel.threads() / size, subgroups.maxPerGroup);
  }
}

void checkRequirements(const ProgramFile &program, const Adapter &adapter) {
  checkFeatures(program, adapter);
  for (uint32_t kernel : program.findKernelsInUse())
    checkLimits(*program->kernels()->Get(kernel), adapter);
}

void checkRequirements(const Sizes &sizes, const Adapter &adapter) {
  const VkPhysicalDeviceLimits &limits = adapter.properties.limits;
  for (uint32_t i = 0; i < sizes.dispatches.size(); ++i) {
    auto atMost = [&](const char *limit, uint64_t needed, uint64_t offered) {
      if (needed <= offered)
        return;
      std::string lack = concat(
          sizes.file.describeKernel(*sizes.file->dispatches()->Get(i)),
          " needs ", limit, " of ", needed, ", and the device has ", offered);
      if (sizes.dims.empty())
        refuse(adapter, lack);
      fail("the size is too large for ", adapter.getName(), ": ", lack,
           sizes.describeDims());
    };
    const SizedDispatch &dispatch = sizes.dispatches[i];
    for (size_t axis = 0; axis < dispatch.groups.size(); ++axis)
      atMost("max_groups", dispatch.groups[axis],
             limits.maxComputeWorkGroupCount[axis]);
    for (const format::Binding &binding : dispatch.bindings)
      atMost("max_binding_bytes", padToVectors(binding.size()),
             limits.maxStorageBufferRange);
  }
}

} // namespace weft::runtime
