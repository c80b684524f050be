// Builds one SPIR-V module. This header keeps the SPIR-V dialect, whose
// generated code is slow to compile, out of the rest of the generator.

#ifndef WEFT_CONVERSION_ELEMENTTOKERNEL_SHADER_H
#define WEFT_CONVERSION_ELEMENTTOKERNEL_SHADER_H

#include "weft/Target/Target.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/SetVector.h"

#include <map>

namespace weft {

using Values = llvm::SmallVector<mlir::Value>;

/// An array in a storage buffer or in shared memory.
struct Array {
  /// A pinned array is only read too, but the driver is not told so.
  enum class Kind : uint8_t { ReadOnly, Pinned, WriteOnly, Shared };
  mlir::Value base;
  mlir::Type element;
  Kind kind = Kind::Shared;
  /// Above 1, `element` is a word, and the array was declared in vectors of
  /// this many.
  int64_t declaredWords = 1;
};

enum class Builtin : uint8_t { GroupX, GroupY, GroupZ, Thread, Subgroup, Lane };
enum class IntOp : uint8_t {
  Add,
  Mul,
  UDiv,
  SMin,
  UMin,
  And,
  Xor,
  ShiftLeft,
  ShiftRight,
  ShiftRightSigned,
  Or,
  ULess,
  SLess,
  Equal,
  NotEqual
};
enum class FloatOp : uint8_t { Add, Sub, Mul, Div, MaxNum };
enum class FragmentUse : uint8_t { Lhs, Rhs, Accumulator };

class Shader {
public:
  /// The module is created at `builder`'s insertion point.
  Shader(mlir::OpBuilder builder, mlir::Location loc, llvm::StringRef name,
         const Target &target, int64_t threads, bool usesMatrixUnits);
  /// Drops dead code, and declares the entry point and what it needs.
  void finish();

  const Target &getTarget() const { return target; }
  int64_t getThreads() const { return threads; }
  int64_t getSharedBytes() const { return sharedBytes; }
  mlir::Builder &types() { return builder; }
  /// One, two or four 32-bit words.
  mlir::Type getWordsType(int64_t count);

  // Values. Asking twice for the same one gives the same SSA value.
  mlir::Value constant(mlir::TypedAttr value);
  mlir::Value integer(int64_t value);
  mlir::Value real(float value);
  mlir::Value builtin(Builtin which);
  mlir::Value apply(IntOp op, mlir::Value lhs, mlir::Value rhs);
  mlir::Value apply(IntOp op, mlir::Value lhs, int64_t rhs) {
    return apply(op, lhs, integer(rhs));
  }
  /// These three take their operands as unsigned.
  mlir::Value multiplyHigh(mlir::Value lhs, mlir::Value rhs);
  mlir::Value findTopBit(mlir::Value word);
  mlir::Value convertUnsigned(mlir::Value word);
  mlir::Value apply(FloatOp op, mlir::Value lhs, mlir::Value rhs);
  /// The sum of the products of two words' bytes.
  mlir::Value dot(mlir::Value lhs, mlir::Value rhs, bool isUnsigned);
  /// `word` with `bits` bits from `first` on replaced by the low ones of
  /// `field`.
  mlir::Value insertBits(mlir::Value word, mlir::Value field, int64_t first,
                         int64_t bits);
  mlir::Value exp(mlir::Value value);
  /// A null condition stands for true, here and in `when`.
  mlir::Value both(mlir::Value lhs, mlir::Value rhs);
  mlir::Value select(mlir::Value condition, mlir::Value ifTrue,
                     mlir::Value ifFalse);
  /// The operands of the `select` that gave `value`, or none.
  static mlir::ValueRange matchSelect(mlir::Value value);
  mlir::Value bitcast(mlir::Value value, mlir::Type type);
  /// A scalar counts as a vector of one.
  mlir::Value extract(mlir::Value vector, int64_t position);
  mlir::Value construct(llvm::ArrayRef<mlir::Value> parts);
  /// The f32 that equals the nearest f16, however the device converts.
  mlir::Value roundForHalf(mlir::Value value);
  /// Two f32 to the nearest f16s in one word, and back.
  mlir::Value packHalves(mlir::Value low, mlir::Value high);
  mlir::Value unpackHalves(mlir::Value word);
  /// What the arith or math operation `op` gives for these operands, or null
  /// if SPIR-V has no counterpart.
  mlir::Value translate(mlir::Operation *op, mlir::ValueRange operands);

  // Control flow. A value lives until the end of the body that made it.
  using LoopBody = llvm::function_ref<Values(mlir::Value step, Values carried)>;
  /// Asked before each step. The loop ends early at the first no.
  using LoopTest =
      llvm::function_ref<mlir::Value(mlir::Value step, const Values &carried)>;
  Values loop(int64_t count, llvm::ArrayRef<mlir::Value> initial, LoopBody body,
              LoopTest proceeds = nullptr);
  /// The most turns that a thread's loops take in all, with the last test of
  /// each as one.
  int64_t getLoopTurns() const { return loopTurns; }
  /// Reports `fault` if the driver has begun to cut this thread's loops short.
  void checkLoops(unsigned statusBinding, int64_t fault);
  void when(mlir::Value condition, llvm::function_ref<void()> body);
  unsigned getScope() const { return scope; }
  bool isOpen(unsigned id) const { return openScopes[id]; }

  // Memory.
  Array bindBuffer(unsigned binding, mlir::Type element, Array::Kind kind);
  Array declareShared(mlir::Type element, int64_t count);
  /// The one array of `element` that any skeleton may use between its barriers.
  Array getScratch(mlir::Type element, int64_t count);
  mlir::Value load(const Array &array, mlir::Value index);
  /// Narrows an i32 to an array of 8- or 16-bit integers.
  void store(const Array &array, mlir::Value index, mlir::Value value);
  /// Replaces the bits of `mask`, while other threads replace other bits.
  void storeBits(const Array &array, mlir::Value index, mlir::Value mask,
                 mlir::Value bits);
  /// Adds one to a word of shared memory, while other threads do too.
  void increment(const Array &array, mlir::Value index);
  /// Lowers a word to `value`, if that is less as unsigned.
  void lower(const Array &array, mlir::Value index, mlir::Value value);
  /// Lowers the status word to `fault`, if that is one and `guard` holds.
  void report(unsigned binding, mlir::Value fault, mlir::Value guard);
  /// Moves loads from read-only buffers to the start of the body in hand, in
  /// order, until they would hold this many registers, and pins them there.
  void hoistLoads(int64_t registers);
  /// The loads that `body` makes stay between the barriers around them.
  void pinLoads(llvm::function_ref<void()> body);
  /// Waits for the workgroup, or just the subgroup, and for its accesses to
  /// shared memory.
  void barrier(bool justSubgroup = false);
  /// `value` in the lane whose number differs from ours in the bits of `mask`.
  mlir::Value shuffleXor(mlir::Value value, int64_t mask);

  // Matrix units. Strides count the array's elements.
  /// For a product of `operand`, which is f16 unless given, i8 or ui8.
  mlir::Type getFragmentType(FragmentUse use, int64_t rows, int64_t columns,
                             mlir::Type operand = {});
  mlir::Value zeroFragment(mlir::Type type);
  mlir::Value loadFragment(mlir::Type type, const Array &array,
                           mlir::Value index, int64_t stride, bool columnMajor);
  void storeFragment(mlir::Value fragment, const Array &array,
                     mlir::Value index, int64_t stride);
  mlir::Value multiplyAdd(mlir::Value lhs, mlir::Value rhs, mlir::Value sum,
                          bool isUnsigned = false);
  /// The type of `fragment`'s shape and use, with other elements.
  static mlir::Type changeElements(mlir::Type fragment, mlir::Type element);
  mlir::Value convertFragment(mlir::Value fragment, mlir::Type element);
  /// Applies `function` to the elements at each place of fragments of one type.
  Values mapFragments(llvm::ArrayRef<mlir::Value> fragments,
                      llvm::function_ref<Values(Values)> function);

private:
  enum class Unrolling : uint8_t { Free, Always, Never };

  template <typename Op>
  mlir::Value emit(mlir::Type type, mlir::ValueRange operands,
                   llvm::ArrayRef<mlir::NamedAttribute> attributes = {}) {
    return emit(Op::getOperationName(), type, operands, attributes);
  }
  mlir::Value emit(llvm::StringRef name, mlir::Type type,
                   mlir::ValueRange operands,
                   llvm::ArrayRef<mlir::NamedAttribute> attributes);
  /// A float operation that the driver may not rearrange.
  mlir::Value emitExact(llvm::StringRef name, mlir::ValueRange operands);
  /// `lhs + rhs` or `lhs - rhs`, in one instruction with a product among them.
  mlir::Value addContracting(mlir::Value lhs, mlir::Value rhs, bool subtracts);
  mlir::Value chooseExtreme(mlir::Value lhs, mlir::Value rhs, bool greatest);
  mlir::Value translateFloat(mlir::Operation *op, mlir::ValueRange operands);
  mlir::Value translateWide(mlir::Operation *op, mlir::ValueRange operands);
  /// Runs `body` with each number below `count`, while `proceeds` holds.
  void repeat(mlir::Value count, int64_t mostCount, Unrolling unrolling,
              llvm::function_ref<mlir::Value(mlir::Value)> proceeds,
              llvm::function_ref<void(mlir::Value)> body);
  mlir::OpBuilder atEntry();
  mlir::Value declareVariable(mlir::Type type);
  mlir::Value getAddress(mlir::Operation *global);
  mlir::Value getPointer(const Array &array, mlir::Value index);
  void pin(mlir::Operation *load);
  void inNewScope(llvm::function_ref<void()> body);

  mlir::OpBuilder builder;
  mlir::Location loc;
  const Target &target;
  int64_t threads;
  bool usesMatrixUnits;
  bool usesSubgroups = false;
  int64_t sharedBytes = 0;
  llvm::SetVector<llvm::StringRef> features;
  llvm::SetVector<mlir::Type> multiplications;
  mlir::FunctionType lastMultiplication;

  mlir::Operation *module;
  mlir::Operation *function;
  llvm::SmallVector<mlir::Attribute> interface;
  std::map<Builtin, mlir::Value> builtins;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
  /// By binding, element and whether they are pinned.
  llvm::DenseMap<std::tuple<unsigned, mlir::Type, unsigned>, Array> buffers;
  llvm::DenseMap<mlir::Type, Array> scratch;
  unsigned sharedArrays = 0;
  /// The loads that may be issued anywhere, with the registers that each fills.
  /// Those of built-in values count as none.
  llvm::DenseMap<mlir::Operation *, int64_t> safeLoads;
  /// For a value that is zero or one positive constant, that constant.
  llvm::DenseMap<mlir::Value, mlir::Value> maskLevels;
  /// The products of floats that an addition may contract with.
  llvm::DenseSet<mlir::Value> contractible;
  /// How often the body in hand runs at most.
  int64_t repeats = 1;
  int64_t loopTurns = 0;

  unsigned scope = 0;
  std::vector<bool> openScopes = {true};
  /// Each value by its operation's name, type, attributes and operands.
  std::map<llvm::SmallVector<const void *, 6>, std::pair<mlir::Value, unsigned>>
      emitted;
};

} // namespace weft

#endif // WEFT_CONVERSION_ELEMENTTOKERNEL_SHADER_H
