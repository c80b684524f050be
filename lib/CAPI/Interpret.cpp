#include "Graph.h"

#include "weft/Reference/Interpreter.h"

using namespace mlir;
using namespace weft::capi;
using weft::reference::Tensor;

weft_compiler_error *weft_graph_evaluate(weft_graph *graph, weft_value *value,
                                         void *data, size_t size) {
  return attempt(graph, {}, [&]() -> LogicalResult {
    if (failed(graph->unwrap(value)) ||
        failed(checkBuffer(*graph, "the value", value->getType(), data, size)))
      return failure();
    FailureOr<Tensor> tensor = weft::reference::evaluateConstant(value->value);
    if (failed(tensor))
      return failure();
    llvm::copy(tensor->getBytes(), static_cast<char *>(data));
    return success();
  });
}

weft_compiler_error *
weft_graph_interpret(weft_graph *graph, const void *const *inputs,
                     const size_t *inputSizes, size_t inputCount,
                     void *const *outputs, const size_t *outputSizes,
                     size_t outputCount) {
  std::array required{
      listOf(inputs, inputCount), listOf(inputSizes, inputCount),
      listOf(outputs, outputCount), listOf(outputSizes, outputCount)};
  return attempt(graph, required, [&]() -> LogicalResult {
    if (failed(checkCounts(*graph, *graph, inputCount, outputCount)))
      return failure();
    func::FuncOp function = graph->getFunction();
    SmallVector<Tensor> arguments;
    for (auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
      StringRef name = weft_graph_input_name(graph, i);
      if (failed(checkBuffer(*graph, "input '" + name + "'", type, inputs[i],
                             inputSizes[i])))
        return failure();
      arguments.push_back(Tensor::borrow(
          cast<RankedTensorType>(type),
          {static_cast<const char *>(inputs[i]), inputSizes[i]}));
    }
    for (auto [i, type] : llvm::enumerate(function.getResultTypes())) {
      StringRef name = weft_graph_output_name(graph, i);
      if (failed(checkBuffer(*graph, "output '" + name + "'", type, outputs[i],
                             outputSizes[i])))
        return failure();
    }

    auto results = weft::reference::run(function, arguments);
    if (failed(results))
      return failure();
    for (auto [i, result] : llvm::enumerate(*results))
      llvm::copy(result.getBytes(), static_cast<char *>(outputs[i]));
    return success();
  });
}
