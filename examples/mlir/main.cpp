// A compiler with an operator of its own, which Weft fuses and generates.

#include "weft/Dialect/ElementBuilder.h"
#include "weft/Program/Compile.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"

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

static mlir::LogicalResult compile(mlir::ModuleOp module,
                                   llvm::raw_ostream &file) {
  auto passes = mlir::PassManager::on<mlir::ModuleOp>(module.getContext());
  weft::addCompilerPasses(passes, {.target = "baseline"});
  if (failed(passes.run(module)))
    return mlir::failure();
  return weft::writeProgram(module, file);
}

int main(int argc, char **argv) {
  if (argc != 3) {
    llvm::errs() << "usage: acme-compile IN.mlir OUT.weft\n";
    return 2;
  }
  mlir::DialectRegistry registry;
  registry.insert<acme::AcmeDialect>();
  weft::registerDialects(registry);
  mlir::MLIRContext context(registry);
  llvm::SourceMgr sources;
  mlir::SourceMgrDiagnosticHandler diagnostics(sources, &context);

  std::string error;
  auto module =
      mlir::parseSourceFile<mlir::ModuleOp>(argv[1], sources, &context);
  auto output = module ? mlir::openOutputFile(argv[2], &error) : nullptr;
  if (!output || failed(compile(*module, output->os()))) {
    llvm::errs() << error << "\n";
    return 1;
  }
  output->keep();
  return 0;
}
