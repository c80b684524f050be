// Prints the calls whose words WEFT_MOCK_TRACE holds: barrier, dispatch, copy,
// submit, poll and rounding.

#include "Mock.h"

#include <stdio.h>
#include <stdlib.h>

static PFN_vkCmdPipelineBarrier realBarrier;
static PFN_vkCmdDispatch realDispatch;
static PFN_vkCmdPushConstants realPush;
static PFN_vkCmdCopyBuffer realCopy;
static PFN_vkQueueSubmit realSubmit;
static PFN_vkGetFenceStatus realPoll;
static PFN_vkCreateShaderModule realCreateModule;

static int traces(const char *word) {
  const char *words = getenv("WEFT_MOCK_TRACE");
  return words && strstr(words, word);
}

static void barrier(VkCommandBuffer commands, VkPipelineStageFlags before,
                    VkPipelineStageFlags after, VkDependencyFlags flags,
                    uint32_t count, const VkMemoryBarrier *memory,
                    uint32_t bufferCount, const VkBufferMemoryBarrier *buffers,
                    uint32_t imageCount, const VkImageMemoryBarrier *images) {
  puts("barrier");
  realBarrier(commands, before, after, flags, count, memory, bufferCount,
              buffers, imageCount, images);
}

static void dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y,
                     uint32_t z) {
  puts("dispatch");
  realDispatch(commands, x, y, z);
}

static void push(VkCommandBuffer commands, VkPipelineLayout layout,
                 VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                 const void *values) {
  const uint32_t *part = values;
  printf("part from %u,%u,%u of %ux%ux%u\n", part[0], part[1], part[2], part[4],
         part[5], part[6]);
  realPush(commands, layout, stages, offset, size, values);
}

static void copy(VkCommandBuffer commands, VkBuffer from, VkBuffer to,
                 uint32_t count, const VkBufferCopy *regions) {
  printf("copy %llu\n", (unsigned long long)regions->size);
  realCopy(commands, from, to, count, regions);
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
                       VkFence fence) {
  puts("submit");
  return realSubmit(queue, count, infos, fence);
}

static VkResult poll(VkDevice device, VkFence fence) {
  static int polled;
  if (!polled++)
    puts("poll");
  return realPoll(device, fence);
}

static VkResult createModule(VkDevice device,
                             const VkShaderModuleCreateInfo *info,
                             const VkAllocationCallbacks *allocator,
                             VkShaderModule *module) {
  enum { kHeaderWords = 5, kModeWithValue = 4 << 16 | 16, kNearest = 4462 };
  const uint32_t *code = info->pCode;
  for (size_t at = kHeaderWords; at * sizeof *code < info->codeSize;
       at += code[at] >> 16)
    if (code[at] == kModeWithValue && code[at + 2] == kNearest)
      printf("rounding f%u\n", code[at + 3]);
  return realCreateModule(device, info, allocator, module);
}

PFN_vkVoidFunction mockTrace(const char *name, PFN_vkVoidFunction real) {
  REPLACE(traces("barrier"), vkCmdPipelineBarrier, realBarrier, barrier)
  REPLACE(traces("dispatch"), vkCmdDispatch, realDispatch, dispatch)
  REPLACE(traces("dispatch"), vkCmdPushConstants, realPush, push)
  REPLACE(traces("copy"), vkCmdCopyBuffer, realCopy, copy)
  REPLACE(traces("submit"), vkQueueSubmit, realSubmit, submit)
  REPLACE(traces("poll"), vkGetFenceStatus, realPoll, poll)
  REPLACE(traces("rounding"), vkCreateShaderModule, realCreateModule,
          createModule)
  return real;
}
