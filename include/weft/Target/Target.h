#ifndef WEFT_TARGET_TARGET_H
#define WEFT_TARGET_TARGET_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mlir {
class Operation;
} // namespace mlir

namespace weft {

/// One multiplication that a device's matrix units offer to a subgroup.
struct MatrixShape {
  int64_t m = 0, n = 0, k = 0;
  std::string operand, accumulator;
};

/// Everything the compiler may assume of a device. The defaults are the least
/// that Vulkan 1.1 guarantees.
struct Target {
  /// `spec` is a profile's name, a description in JSON, or the path of one.
  static llvm::Expected<Target> resolve(llvm::StringRef spec);

  bool has(llvm::StringRef feature) const;
  /// Whether there are registers to spare for loading early.
  bool isLargeGpu() const;
  /// Whether kernels must be smaller than on any GPU, as for a software driver.
  bool compilesSlowly() const;
  /// The largest multiplication with these element types, or null.
  const MatrixShape *findMatrixShape(llvm::StringRef operand,
                                     llvm::StringRef accumulator) const;

  /// Whether to take an optional fusion, if the cost model is overruled.
  std::optional<bool> findFusion(const std::string &key) const;

  std::string name = "baseline";
  int64_t maxStorageBuffers = 4;
  int64_t maxBindingBytes = int64_t{1} << 27;
  int64_t maxSharedBytes = 16384;
  int64_t maxThreads = 128;
  std::array<int64_t, 3> maxGroups = {65535, 65535, 65535};
  /// Zero unless every subgroup can be made full and of exactly this size.
  int64_t subgroupSize = 0;
  /// After so many turns of its loops in all, the driver silently ends each of
  /// a thread's loops. Zero for no limit.
  int64_t maxLoopTurns = 0;
  /// How many workgroups run side by side on units of their own.
  int64_t computeUnits = 16;
  std::vector<std::string> features;
  std::vector<MatrixShape> matrixShapes;
  /// How far kernels may be unrolled, in matrix multiplications a step or the
  /// like amount of other code. It is low for small GPUs, which have few
  /// registers, and lowest for software drivers, which compile slowly.
  int64_t unrollLimit = 16;
  /// What tuning found, by key: the text of a kernel's schedule, and whether to
  /// take an optional fusion. For fusions not listed, `fuseOptional` overrides
  /// the cost model.
  std::map<std::string, std::string> schedules;
  std::map<std::string, bool> fusions;
  std::optional<bool> fuseOptional;
  /// Internal. Takes each kernel's n-th best schedule instead of the best, so
  /// that tests and measurements reach them all.
  int64_t scheduleRank = 0;
};

/// For passes: `Target::resolve`, with a failure reported at `op`.
std::optional<Target> resolveTarget(llvm::StringRef spec, mlir::Operation *op);

/// The optional features that kernels use, as descriptions name them.
namespace feature {
inline constexpr llvm::StringLiteral kFloat16 = "float16";
inline constexpr llvm::StringLiteral kRoundFloat16 = "float16_round_to_nearest";
inline constexpr llvm::StringLiteral kInt8 = "int8";
inline constexpr llvm::StringLiteral kDotProduct = "integer_dot_product";
inline constexpr llvm::StringLiteral kStorage8 = "storage_8bit";
inline constexpr llvm::StringLiteral kStorage16 = "storage_16bit";
inline constexpr llvm::StringLiteral kSubgroupShuffle = "subgroup_shuffle";
inline constexpr llvm::StringLiteral kCooperativeMatrix = "cooperative_matrix";
} // namespace feature

} // namespace weft

#endif // WEFT_TARGET_TARGET_H
