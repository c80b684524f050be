// Builds and compiles graphs from C++17. It is headers only, over the C API,
// and needs neither MLIR nor exceptions.

#ifndef WEFT_CPP_GRAPH_H
#define WEFT_CPP_GRAPH_H

#include "weft-cpp/operators.h"
#include "weft-cpp/types.h"

#include <memory>

namespace weft::graph {

struct Options {
  /// A profile's name, a description in JSON, or the path of one.
  std::string target = "baseline";
  /// Whether a network's inner tensors are stored as f16.
  bool float16 = false;
  bool fuse = true;
};

/// A graph for one target. One thread at a time may use it; graphs share
/// nothing.
///
/// Building needs no checks on the way: a step that fails gives an empty
/// tensor, and `status` and `compile` then tell of the first failure.
class Graph {
public:
  explicit Graph(Options options = {}) : options(std::move(options)) {}

  Tensor input(const std::string &name, ElementType type, const Shape &shape) {
    weft_value *value = nullptr;
    keep(weft_graph_add_input(handle(), name.c_str(), detail::spell(type),
                              shape.data(), shape.size(), &value));
    return Tensor(value);
  }

  /// An input whose extents may vary.
  Tensor varyingInput(const std::string &name, ElementType type,
                      const Extents &shape) {
    std::vector<const weft_extent *> handles;
    for (const Extent &extent : shape) {
      keep(extent.status());
      handles.push_back(extent.handle());
    }
    weft_value *value = nullptr;
    keep(weft_graph_add_input_with_extents(handle(), name.c_str(),
                                           detail::spell(type), handles.data(),
                                           handles.size(), &value));
    return Tensor(value);
  }

  /// The extent that a run finds in `value`, a scalar I32, from 0 to `most`.
  Extent count(Tensor value, const Extent &most) {
    keep(most.status());
    Extent found = Extent::make(weft_graph_add_count, handle(), value.handle(),
                                most.handle());
    keep(found.status());
    return found;
  }

  /// Copies `bytes` of dense, row-major elements.
  Tensor constant(ElementType type, const Shape &shape, const void *data,
                  size_t bytes) {
    weft_value *value = nullptr;
    keep(weft_graph_add_constant(handle(), detail::spell(type), shape.data(),
                                 shape.size(), data, bytes, &value));
    return Tensor(value);
  }

  Tensor constant(const Shape &shape, const std::vector<float> &elements) {
    return constant(ElementType::F32, shape, elements.data(),
                    elements.size() * sizeof(float));
  }

  /// Whether `op` is valid and compiles for the target.
  Status supports(const Operator &op) {
    return ask(weft_graph_check_support, op);
  }

  /// Whether `op` would join the kernels that compute its operands.
  Status fuses(const Operator &op) { return ask(weft_graph_check_fusion, op); }

  /// `node` names it in messages and profiles.
  Tensor add(const Operator &op, const std::string &node = "") {
    for (const Extent &extent : op.extents)
      keep(extent.status());
    std::vector<weft_attribute> attributes = op.listAttributes();
    weft_value *result = nullptr;
    keep(weft_graph_add_operator(
        handle(), op.name, node.c_str(), op.operands.data(), op.operands.size(),
        attributes.data(), attributes.size(), &result, 1));
    return Tensor(result);
  }

  using Tensors = std::vector<Tensor>;

  /// Replaces `values` by `step(values)` for as long as `condition(values)`
  /// gives true, and at most `maxSteps` times unless that is zero. The two add
  /// operators to this graph. Only the last values can be used afterwards.
  template <typename Condition, typename Step>
  Tensors whileLoop(Condition condition, Step step, const Tensors &values,
                    int64_t maxSteps = 0, const std::string &node = "") {
    Handles carried(values.size());
    keep(weft_graph_begin_while(handle(), condition(values).handle(),
                                toHandles(values).data(), values.size(),
                                carried.data()));
    Tensors next = step(toTensors(carried));
    Handles results(next.size());
    keep(weft_graph_end_while(handle(), node.c_str(), condition(next).handle(),
                              toHandles(next).data(), next.size(), maxSteps,
                              results.data()));
    return toTensors(results);
  }

  /// What `ifTrue()` or `ifFalse()` gives. A run computes only that one.
  template <typename IfTrue, typename IfFalse>
  Tensors cond(Tensor condition, IfTrue ifTrue, IfFalse ifFalse,
               const std::string &node = "") {
    keep(weft_graph_begin_if(handle(), condition.handle()));
    Handles first = toHandles(ifTrue());
    keep(weft_graph_begin_else(handle(), first.data(), first.size()));
    Handles second = toHandles(ifFalse()), results(second.size());
    keep(weft_graph_end_if(handle(), node.c_str(), second.data(), second.size(),
                           results.data()));
    return toTensors(results);
  }

  void output(const std::string &name, Tensor tensor) {
    outputNames.push_back(name);
    outputs.push_back(tensor.handle());
    std::vector<const char *> names;
    names.reserve(outputs.size());
    for (const std::string &each : outputNames)
      names.push_back(each.c_str());
    keep(weft_graph_set_outputs(handle(), names.data(), outputs.data(),
                                outputs.size()));
  }

  const Status &status() const { return firstFailure; }

  /// Gives the bytes of a .weft file, and tells each tensor its memory.
  Status compile(std::vector<char> &program) {
    if (!firstFailure)
      return firstFailure;
    weft_compile_options chosen = getOptions();
    weft_compiler_bytes *bytes = nullptr;
    Status outcome(weft_graph_compile(handle(), &chosen, &bytes));
    const char *data = weft_compiler_bytes_data(bytes);
    if (outcome)
      program.assign(data, data + weft_compiler_bytes_size(bytes));
    weft_compiler_bytes_destroy(bytes);
    return outcome;
  }

  /// For the rest of the C API.
  weft_graph *handle() const { return graph.get(); }

private:
  using Handles = std::vector<weft_value *>;

  static Handles toHandles(const Tensors &tensors) {
    Handles handles;
    handles.reserve(tensors.size());
    for (const Tensor &tensor : tensors)
      handles.push_back(tensor.handle());
    return handles;
  }
  static Tensors toTensors(const Handles &handles) {
    return {handles.begin(), handles.end()};
  }

  void keep(weft_compiler_error *error) { keep(Status(error)); }
  void keep(const Status &outcome) {
    if (firstFailure)
      firstFailure = outcome;
  }

  weft_compile_options getOptions() const {
    weft_compile_options chosen{};
    chosen.struct_size = sizeof chosen;
    chosen.target = options.target.c_str();
    chosen.precision =
        options.float16 ? WEFT_PRECISION_F16 : WEFT_PRECISION_DEFAULT;
    chosen.no_fuse = !options.fuse;
    return chosen;
  }

  Status ask(decltype(weft_graph_check_support) question, const Operator &op) {
    weft_compile_options chosen = getOptions();
    std::vector<weft_attribute> attributes = op.listAttributes();
    return Status(question(handle(), &chosen, op.name, op.operands.data(),
                           op.operands.size(), attributes.data(),
                           attributes.size()));
  }

  Options options;
  std::unique_ptr<weft_graph, void (*)(weft_graph *)> graph{weft_graph_create(),
                                                            weft_graph_destroy};
  Status firstFailure;
  std::vector<std::string> outputNames;
  std::vector<weft_value *> outputs;
};

} // namespace weft::graph

#endif // WEFT_CPP_GRAPH_H
