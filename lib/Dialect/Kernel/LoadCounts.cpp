#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Kernel/Passes.h"
#include "weft/Dialect/Program/Bindings.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Weft/Counts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_LOADCOUNTS
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

/// Computes extents at the start of a kernel, from counts and from what the
/// host knows.
class CountLoader {
public:
  CountLoader(FuncOp function, DispatchOp dispatch)
      : builder(ImplicitLocOpBuilder::atBlockBegin(function.getLoc(),
                                                   function.getBody())) {
    BindingLayout layout(dispatch);
    for (auto [input, slot] :
         llvm::zip_equal(dispatch.getInputs(), layout.operands))
      if (std::optional<Dim> count = getCountOf(input))
        bindings.try_emplace(*count, slot.binding);
  }

  Value compute(const Extent &extent) {
    Value &known = computed[extent];
    if (known)
      return known;
    if (extent.isConstant())
      return known = integer(extent.getConstant());
    if (!dependsOnCounts(extent))
      return known =
                 ExtentOp::create(builder, builder.getI32Type(), Shape{extent});
    Value sum = integer(extent.getConstantTerm());
    for (const Extent::Term &term : extent.getTerms()) {
      Value part = integer(term.factor);
      for (const Extent::AtomRef &atom : term.atoms)
        part = builder.createOrFold<arith::MulIOp>(compute(*atom), part);
      sum = builder.createOrFold<arith::AddIOp>(part, sum);
    }
    return known = sum;
  }

  bool binds(const Extent &extent) const {
    SmallVector<Dim> dims;
    extent.collectDims(dims);
    return llvm::all_of(dims, [&](const Dim &dim) {
      return !isCount(dim) || bindings.contains(dim);
    });
  }

private:
  Value integer(int64_t number) {
    return arith::ConstantOp::create(
        builder, builder.getI32IntegerAttr(static_cast<int32_t>(number)));
  }

  Value compute(const Extent::Atom &atom) {
    using Kind = Extent::Atom::Kind;
    if (atom.kind == Kind::Dim)
      return isCount(atom.dim)
                 ? load(atom.dim)
                 : compute(Extent(atom.dim).floorDiv(atom.dim.multiple));
    Value lhs = compute(atom.lhs);
    if (atom.kind == Kind::Min)
      return arith::MinSIOp::create(builder, lhs, compute(atom.rhs));
    if (atom.kind == Kind::Max)
      return arith::MaxSIOp::create(builder, lhs, compute(atom.rhs));
    Value divisor = compute(atom.rhs.max(1));
    if (atom.lhs.isAtLeast(0))
      return arith::DivUIOp::create(builder, lhs, divisor);
    // The quotient of a negative number is the complement of its complement's.
    Value sign = arith::ShRSIOp::create(builder, lhs, integer(31));
    Value positive = arith::XOrIOp::create(builder, lhs, sign);
    return arith::XOrIOp::create(
        builder, arith::DivUIOp::create(builder, positive, divisor), sign);
  }

  Value load(const Dim &count) {
    Value &value = loaded[count];
    if (value)
      return value;
    Value buffer =
        BufferOp::create(builder, bindings.at(count), /*read_only=*/true);
    Value zero = integer(0);
    value = LoadOp::create(builder, builder.getI32Type(), buffer, zero);
    value = arith::MaxSIOp::create(builder, value, zero);
    return value = arith::MinSIOp::create(builder, value, integer(count.max));
  }

  ImplicitLocOpBuilder builder;
  std::map<Dim, unsigned> bindings;
  std::map<Dim, Value> loaded;
  std::map<Extent, Value, ExtentOrder> computed;
};

struct LoadCountsPass : impl::LoadCountsBase<LoadCountsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto program : getOperation().getOps<func::FuncOp>())
      if (!findCounts(program).empty())
        for (DispatchOp dispatch : program.getOps<DispatchOp>())
          if (auto function = symbols.lookup<FuncOp>(dispatch.getKernel());
              function && failed(loadCounts(function, dispatch)))
            return signalPassFailure();
  }

  static LogicalResult loadCounts(FuncOp function, DispatchOp dispatch) {
    CountLoader loader(function, dispatch);
    SmallVector<ExtentOp> ops;
    function.walk([&](ExtentOp op) {
      if (dependsOnCounts(op.getExtent()))
        ops.push_back(op);
    });
    for (ExtentOp op : ops) {
      if (!loader.binds(op.getExtent()))
        return dispatch.emitOpError("does not take the counts in ")
               << op.getExtent();
      op.replaceAllUsesWith(loader.compute(op.getExtent()));
    }
    for (ExtentOp op : ops)
      op.erase();
    return success();
  }
};

} // namespace
} // namespace weft
