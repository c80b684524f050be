// Has a Vulkan driver compile kernels, and writes down what it says of each.
//   compile DRIVER.so
// takes requests on its standard input:
//   BINDINGS HAS_PARAMETERS SUBGROUP_SIZE SPIRV_BYTES, a newline, the SPIR-V
// An answer is whatever the driver prints, then sections that start with a line
// `== name`: the statistics as `name<TAB>value`, each listing, and `end`.

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan_core.h>

#define CALL(name, ...) ((PFN_##name)lookUp(instance, #name))(__VA_ARGS__)
#define CHECK(name, ...) require(CALL(name, __VA_ARGS__) >= 0, #name)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

enum { kMost = 1024 };

static PFN_vkGetInstanceProcAddr lookUp;
static VkInstance instance;
static VkDevice device;

static void require(int holds, const char *action) {
  if (!holds) {
    fprintf(stderr, "failed: %s\n", action);
    exit(1);
  }
}

/// With every feature but the checks of bounds, which kernels do not need.
static void openDevice(void) {
  VkApplicationInfo application = {TYPE(APPLICATION_INFO),
                                   .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo instanceInfo = {TYPE(INSTANCE_CREATE_INFO),
                                       .pApplicationInfo = &application};
  CHECK(vkCreateInstance, &instanceInfo, NULL, &instance);
  uint32_t count = 1;
  VkPhysicalDevice adapter;
  CHECK(vkEnumeratePhysicalDevices, instance, &count, &adapter);
  require(count == 1, "finding a device");

  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables = {
      TYPE(PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR)};
  VkPhysicalDeviceVulkan13Features newest = {
      TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .pNext = &executables};
  VkPhysicalDeviceVulkan12Features newer = {
      TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .pNext = &newest};
  VkPhysicalDeviceVulkan11Features older = {
      TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), .pNext = &newer};
  VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2),
                                        .pNext = &older};
  CALL(vkGetPhysicalDeviceFeatures2, adapter, &features);
  features.features.robustBufferAccess = newest.robustImageAccess = VK_FALSE;

  float priority = 1;
  const char *extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
  VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO),
                                   .queueCount = 1,
                                   .pQueuePriorities = &priority};
  VkDeviceCreateInfo info = {
      TYPE(DEVICE_CREATE_INFO),   .pNext = &features,
      .queueCreateInfoCount = 1,  .pQueueCreateInfos = &queue,
      .enabledExtensionCount = 1, .ppEnabledExtensionNames = &extension};
  CHECK(vkCreateDevice, adapter, &info, NULL, &device);
}

static void printStatistics(const VkPipelineExecutableInfoKHR *executable) {
  static VkPipelineExecutableStatisticKHR all[kMost];
  uint32_t count = kMost;
  for (uint32_t i = 0; i < count; ++i)
    all[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
  CHECK(vkGetPipelineExecutableStatisticsKHR, device, executable, &count, all);
  for (uint32_t i = 0; i < count; ++i) {
    VkPipelineExecutableStatisticValueKHR value = all[i].value;
    // In the order of VkPipelineExecutableStatisticFormatKHR.
    double formats[] = {value.b32, (double)value.i64, (double)value.u64,
                        value.f64};
    printf("%s\t%.9g\n", all[i].name, formats[all[i].format]);
  }
}

static void printListings(const VkPipelineExecutableInfoKHR *executable) {
  static VkPipelineExecutableInternalRepresentationKHR all[kMost];
  uint32_t count = kMost;
  for (uint32_t i = 0; i < count; ++i)
    all[i] = (VkPipelineExecutableInternalRepresentationKHR){
        TYPE(PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR)};
  CHECK(vkGetPipelineExecutableInternalRepresentationsKHR, device, executable,
        &count, all);
  for (uint32_t i = 0; i < count; ++i)
    all[i].pData = calloc(all[i].dataSize + 1, 1);
  CHECK(vkGetPipelineExecutableInternalRepresentationsKHR, device, executable,
        &count, all);
  for (uint32_t i = 0; i < count; ++i) {
    printf("== %s\n%s\n", all[i].name, (char *)all[i].pData);
    free(all[i].pData);
  }
}

static void compile(uint32_t buffers, uint32_t parameters, uint32_t lanes,
                    const uint32_t *code, size_t bytes) {
  static VkDescriptorSetLayoutBinding bindings[kMost];
  require(buffers + parameters <= kMost, "binding so many buffers");
  for (uint32_t i = 0; i < buffers + parameters; ++i)
    bindings[i] = (VkDescriptorSetLayoutBinding){
        i,
        i < buffers ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                    : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
        1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
  VkDescriptorSetLayoutCreateInfo setInfo = {
      TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
      .bindingCount = buffers + parameters, .pBindings = bindings};
  VkDescriptorSetLayout set;
  CHECK(vkCreateDescriptorSetLayout, device, &setInfo, NULL, &set);

  VkComputePipelineCreateInfo info = {
      TYPE(COMPUTE_PIPELINE_CREATE_INFO),
      .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
               VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR,
      .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"}};
  VkPipelineLayoutCreateInfo layout = {TYPE(PIPELINE_LAYOUT_CREATE_INFO),
                                       .setLayoutCount = 1,
                                       .pSetLayouts = &set};
  CHECK(vkCreatePipelineLayout, device, &layout, NULL, &info.layout);
  VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO),
                                     .codeSize = bytes, .pCode = code};
  CHECK(vkCreateShaderModule, device, &module, NULL, &info.stage.module);
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
      TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO),
      .requiredSubgroupSize = lanes};
  if (lanes) {
    info.stage.pNext = &size;
    info.stage.flags =
        VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }

  VkPipelineExecutableInfoKHR executable = {TYPE(PIPELINE_EXECUTABLE_INFO_KHR)};
  CHECK(vkCreateComputePipelines, device, VK_NULL_HANDLE, 1, &info, NULL,
        &executable.pipeline);
  VkPipelineInfoKHR pipeline = {TYPE(PIPELINE_INFO_KHR),
                                .pipeline = executable.pipeline};
  VkPipelineExecutablePropertiesKHR properties = {
      TYPE(PIPELINE_EXECUTABLE_PROPERTIES_KHR)};
  uint32_t count = 1;
  CHECK(vkGetPipelineExecutablePropertiesKHR, device, &pipeline, &count,
        &properties);
  printf("== statistics\nSubgroup size\t%u\n", properties.subgroupSize);
  printStatistics(&executable);
  printListings(&executable);
  puts("== end");

  // RADV frees its block of code with the last pipeline in it, and AMD's shim
  // never reuses that memory: it crashes after 4 GiB. So one pipeline stays.
  static VkPipeline previous = VK_NULL_HANDLE;
  CALL(vkDestroyPipeline, device, previous, NULL);
  previous = executable.pipeline;
  CALL(vkDestroyShaderModule, device, info.stage.module, NULL);
  CALL(vkDestroyPipelineLayout, device, info.layout, NULL);
  CALL(vkDestroyDescriptorSetLayout, device, set, NULL);
}

int main(int count, char **arguments) {
  require(count == 2, "naming one driver");
  void *driver = dlopen(arguments[1], RTLD_NOW);
  if (!driver)
    require(0, dlerror());
  lookUp =
      (PFN_vkGetInstanceProcAddr)dlsym(driver, "vk_icdGetInstanceProcAddr");
  openDevice();
  char line[kMost];
  while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
    char *rest = line;
    uint32_t numbers[4];
    for (int i = 0; i < 4; ++i)
      numbers[i] = (uint32_t)strtoul(rest, &rest, 10);
    uint32_t *code = malloc(numbers[3]);
    require(fread(code, numbers[3], 1, stdin) == 1, "reading a kernel");
    compile(numbers[0], numbers[1], numbers[2], code, numbers[3]);
    free(code);
  }
}
