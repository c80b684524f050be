// A stand-in for the Vulkan loader that fails one call of the test's choosing.

#ifndef WEFT_TEST_FAULTYLOADER_H
#define WEFT_TEST_FAULTYLOADER_H

#include "Vulkan/Vulkan.h"

namespace faulty {

/// The `call`-th from now, of those that can give `result`, gives it. A lost
/// device stays lost until the next plan.
void plan(int call, VkResult result);
/// The function that failed since the last plan, or nothing.
std::string_view getFailed();
/// How many Vulkan objects have been made and not destroyed.
int countObjects();
/// How often two threads were making or destroying instances or devices at
/// once.
int countOverlaps();

} // namespace faulty

#endif // WEFT_TEST_FAULTYLOADER_H
