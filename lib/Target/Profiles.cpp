// What each family of GPUs offers. The tests hold kernels to docs/targets.md.

#include "Profiles.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace weft {

static ArrayRef<Target> getProfiles() {
  using namespace feature;
  constexpr int64_t kKiB = 1 << 10, kMiB = 1 << 20;
  auto list = [](auto... names) {
    return std::vector<std::string>{names.str()...};
  };
  static const std::array profiles = {
      Target(),
      Target{.name = "mali",
             .maxStorageBuffers = 16,
             .maxSharedBytes = 32 * kKiB,
             .maxThreads = 512,
             .subgroupSize = 16,
             .computeUnits = 8,
             .features = list(kFloat16, kInt8, kStorage16, kStorage8,
                              kSubgroupShuffle, kDotProduct)},
      Target{.name = "adreno",
             .maxStorageBuffers = 16,
             .maxSharedBytes = 32 * kKiB,
             .maxThreads = 1024,
             .computeUnits = 4,
             .features = list(kFloat16)},
      Target{.name = "apple",
             .maxStorageBuffers = 16,
             .maxBindingBytes = 256 * kMiB,
             .maxSharedBytes = 32 * kKiB,
             .maxThreads = 1024,
             .computeUnits = 8,
             .features = list(kFloat16, kInt8, kStorage16, kStorage8)},
      Target{.name = "intel",
             .maxStorageBuffers = 64,
             .maxSharedBytes = 32 * kKiB,
             .maxThreads = 256,
             .subgroupSize = 16,
             .computeUnits = 8,
             .features = list(kFloat16, kInt8, kStorage16, kStorage8,
                              kSubgroupShuffle, kDotProduct)},
      Target{.name = "amd",
             .maxStorageBuffers = 64,
             .maxBindingBytes = 1024 * kMiB,
             .maxSharedBytes = 32 * kKiB,
             .maxThreads = 1024,
             .subgroupSize = 64,
             .computeUnits = 40,
             .features = list(kFloat16, kInt8, kStorage16, kStorage8,
                              kSubgroupShuffle, kDotProduct),
             .unrollLimit = kLargeGpuUnrollLimit},
      Target{.name = "nvidia",
             .maxStorageBuffers = 1 << 20,
             .maxBindingBytes = UINT32_MAX,
             .maxSharedBytes = 48 * kKiB,
             .maxThreads = 1024,
             .maxGroups = {INT32_MAX, 65535, 65535},
             .subgroupSize = 32,
             .computeUnits = 132,
             .features =
                 list(kFloat16, kInt8, kStorage16, kStorage8, kSubgroupShuffle,
                      kDotProduct, kRoundFloat16, kCooperativeMatrix),
             .matrixShapes = {{16, 16, 16, "f16", "f32"},
                              {16, 16, 16, "f16", "f16"},
                              {16, 16, 32, "i8", "i32"},
                              {16, 16, 32, "u8", "u32"}},
             .unrollLimit = kLargeGpuUnrollLimit}};
  return profiles;
}

const Target *findProfile(StringRef name) {
  for (const Target &profile : getProfiles())
    if (name.equals_insensitive(profile.name))
      return &profile;
  return nullptr;
}

std::string listProfiles() {
  return join(map_range(getProfiles(),
                        [](const Target &profile) { return profile.name; }),
              ", ");
}

} // namespace weft
