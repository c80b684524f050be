#include "weft/Dialect/Kernel/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "weft/Dialect/Kernel/Dialect.cpp.inc"
#include "weft/Dialect/Kernel/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "weft/Dialect/Kernel/Attributes.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "weft/Dialect/Kernel/Types.cpp.inc"
#define GET_OP_CLASSES
#include "weft/Dialect/Kernel/Ops.cpp.inc"

namespace weft::kernel {
namespace {

/// Fragments are printed by short names, such as `!lhs`.
struct FragmentAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Type type, raw_ostream &os) const override {
    auto fragment = dyn_cast<FragmentType>(type);
    if (!fragment)
      return AliasResult::NoAlias;
    os << fragment.getUse();
    return AliasResult::OverridableAlias;
  }
};

} // namespace

void KernelDialect::initialize() {
  addAttributes<PipelineAttr>();
  addTypes<MemoryType, FragmentType>();
  addOperations<
#define GET_OP_LIST
#include "weft/Dialect/Kernel/Ops.cpp.inc"
      >();
  addInterfaces<FragmentAliases>();
}

} // namespace weft::kernel
