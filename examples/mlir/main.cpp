// A compiler with an operator of its own, which Weft treats like its own.

#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/GraphInterfaces.h"
#include "weft/Program/Compile.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"

#include <cmath>

#include "dialect-decls.inc"
#define GET_OP_CLASSES
#include "op-decls.inc"

#include "dialect-defs.inc"
#define GET_OP_CLASSES
#include "op-defs.inc"

void acme::AcmeDialect::initialize() { addOperations<SoftsignOp>(); }

mlir::Value acme::SoftsignOp::buildElements(weft::ElementBuilder &b) {
  return b.map(getInput(), [](weft::Scalar x) { return x / (x.abs() + 1); });
}

weft::RangeEstimate acme::SoftsignOp::estimateRange(weft::RangeQuery &ranges) {
  auto [low, high] = ranges.get(getInput());
  return {low / (1 + std::abs(low)), high / (1 + std::abs(high))};
}

static mlir::LogicalResult compile(mlir::ModuleOp module, bool float16,
                                   llvm::raw_ostream &file) {
  auto passes = mlir::PassManager::on<mlir::ModuleOp>(module.getContext());
  weft::addCompilerPasses(passes, {.target = "baseline", .float16 = float16});
  if (failed(mlir::applyPassManagerCLOptions(passes)) ||
      failed(passes.run(module)))
    return mlir::failure();
  return weft::writeProgram(module, file);
}

int main(int argc, char **argv) {
  namespace cl = llvm::cl;
  cl::opt<std::string> inputPath(cl::Positional, cl::Required,
                                 cl::desc("IN.mlir"));
  cl::opt<std::string> outputPath(cl::Positional, cl::Required,
                                  cl::desc("OUT.weft"));
  cl::opt<bool> float16("f16", cl::desc("Store inner tensors as f16"));
  // For --mlir-print-ir-after=PASS and the like.
  weft::registerPasses();
  mlir::registerPassManagerCLOptions();
  cl::ParseCommandLineOptions(argc, argv);

  mlir::DialectRegistry registry;
  registry.insert<acme::AcmeDialect>();
  weft::registerDialects(registry);
  mlir::MLIRContext context(registry);
  llvm::SourceMgr sources;
  mlir::SourceMgrDiagnosticHandler diagnostics(sources, &context);

  std::string error;
  auto module =
      mlir::parseSourceFile<mlir::ModuleOp>(inputPath, sources, &context);
  auto output = module ? mlir::openOutputFile(outputPath, &error) : nullptr;
  if (!output || failed(compile(*module, float16, output->os()))) {
    llvm::errs() << error << "\n";
    return 1;
  }
  output->keep();
  return 0;
}
