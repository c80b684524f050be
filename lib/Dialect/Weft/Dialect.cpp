#include "weft/Dialect/Weft/Dialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include "weft/Dialect/Weft/Dialect.cpp.inc"

void weft::WeftDialect::initialize() {
  registerAttributes();
  registerOperators();
  registerElementOps();
  registerProgramOps();
}
