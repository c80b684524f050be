#include "weft/Target/TuningDatabase.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace weft {

const std::string *TuningDatabase::findSchedule(const std::string &key) const {
  auto tuned = schedules.find(key);
  return tuned != schedules.end() ? &tuned->second : nullptr;
}

std::optional<bool> TuningDatabase::findFusion(const std::string &key) const {
  auto tuned = fusions.find(key);
  return tuned != fusions.end() ? tuned->second : fuseOptional;
}

bool fromJSON(const json::Value &value, TuningDatabase &tuning,
              json::Path path) {
  json::ObjectMapper fields(value, path);
  if (!fields || !fields.mapOptional("schedule_rank", tuning.scheduleRank) ||
      !fields.mapOptional("schedules", tuning.schedules) ||
      !fields.mapOptional("fusions", tuning.fusions) ||
      !fields.mapOptional("fuse_optional", tuning.fuseOptional))
    return false;
  // Version 1 of the tuning file has another name for the pipeline's depth.
  for (std::string &schedule : make_second_range(tuning.schedules))
    schedule = join(split(schedule, "ahead ="), "pipeline_depth =");
  return true;
}

} // namespace weft
