#include "weft/Dialect/Program/Ops.h"

#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "weft/Dialect/Program/Ops.cpp.inc"

void weft::WeftDialect::registerProgramOps() {
  addOperations<
#define GET_OP_LIST
#include "weft/Dialect/Program/Ops.cpp.inc"
      >();
}
