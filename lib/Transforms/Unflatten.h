#ifndef WEFT_TRANSFORMS_UNFLATTEN_H
#define WEFT_TRANSFORMS_UNFLATTEN_H

#include "Graph.h"

namespace weft::transforms {

/// Exporters write a group normalization on rows into which a group's channels
/// and pixels are flattened. With their axes back, they can take any order.
void unflattenGroups(mlir::func::FuncOp function);

} // namespace weft::transforms

#endif // WEFT_TRANSFORMS_UNFLATTEN_H
