#include "Vulkan/Pipeline.h"

#include "Format/Error.h"
#include "Vulkan/FloatControls.h"
#include "Vulkan/GridParts.h"

namespace weft::runtime {

Pipeline Pipeline::create(const Device &device, const format::Kernel &kernel,
                          VkPipelineCache cache, bool isDivisible) {
  std::string action =
      concat("create the pipeline of kernel '", kernel.name()->str(), "'");
  Pipeline pipeline;

  std::vector<VkDescriptorSetLayoutBinding> bindings(kernel.binding_count());
  for (uint32_t i = 0; i < bindings.size(); ++i)
    bindings[i] = {.binding = i,
                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                   .descriptorCount = 1,
                   .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
  if (kernel.parameter_words())
    bindings.push_back({.binding = kernel.binding_count(),
                        .descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                        .descriptorCount = 1,
                        .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT});
  pipeline.setLayout = device.create(
      device.vkCreateDescriptorSetLayout, device.vkDestroyDescriptorSetLayout,
      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
       .bindingCount = uint32_t(bindings.size()),
       .pBindings = bindings.data()},
      action);
  VkDescriptorSetLayout setLayout = pipeline.setLayout.get();
  VkPushConstantRange part{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                           .size = sizeof(GridPart)};
  pipeline.layout = device.create(
      device.vkCreatePipelineLayout, device.vkDestroyPipelineLayout,
      {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
       .setLayoutCount = 1,
       .pSetLayouts = &setLayout,
       .pushConstantRangeCount = isDivisible ? 1u : 0u,
       .pPushConstantRanges = &part},
      action);

  spirv::Module edited(kernel);
  adaptFloatControls(edited, device.getAdapter());
  if (isDivisible)
    readGridPart(edited);
  spirv::Words code = edited.assemble();
  Owned<VkShaderModule> module =
      device.create(device.vkCreateShaderModule, device.vkDestroyShaderModule,
                    {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                     .codeSize = code.size() * sizeof(uint32_t),
                     .pCode = code.data()},
                    action);
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = "main"},
      .layout = pipeline.layout.get()};
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroupSize{
      .sType =
          VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = kernel.subgroup_size()};
  if (kernel.subgroup_size()) {
    const Adapter &adapter = device.getAdapter();
    if (adapter.subgroups.sizeIsRequested)
      chain(info.stage, subgroupSize);
    if (adapter.features.subgroups.computeFullSubgroups)
      info.stage.flags =
          VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }

  VkPipelineRobustnessCreateInfoEXT unchecked{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
      .storageBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT,
      .uniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT};
  if (device.getAdapter().features.robustness.pipelineRobustness)
    chain(info, unchecked);

  VkPipeline handle = VK_NULL_HANDLE;
  VkResult result = device.vkCreateComputePipelines(device.get(), cache, 1,
                                                    &info, nullptr, &handle);
  // Some drivers report success and return nothing.
  check(result >= 0 && !handle ? VK_ERROR_UNKNOWN : result, action);
  pipeline.handle = device.own(handle, device.vkDestroyPipeline);
  return pipeline;
}

} // namespace weft::runtime
