#ifndef WEFT_TARGET_PROFILES_H
#define WEFT_TARGET_PROFILES_H

#include "weft/Target/Target.h"

namespace weft {

inline constexpr int64_t kLargeGpuUnrollLimit = 64, kSoftwareUnrollLimit = 2;

/// The profile of that name, in any letter case, or null.
const Target *findProfile(llvm::StringRef name);
/// Their names, for a message.
std::string listProfiles();

} // namespace weft

#endif // WEFT_TARGET_PROFILES_H
