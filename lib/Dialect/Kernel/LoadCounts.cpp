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
    return known = sumTerms(extent, builder.getI32Type());
  }

  bool binds(const Extent &extent) const {
    SmallVector<Dim> dims;
    extent.collectDims(dims);
    return llvm::all_of(dims, [&](const Dim &dim) {
      return !isCount(dim) || bindings.contains(dim);
    });
  }

private:
  Value integer(int64_t number, IntegerType type) {
    return arith::ConstantOp::create(
        builder,
        builder.getIntegerAttr(type, APInt(64, number).trunc(type.getWidth())));
  }

  Value integer(int64_t number) {
    return integer(number, builder.getI32Type());
  }

  Value sumTerms(const Extent &extent, IntegerType type) {
    Value sum = integer(extent.getConstantTerm(), type);
    for (const Extent::Term &term : extent.getTerms()) {
      Value part = integer(term.factor, type);
      for (const Extent::AtomRef &atom : term.atoms) {
        Value factor = compute(*atom);
        if (factor.getType() != type)
          factor = arith::ExtSIOp::create(builder, type, factor);
        part = builder.createOrFold<arith::MulIOp>(factor, part);
      }
      sum = builder.createOrFold<arith::AddIOp>(part, sum);
    }
    return sum;
  }

  Value compute(const Extent::Atom &atom) {
    using Kind = Extent::Atom::Kind;
    if (atom.kind == Kind::Dim)
      return isCount(atom.dim)
                 ? load(atom.dim)
                 : compute(Extent(atom.dim).floorDiv(atom.dim.multiple));
    if (atom.kind == Kind::FloorDiv)
      return divide(atom.lhs, atom.rhs.max(1));
    Value lhs = compute(atom.lhs);
    if (atom.kind == Kind::Min)
      return arith::MinSIOp::create(builder, lhs, compute(atom.rhs));
    return arith::MaxSIOp::create(builder, lhs, compute(atom.rhs));
  }

  /// A quotient fits a word, but its normal form's numerator may not: that of
  /// `(n - count) / d` holds `(d - 1) * count`.
  Value divide(const Extent &numerator, const Extent &divisor) {
    auto fitsWord = [](const Extent &extent) {
      return llvm::isInt<32>(extent.getBounds().min) &&
             llvm::isInt<32>(extent.getBounds().max);
    };
    bool isWide = !fitsWord(numerator) || !fitsWord(divisor);
    IntegerType type = builder.getIntegerType(isWide ? 64 : 32);
    auto evaluate = [&](const Extent &extent) {
      return isWide ? sumTerms(extent, type) : compute(extent);
    };
    Value value = evaluate(numerator);
    // Only the signed division of 64 bits is emulated.
    auto divideNatural = [&](Value natural) -> Value {
      if (isWide)
        return arith::DivSIOp::create(builder, natural, evaluate(divisor));
      return arith::DivUIOp::create(builder, natural, evaluate(divisor));
    };
    if (divisor.isConstant() && llvm::isPowerOf2_64(divisor.getConstant())) {
      value = arith::ShRSIOp::create(
          builder, value, integer(llvm::Log2_64(divisor.getConstant()), type));
    } else if (numerator.isAtLeast(0)) {
      value = divideNatural(value);
    } else {
      // The quotient of a negative number is the complement of its
      // complement's.
      Value sign = arith::ShRSIOp::create(builder, value,
                                          integer(type.getWidth() - 1, type));
      value = arith::XOrIOp::create(builder, value, sign);
      value = divideNatural(value);
      value = arith::XOrIOp::create(builder, value, sign);
    }
    return isWide
               ? arith::TruncIOp::create(builder, builder.getI32Type(), value)
               : value;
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
