// The loop structures that element code is poured into, one for each kind of
// schedule. Each returns the grid to launch.

#ifndef WEFT_CODEGEN_SKELETONS_SKELETONS_H
#define WEFT_CODEGEN_SKELETONS_SKELETONS_H

#include "Emit/Evaluator.h"
#include "Histogram.h"
#include "Tiling.h"

namespace weft::codegen {

using Grid = std::array<int64_t, 3>;

Grid emitThreadTiles(Evaluator &evaluator, ThreadTilesAttr schedule);
Grid emitSharedBins(Evaluator &evaluator, const Histogram &histogram,
                    SharedBinsAttr schedule);
Grid emitMatrixTiles(Evaluator &evaluator, const Contraction &contraction,
                     MatrixTilesAttr schedule);

} // namespace weft::codegen

#endif // WEFT_CODEGEN_SKELETONS_SKELETONS_H
