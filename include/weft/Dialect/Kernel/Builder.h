#ifndef WEFT_DIALECT_KERNEL_BUILDER_H
#define WEFT_DIALECT_KERNEL_BUILDER_H

#include "weft/Dialect/Kernel/Ops.h"

#include "mlir/IR/Builders.h"

#include <map>

namespace weft {

using Values = llvm::SmallVector<mlir::Value>;

enum class IntOp : uint8_t {
  Add,
  Sub,
  Mul,
  MulHigh,
  UDiv,
  SMin,
  UMin,
  UMax,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  ShiftRightSigned,
  ULess,
  SLess,
  Equal,
  NotEqual
};
enum class FloatOp : uint8_t { Add, Sub, Mul, Div, MaxNum };

/// Short ways to build the middle level, in one function. It leaves out
/// operations that change nothing, such as adding zero.
class KernelBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Starts at the end of `function`.
  explicit KernelBuilder(kernel::FuncOp function);

  int64_t getThreads() const { return function.getThreads(); }
  int64_t getSubgroupSize() const { return function.getSubgroupSize(); }
  kernel::FuncOp getFunction() const { return function; }
  /// Continues before `op`, with its location.
  void moveTo(mlir::Operation *op);
  /// Whether `value`, which is null or was built earlier, can be used here.
  bool isVisible(mlir::Value value) const;
  /// What `build` gave for `key`, if that is still visible, or else a new one.
  template <typename Map, typename Build>
  mlir::Value reuse(Map &built, const typename Map::key_type &key,
                    Build build) {
    if (auto known = built.find(key);
        known != built.end() && isVisible(known->second))
      return known->second;
    mlir::Value value = build();
    return built[key] = value;
  }

  // These stand once at the start of the function.
  mlir::Value constant(mlir::TypedAttr value);
  mlir::Value integer(int64_t value);
  mlir::Value integer(const Extent &value);
  /// For an extent that varies.
  kernel::DivisorOp divisor(const Extent &value);
  mlir::Value real(float value);
  mlir::Value id(kernel::Id kind);
  mlir::Value buffer(unsigned binding, bool readOnly);
  /// The one array of `element` that any code may use between its barriers.
  mlir::Value scratch(mlir::Type element, int64_t count);

  mlir::Value declareShared(mlir::Type element, int64_t count);
  /// One, two or four 32-bit words.
  mlir::Type getWordsType(int64_t count);

  mlir::Value apply(IntOp op, mlir::Value lhs, mlir::Value rhs);
  mlir::Value apply(IntOp op, mlir::Value lhs, const Extent &rhs);
  mlir::Value apply(IntOp op, mlir::Value lhs, int64_t rhs) {
    return apply(op, lhs, integer(rhs));
  }
  /// A product may contract with a sum.
  mlir::Value apply(FloatOp op, mlir::Value lhs, mlir::Value rhs);
  mlir::Value exp2(mlir::Value value);
  /// The place of the highest bit that is set.
  mlir::Value findTopBit(mlir::Value word);
  /// A null condition stands for true, here and in `when`.
  mlir::Value select(mlir::Value condition, mlir::Value ifTrue,
                     mlir::Value ifFalse);
  mlir::Value bitcast(mlir::Value value, mlir::Type type);
  /// A scalar counts as a vector of one.
  mlir::Value extract(mlir::Value vector, int64_t position);
  mlir::Value construct(llvm::ArrayRef<mlir::Value> parts);
  /// An i64 from its low and its high word, and back.
  mlir::Value joinWords(mlir::Value low, mlir::Value high);
  Values splitWords(mlir::Value wide);

  using LoopBody = llvm::function_ref<Values(mlir::Value step, Values carried)>;
  /// Asked before each step. The loop ends early at the first no.
  using LoopTest =
      llvm::function_ref<mlir::Value(mlir::Value step, const Values &carried)>;
  /// A single step needs no loop, unless that is to have an `attribute`.
  Values loop(const Extent &count, llvm::ArrayRef<mlir::Value> initial,
              LoopBody body,
              llvm::ArrayRef<mlir::NamedAttribute> attributes = {});
  /// For a `count` that differs between workgroups, and is at most `bound`.
  Values loop(mlir::Value count, int64_t bound,
              llvm::ArrayRef<mlir::Value> initial, LoopBody body,
              llvm::ArrayRef<mlir::NamedAttribute> attributes = {});
  Values loopWhile(const Extent &count, llvm::ArrayRef<mlir::Value> initial,
                   LoopBody body, LoopTest proceeds);
  void when(mlir::Value condition, llvm::function_ref<void()> body);
  Values fetch(llvm::function_ref<Values()> body);
  /// Marks the loads from read-only buffers that `body` makes.
  void prefetch(std::optional<kernel::Step> step,
                llvm::function_ref<void()> body);

  /// Of a shared array's element, unless a `type` is given.
  mlir::Value load(mlir::Value memory, mlir::Value index, mlir::Type type = {});
  void store(mlir::Value memory, mlir::Value index, mlir::Value value);
  void atomic(kernel::AtomicKind kind, mlir::Value memory, mlir::Value index,
              mlir::Value value);
  /// Lowers the status word to `fault`, unless that is none.
  void report(unsigned binding, mlir::Value fault);
  void barrier(bool justSubgroup = false);
  mlir::Value shuffleXor(mlir::Value value, int64_t mask);

  /// For a product of `operand`, which is f16 unless given, i8 or ui8.
  kernel::FragmentType getFragmentType(kernel::FragmentUse use, int64_t rows,
                                       int64_t columns,
                                       mlir::Type operand = {});
  mlir::Value loadFragment(mlir::Type type, mlir::Value memory,
                           mlir::Value index, int64_t stride, bool columnMajor);
  void storeFragment(mlir::Value fragment, mlir::Value memory,
                     mlir::Value index, int64_t stride);
  /// The sums that this lane holds.
  Values splitFragment(mlir::Value fragment);
  mlir::Value convertFragment(mlir::Value fragment, mlir::Type element);
  Values mapFragments(llvm::ArrayRef<mlir::Value> fragments,
                      llvm::function_ref<Values(Values)> body);

private:
  /// After the constants and the other declarations.
  mlir::ImplicitLocOpBuilder atDeclarations();

  mutable kernel::FuncOp function;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
  std::map<Extent, mlir::Value, ExtentOrder> extents;
  std::map<Extent, kernel::DivisorOp, ExtentOrder> divisors;
  llvm::DenseMap<kernel::Id, mlir::Value> ids;
  llvm::DenseMap<unsigned, mlir::Value> buffers;
  llvm::DenseMap<mlir::Type, kernel::SharedOp> scratches;
};

} // namespace weft

#endif // WEFT_DIALECT_KERNEL_BUILDER_H
