#include "weft/Dialect/Weft/Attributes.h"
#include "ShapeStorage.h"
#include "weft/Dialect/Element/Kinds.h"
#include "weft/Dialect/Element/Schedules.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "weft/Dialect/Weft/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "weft/Dialect/Weft/Attributes.cpp.inc"

void weft::WeftDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "weft/Dialect/Weft/Attributes.cpp.inc"
      >();
}
