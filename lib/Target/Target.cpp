#include "weft/Target/Target.h"

#include "Profiles.h"
#include "weft/Support/Nesting.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace weft {

static bool fromJSON(const json::Value &value, MatrixShape &shape,
                     json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("m", shape.m) && fields.map("n", shape.n) &&
         fields.map("k", shape.k) && fields.map("operand", shape.operand) &&
         fields.map("accumulator", shape.accumulator);
}

static bool fromJSON(const json::Value &value, Target &target,
                     json::Path path) {
  json::ObjectMapper fields(value, path);
  auto mapLimit = [&](StringLiteral key, int64_t &limit, int64_t least) {
    if (!fields.mapOptional(key, limit))
      return false;
    if (limit < least)
      path.field(key).report("less than any Vulkan device offers");
    return limit >= least;
  };
  std::string kind, profileName;
  if (!fields || !fields.mapOptional("kind", kind) ||
      !fields.mapOptional("profile", profileName))
    return false;
  if (const Target *profile = findProfile(profileName)) {
    target = *profile;
  } else if (!profileName.empty()) {
    path.field("profile").report("expected the name of a profile");
    return false;
  }
  const Target least;
  std::vector<int64_t> groups(target.maxGroups.begin(), target.maxGroups.end());
  kind = StringRef(kind).trim().lower();
  if (kind == "discrete" || kind == "software")
    target.unrollLimit =
        kind == "software" ? kSoftwareUnrollLimit : kLargeGpuUnrollLimit;
  if (!(profileName.empty() ? fields.map("name", target.name)
                            : fields.mapOptional("name", target.name)) ||
      !mapLimit("unroll_limit", target.unrollLimit, 1) ||
      !mapLimit("max_storage_buffers", target.maxStorageBuffers,
                least.maxStorageBuffers) ||
      !mapLimit("max_binding_bytes", target.maxBindingBytes,
                least.maxBindingBytes) ||
      !mapLimit("max_shared_bytes", target.maxSharedBytes,
                least.maxSharedBytes) ||
      !mapLimit("max_threads", target.maxThreads, least.maxThreads) ||
      !mapLimit("subgroup_size", target.subgroupSize, 0) ||
      !mapLimit("max_loop_turns", target.maxLoopTurns, 0) ||
      !mapLimit("compute_units", target.computeUnits, 1) ||
      !fields.mapOptional("schedule_rank", target.scheduleRank) ||
      !fields.mapOptional("schedules", target.schedules) ||
      !fields.mapOptional("fusions", target.fusions) ||
      !fields.mapOptional("fuse_optional", target.fuseOptional) ||
      !fields.mapOptional("max_groups", groups) ||
      !fields.mapOptional("features", target.features) ||
      !fields.mapOptional("matrix_shapes", target.matrixShapes))
    return false;
  if (groups.size() != 3 || *min_element(groups) < least.maxGroups[0]) {
    path.field("max_groups").report("expected three counts of 65535 or more");
    return false;
  }
  if (target.subgroupSize && !isPowerOf2_64(target.subgroupSize)) {
    path.field("subgroup_size").report("expected zero or a power of two");
    return false;
  }
  copy(groups, target.maxGroups.begin());
  // Version 1 of the tuning file has another name for the pipeline's depth.
  for (std::string &schedule : make_second_range(target.schedules))
    schedule = join(split(schedule, "ahead ="), "pipeline_depth =");
  return true;
}

static Expected<Target> parseTarget(StringRef text, const Twine &origin) {
  text.consume_front("\xEF\xBB\xBF"); // A byte order mark.
  Error tooDeep = checkNesting(text);
  Expected<Target> target =
      tooDeep ? std::move(tooDeep) : json::parse<Target>(text, "target");
  if (!target)
    return createStringError(origin + " is not a target description: " +
                             toString(target.takeError()));
  return target;
}

Expected<Target> Target::resolve(StringRef spec) {
  if (const Target *profile = findProfile(spec))
    return *profile;
  if (spec.ltrim().starts_with("{"))
    return parseTarget(spec, "the text given");
  auto file = MemoryBuffer::getFile(spec);
  if (!file)
    return createStringError("unknown target '" + spec + "': expected " +
                             listProfiles() +
                             " or the path of a saved description");
  return parseTarget((*file)->getBuffer(), "'" + spec + "'");
}

std::optional<Target> resolveTarget(StringRef spec, mlir::Operation *op) {
  Expected<Target> target = Target::resolve(spec);
  if (target)
    return std::move(*target);
  mlir::emitError(op->getLoc(), toString(target.takeError()));
  return std::nullopt;
}

std::optional<bool> Target::findFusion(const std::string &key) const {
  auto tuned = fusions.find(key);
  return tuned != fusions.end() ? tuned->second : fuseOptional;
}

bool Target::has(StringRef feature) const {
  return is_contained(features, feature);
}

bool Target::compilesSlowly() const {
  return unrollLimit < Target().unrollLimit;
}

bool Target::isLargeGpu() const { return unrollLimit >= kLargeGpuUnrollLimit; }

const MatrixShape *Target::findMatrixShape(StringRef operand,
                                           StringRef accumulator) const {
  if (!has(feature::kCooperativeMatrix) || !has(feature::kFloat16) ||
      !subgroupSize)
    return nullptr;
  const MatrixShape *best = nullptr;
  for (const MatrixShape &shape : matrixShapes) {
    // A line of a fragment must fill whole 16-byte words, or half of one.
    bool usable =
        all_of(std::array{shape.m, shape.n, shape.k},
               [](int64_t side) { return side >= 8 && isPowerOf2_64(side); });
    if (usable && shape.operand == operand &&
        shape.accumulator == accumulator &&
        (!best || shape.m * shape.n * shape.k > best->m * best->n * best->k))
      best = &shape;
  }
  return best;
}

} // namespace weft
