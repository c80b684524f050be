// Interprets the functions of a file, and their rewritten forms on standard
// input, on the same random inputs. Fails unless their results agree.
//
//   weft-opt FILE --some-pass | weft-test-compare FILE TOLERANCE
//
// An argument's elements lie between -1 and 1, or within its `test.range`. A
// function with dimensions runs at their least, typical and greatest values.

#include "weft/Dialect/Weft/Dialect.h"
#include "weft/Dialect/Weft/Dims.h"
#include "weft/Reference/Interpreter.h"

#include "mlir/Parser/Parser.h"

#include <cmath>
#include <random>

using namespace mlir;
using weft::reference::Tensor;

static SmallVector<Tensor> makeInputs(func::FuncOp function,
                                      int64_t weft::Dim::*size) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random(1);
  SmallVector<Tensor> inputs;
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto range = function.getArgAttrOfType<DenseF64ArrayAttr>(i, "test.range");
    std::uniform_real_distribution<> uniform(range ? range[0] : -1,
                                             range ? range[1] : 1);
    Type fixed =
        weft::substitute(type, [&](const weft::Dim &dim) { return dim.*size; });
    Tensor &input = inputs.emplace_back(
        *Tensor::allocate(cast<RankedTensorType>(fixed), function.getLoc()));
    for (int64_t at = 0; at < input.size(); ++at)
      input.setReal(at, uniform(random));
  }
  return inputs;
}

/// NaN if either holds one.
static double getRelativeError(const Tensor &got, const Tensor &want) {
  double error = 0, norm = 0;
  for (int64_t at = 0; at < want.size(); ++at) {
    if (got.getReal(at) != want.getReal(at))
      error += std::pow(got.getReal(at) - want.getReal(at), 2);
    if (std::isfinite(want.getReal(at)))
      norm += std::pow(want.getReal(at), 2);
  }
  double least = 1e-4 * static_cast<double>(want.size());
  return error == 0 ? 0 : std::sqrt(error / std::max(norm, least));
}

static LogicalResult compare(func::FuncOp original, func::FuncOp rewritten,
                             double tolerance, int64_t weft::Dim::*size) {
  if (!rewritten || rewritten.getFunctionType() != original.getFunctionType())
    return original.emitError("the function is gone or has another type");
  SmallVector<Tensor> inputs = makeInputs(original, size);
  auto want = weft::reference::run(original, inputs);
  auto got = weft::reference::run(rewritten, inputs);
  if (failed(want) || failed(got))
    return failure();
  for (auto [i, left, right] : llvm::enumerate(*got, *want))
    if (double error = getRelativeError(left, right); !(error <= tolerance))
      return original.emitError()
             << "result " << i << " has relative error " << error;
  return success();
}

int main(int argc, char **argv) {
  double tolerance = 0;
  if (argc != 3 || StringRef(argv[2]).getAsDouble(tolerance))
    return 2;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<weft::WeftDialect, func::FuncDialect>();
  context.printOpOnDiagnostic(false);
  auto original = parseSourceFile<ModuleOp>(argv[1], &context);
  auto rewritten = parseSourceFile<ModuleOp>("-", &context);
  if (!original || !rewritten || original->getBody()->empty())
    return 1;
  bool agree = true;
  for (auto function : original->getOps<func::FuncOp>())
    for (auto size : {&weft::Dim::min, &weft::Dim::typical, &weft::Dim::max}) {
      agree &= succeeded(compare(
          function, rewritten->lookupSymbol<func::FuncOp>(function.getName()),
          tolerance, size));
      if (weft::findDims(function).empty())
        break;
    }
  return agree ? 0 : 1;
}
