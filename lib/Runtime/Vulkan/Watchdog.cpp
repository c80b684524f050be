#include "Vulkan/Watchdog.h"

#include <cmath>

namespace weft::runtime {

/// This leaves a margin of eight times.
constexpr double kSubmissionSeconds = 0.25;
/// Of one compute unit: a quarter or less of the peak of a slow one.
constexpr double kDiscreteFlops = 32e9, kIntegratedFlops = 4e9;
constexpr double kFlopsPerByte = 16;

double estimateLoad(const Adapter &adapter, const Sizes &sizes,
                    uint32_t dispatch) {
  if (!adapter.hasWatchdog)
    return 0;
  const format::Dispatch &typical = *sizes.file->dispatches()->Get(dispatch);
  // The file counts operations at the typical size. They are taken to grow as
  // the tensor that grows most.
  double bytes = 0, growth = 0;
  for (uint32_t i = 0;
       const format::Binding &binding : sizes.dispatches[dispatch].bindings) {
    uint64_t stated = typical.bindings()->Get(i++)->size();
    bytes += double(binding.size());
    if (binding.size() != stated)
      growth = std::max(growth, double(binding.size()) /
                                    double(std::max<uint64_t>(stated, 1)));
  }
  double flops = double(typical.flops()) * (growth ? growth : 1);
  double rate = adapter.computeUnits *
                (adapter.isDiscrete() ? kDiscreteFlops : kIntegratedFlops);
  return std::max(flops, bytes * kFlopsPerByte) / (rate * kSubmissionSeconds);
}

uint64_t countParts(const Adapter &adapter, const SizedDispatch &dispatch,
                    double load) {
  // Over 15 minutes of work is more likely a wrong estimate.
  constexpr double kMaxParts = 4096;
  auto [x, y, z] = dispatch.groups;
  // A part that leaves compute units idle takes no less time.
  double waves =
      std::ceil(double(x) * y * z / std::max(adapter.computeUnits, 1u));
  return uint64_t(std::min(
      {std::ceil(load), waves, double(std::max({x, y, z})), kMaxParts}));
}

} // namespace weft::runtime
