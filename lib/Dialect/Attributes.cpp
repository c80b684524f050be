#include "weft/Dialect/Attributes.h"
#include "weft/Dialect/Schedules.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "weft/Dialect/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "weft/Dialect/Attributes.cpp.inc"

void weft::WeftDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "weft/Dialect/Attributes.cpp.inc"
      >();
}
