#ifndef WEFT_SUPPORT_BLOBS_H
#define WEFT_SUPPORT_BLOBS_H

#include "mlir/IR/AsmState.h"

#include <vector>

namespace weft {

/// An immutable blob of `bytes`. All equal blobs in the process have the same
/// memory, so a model's graphs for many shapes hold its weights once.
mlir::AsmResourceBlob makeSharedBlob(std::vector<char> bytes, size_t alignment);

} // namespace weft

#endif // WEFT_SUPPORT_BLOBS_H
