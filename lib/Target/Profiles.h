// The data that is built in: profiles/*.json and devices.json.

#ifndef WEFT_TARGET_PROFILES_H
#define WEFT_TARGET_PROFILES_H

#include "weft/Target/Target.h"

namespace weft {

/// What Vulkan 1.1 guarantees, on which all other descriptions build.
const Target &getBaseline();
/// The profile of that name, in any letter case, or null.
const Target *findProfile(llvm::StringRef name);
/// Their names, for a message.
std::string listProfiles();

/// Adapts `machine` to a device of this kind and vendor, by the first rule of
/// devices.json that matches.
void applyDeviceRule(llvm::StringRef kind, llvm::StringRef vendor,
                     MachineModel &machine);

/// Changes the limits and features that `description` names, and keeps the
/// others. It does not compare them with the baseline's.
bool readLimits(const llvm::json::Value &description, Target &target,
                llvm::json::Path path);

} // namespace weft

#endif // WEFT_TARGET_PROFILES_H
