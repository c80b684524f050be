#include "weft/Dialect/Program/Bindings.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Target/SPIRV/Serialization.h"

using namespace mlir;

/// Kernels use an atomic exclusive or only with zero, in place of the atomic
/// load that MLIR lacks. A load disturbs the other readers of its word less.
static void makeAtomicLoads(SmallVectorImpl<uint32_t> &words) {
  constexpr uint32_t kHeaderWords = 5, kLength = 16;
  constexpr uint32_t kXor = 7 << kLength | 242, kLoad = 6 << kLength | 227;
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> kLength)
    if (words[at] == kXor) {
      words[at] = kLoad;
      words.erase(&words[at + (kLoad >> kLength)]);
    }
}

LogicalResult weft::serializeKernel(Operation *module,
                                    SmallVectorImpl<uint32_t> &words) {
  spirv::SerializationOptions options;
  options.emitSymbolName = false;
  if (failed(spirv::serialize(cast<spirv::ModuleOp>(module), words, options)))
    return failure();
  makeAtomicLoads(words);
  return success();
}

void weft::registerSpirvDialect(DialectRegistry &registry) {
  registry.insert<spirv::SPIRVDialect>();
}
