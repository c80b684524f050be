#include "weft/Dialect/Kernel/Grid.h"
#include "weft/Dialect/Kernel/Indexer.h"
#include "weft/Dialect/Kernel/Passes.h"
#include "weft/Dialect/Program/Bindings.h"
#include "weft/Dialect/Program/Ops.h"
#include "weft/Dialect/Weft/Control.h"
#include "weft/Format/Container.h"
#include "weft/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <numeric>

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_WRITEINPLACE
#include "weft/Dialect/Kernel/Passes.h.inc"

using namespace kernel;

namespace {

constexpr int64_t kMaxThreads = 256, kVectorBytes = format::kVectorBytes;

/// Reads the `index`th piece of `bytes` from the first binding.
Value loadPiece(KernelBuilder &builder, Indexer &indexer, const Index &index,
                int64_t bytes) {
  Value source = builder.buffer(0, /*readOnly=*/true);
  if (bytes >= kWordBytes)
    return builder.load(source, indexer.compute(index),
                        builder.getWordsType(bytes / kWordBytes));
  int64_t perWord = kWordBytes / bytes;
  Value word = builder.load(source, indexer.compute(index.floorDiv(perWord)),
                            builder.getI32Type());
  Value shift = indexer.compute(index.mod(perWord) * (8 * bytes));
  return arith::TruncIOp::create(builder, builder.getIntegerType(8 * bytes),
                                 builder.apply(IntOp::ShiftRight, word, shift));
}

class Copier {
public:
  Copier(ModuleOp module, const Target &target)
      : symbols(module), target(target) {}

  void lower(AppendOp op) {
    Value result = op.getStorage();
    if (Shape shape = shapeOf(op.getRows()); shape[0] != 0) {
      SmallVector<Value> inputs = {op.getRows(), op.getLength()};
      llvm::append_range(
          inputs,
          findCountsUsed(op, findCounts(op->getParentOfType<func::FuncOp>())));
      result =
          dispatch(op, "append", inputs, op.getStorage(), [&](FuncOp function) {
            emitAppend(function, op, inputs.size());
          });
    }
    op.replaceAllUsesWith(result);
    op.erase();
  }

  void carry(WhileOp loop) {
    Block &body = getBodies(loop)[0].front();
    Operation *terminator = body.getTerminator();
    for (unsigned number : llvm::seq(loop.getNumResults())) {
      Value next = terminator->getOperand(number);
      Value carried = body.getArgument(number);
      Extent vectors = getBufferBytes(next.getType()).floorDiv(kVectorBytes);
      if (vectors != 0 && findRoot(next) != carried)
        terminator->setOperand(
            number, dispatch(terminator, "carry", next, carried,
                             [&](FuncOp copy) { emitCopy(copy, vectors); }));
    }
  }

private:
  Value dispatch(Operation *before, StringRef origin, ValueRange inputs,
                 Value into, function_ref<void(FuncOp)> emit) {
    OpBuilder builder(before);
    FuncOp &function =
        kernels[builder.getFunctionType(inputs.getTypes(), into.getType())];
    // Types do not tell which operand gives which count.
    if (!function || inputs.size() > 2) {
      function = addKernel(symbols, before->getLoc(), origin,
                           std::min(kMaxThreads, target.maxThreads));
      emit(function);
    }
    auto op = DispatchOp::create(builder, before->getLoc(), into.getType(),
                                 function.getSymName(), inputs,
                                 function.getGridAttr(), ArrayRef(origin));
    op.getIntoMutable().assign(into);
    return op.getResult(0);
  }

  /// Runs `body` in one thread for each of `count` pieces.
  void forEachPiece(FuncOp function, Indexer &indexer, const Extent &count,
                    Indexer::IndexFn body) {
    int64_t threads = function.getThreads();
    Extent tiles = count.ceilDiv(threads);
    indexer.forEachTile(tiles, Extent(threads), [&](const Point &tile) {
      indexer.whenWithin(tile[0] * threads +
                             indexer.getThread(/*bySubgroup=*/false),
                         count, body);
    });
    function.setGrid(layOutGrid(tiles, target));
  }

  void emitCopy(FuncOp function, const Extent &vectors) {
    KernelBuilder builder(function);
    Indexer indexer(builder);
    forEachPiece(function, indexer, vectors, [&](const Index &index) {
      Value vector = loadPiece(builder, indexer, index, kVectorBytes);
      builder.store(builder.buffer(1, /*readOnly=*/false),
                    indexer.compute(index), vector);
    });
  }

  /// Rows that do not fit are left out. Another kernel reports them.
  void emitAppend(FuncOp function, AppendOp op, unsigned storageBinding) {
    KernelBuilder builder(function);
    Indexer indexer(builder);
    int64_t capacity = op.getCapacity();
    int64_t rowBytes = getByteSize(op.getStorage().getType()) / capacity;
    int64_t bytes = std::gcd(rowBytes, kVectorBytes), perRow = rowBytes / bytes;
    Extent pieces = extentOf(op.getRows(), 0) * perRow;
    forEachPiece(function, indexer, pieces, [&](const Index &index) {
      Value piece = loadPiece(builder, indexer, index, bytes);
      Value lengths = builder.buffer(1, /*readOnly=*/true);
      Value length =
          builder.load(lengths, builder.integer(0), builder.getI32Type());
      Value start = builder.apply(
          IntOp::Mul, builder.apply(IntOp::UMin, length, capacity), perRow);
      Value at = builder.apply(IntOp::Add, start, indexer.compute(index));
      builder.when(builder.apply(IntOp::ULess, at, capacity * perRow), [&] {
        builder.store(builder.buffer(storageBinding, /*readOnly=*/false), at,
                      piece);
      });
    });
  }

  SymbolTable symbols;
  const Target &target;
  DenseMap<Type, FuncOp> kernels;
};

struct WriteInPlacePass : impl::WriteInPlaceBase<WriteInPlacePass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Target> resolved = resolveTarget(target, getOperation());
    if (!resolved)
      return signalPassFailure();
    Copier copier(getOperation(), *resolved);
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      for (AppendOp op : llvm::to_vector(function.getOps<AppendOp>()))
        copier.lower(op);
      for (WhileOp loop : function.getOps<WhileOp>())
        copier.carry(loop);
    }
  }
};

} // namespace
} // namespace weft
