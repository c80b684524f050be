#include "Profiles.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace weft {

// Defines kProfiles, of which the baseline is the first, and kDeviceRules.
#include "Embedded.inc"

static void requireValid(bool isValid, const json::Path::Root &root) {
  if (!isValid)
    reportFatalInternalError(root.getError());
}

static ArrayRef<Target> getProfiles() {
  static const std::vector<Target> profiles = [] {
    std::vector<Target> parsed;
    for (StringRef text : kProfiles) {
      json::Value description = cantFail(json::parse(text));
      json::Path::Root root("profile");
      Target profile = parsed.empty() ? Target() : parsed.front();
      requireValid(readLimits(description, profile, root) &&
                       json::ObjectMapper(description, root)
                           .map("machine", profile.machine),
                   root);
      parsed.push_back(std::move(profile));
    }
    return parsed;
  }();
  return profiles;
}

const Target &getBaseline() { return getProfiles().front(); }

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

void applyDeviceRule(StringRef kind, StringRef vendor, MachineModel &machine) {
  static const json::Value rules = cantFail(json::parse(kDeviceRules));
  for (const json::Value &rule : *rules.getAsArray()) {
    const json::Object &keys = *rule.getAsObject();
    auto matches = [&](StringRef key, StringRef given) {
      std::optional<StringRef> wanted = keys.getString(key);
      return !wanted || wanted->equals_insensitive(given.trim());
    };
    if (!matches("kind", kind) || !matches("vendor", vendor))
      continue;
    if (std::optional<StringRef> profile = keys.getString("profile"))
      machine = findProfile(*profile)->machine;
    json::Path::Root root("rule");
    requireValid(json::ObjectMapper(rule, root).mapOptional("machine", machine),
                 root);
    return;
  }
}

} // namespace weft
