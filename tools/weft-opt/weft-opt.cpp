#include "Format/Overwriting.h"
#include "weft/Conversion/Passes.h"
#include "weft/Program/Compile.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  weft::registerDialects(registry);
  weft::registerTosaDialects(registry);
  weft::registerPasses();
  weft::registerConversionPasses();
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();

  auto [input, output] = mlir::registerAndParseCLIOptions(
      argc, argv, "Weft optimizer driver\n", registry);
  constexpr weft::runtime::FileKind kModuleFile = {"MLIR", ".mlir", "",
                                                   "module"};
  const std::array<std::string, 1> inputs = {input == "-" ? "/dev/stdin"
                                                          : input};
  if (auto objection =
          weft::runtime::objectToOverwriting(output, kModuleFile, inputs);
      objection && output != "-") {
    llvm::errs() << "weft-opt: error: " << *objection << '\n';
    return 1;
  }
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, input, output, registry));
}
