#include "weft/Dialect/Program/Bindings.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Target/SPIRV/Serialization.h"

using namespace mlir;

static constexpr uint32_t kHeaderWords = 5, kLength = 16;

/// Kernels use an atomic exclusive or only with zero, in place of the atomic
/// load that MLIR lacks. A load disturbs the other readers of its word less.
static void makeAtomicLoads(SmallVectorImpl<uint32_t> &words) {
  constexpr uint32_t kXor = 7 << kLength | 242, kLoad = 6 << kLength | 227;
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> kLength)
    if (words[at] == kXor) {
      words[at] = kLoad;
      words.erase(&words[at + (kLoad >> kLength)]);
    }
}

/// Whether it is a load that ends with `MakePointerVisible`.
static bool lacksScope(spirv::Opcode opcode, ArrayRef<uint32_t> operands) {
  bool endsWithAccess =
      (opcode == spirv::Opcode::OpLoad && operands.size() == 4) ||
      (opcode == spirv::Opcode::OpCooperativeMatrixLoadKHR &&
       operands.size() == 6);
  return endsWithAccess &&
         bitEnumContainsAll(static_cast<spirv::MemoryAccess>(operands.back()),
                            spirv::MemoryAccess::MakePointerVisible);
}

/// MLIR has no operand for the scope of `MakePointerVisible`. Kernels mean the
/// workgroup's.
static void addScopes(SmallVectorImpl<uint32_t> &words) {
  constexpr size_t kIdBound = 3;
  uint32_t scope = words[kIdBound], wordType = 0;
  size_t firstFunction = 0;
  SmallVector<uint32_t, 0> scoped(words.begin(), words.begin() + kHeaderWords);
  for (size_t at = kHeaderWords; at < words.size();
       at += words[at] >> kLength) {
    auto opcode = static_cast<spirv::Opcode>(words[at] & 0xFFFF);
    auto operands = ArrayRef(words).slice(at + 1, (words[at] >> kLength) - 1);
    if (opcode == spirv::Opcode::OpTypeInt && operands[1] == 32)
      wordType = operands[0];
    if (opcode == spirv::Opcode::OpFunction && !firstFunction)
      firstFunction = scoped.size();
    bool grows = lacksScope(opcode, operands);
    scoped.push_back(words[at] + (grows ? 1 << kLength : 0));
    llvm::append_range(scoped, operands);
    if (grows)
      scoped.push_back(scope);
  }
  if (scoped.size() == words.size())
    return;
  ++scoped[kIdBound];
  scoped.insert(scoped.begin() + firstFunction,
                {4 << kLength | llvm::to_underlying(spirv::Opcode::OpConstant),
                 wordType, scope,
                 llvm::to_underlying(spirv::Scope::Workgroup)});
  words = std::move(scoped);
}

LogicalResult weft::serializeKernel(Operation *module,
                                    SmallVectorImpl<uint32_t> &words) {
  spirv::SerializationOptions options;
  options.emitSymbolName = false;
  if (failed(spirv::serialize(cast<spirv::ModuleOp>(module), words, options)))
    return failure();
  makeAtomicLoads(words);
  addScopes(words);
  return success();
}

void weft::registerSpirvDialect(DialectRegistry &registry) {
  registry.insert<spirv::SPIRVDialect>();
}
