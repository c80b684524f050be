#ifndef WEFT_DIALECT_KERNEL_GRID_H
#define WEFT_DIALECT_KERNEL_GRID_H

#include "weft/Dialect/Weft/Counts.h"
#include "weft/Target/Target.h"

namespace weft {

/// A workgroup for each of `tiles`, whatever the counts. Those that one axis
/// cannot hold go on along the next.
inline Shape layOutGrid(Extent tiles, const Target &target) {
  if (dependsOnCounts(tiles))
    tiles = getCapacity(tiles).max(1);
  Extent rows =
      target.maxGroups[0] >= INT32_MAX ? 1 : tiles.ceilDiv(target.maxGroups[0]);
  return {tiles.ceilDiv(rows), rows, 1};
}

} // namespace weft

#endif // WEFT_DIALECT_KERNEL_GRID_H
