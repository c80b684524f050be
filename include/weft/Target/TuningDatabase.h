#ifndef WEFT_TARGET_TUNINGDATABASE_H
#define WEFT_TARGET_TUNINGDATABASE_H

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace llvm::json {
class Path;
class Value;
} // namespace llvm::json

namespace weft {

/// Choices that overrule the cost model, by the keys of kernels and fusions.
class TuningDatabase {
public:
  /// The text of a kernel's schedule, or null if it is not tuned.
  const std::string *findSchedule(const std::string &key) const;
  /// Whether to take an optional fusion, unless the cost model decides.
  std::optional<bool> findFusion(const std::string &key) const;
  /// Untuned kernels take their n-th best schedule instead of the best, so that
  /// the tuner and the tests reach them all.
  int64_t getScheduleRank() const { return scheduleRank; }

  /// Reads the keys of a target's description that concern tuning.
  friend bool fromJSON(const llvm::json::Value &value, TuningDatabase &tuning,
                       llvm::json::Path path);

private:
  std::map<std::string, std::string> schedules;
  std::map<std::string, bool> fusions;
  /// For the fusions that are not listed.
  std::optional<bool> fuseOptional;
  int64_t scheduleRank = 0;
};

} // namespace weft

#endif // WEFT_TARGET_TUNINGDATABASE_H
