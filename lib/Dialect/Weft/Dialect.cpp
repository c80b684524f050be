#include "weft/Dialect/Weft/Dialect.h"
#include "Interfaces/Registration.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include "weft/Dialect/Weft/Dialect.cpp.inc"

void weft::WeftDialect::initialize() {
  registerAttributes();
  registerOperators();
  attachLayoutModels(*getContext());
  attachPrecisionModels(*getContext());
  attachRangeModels(*getContext());
  attachValidRegionModels(*getContext());
  registerControlOps();
  registerElementOps();
  registerProgramOps();
}
