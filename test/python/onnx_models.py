"""Small ONNX models, made on the spot."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

onnxruntime.set_default_logger_severity(3)


class ModelBuilder:
    """`model.Relu(x)` adds a node. An array among its inputs becomes an initializer."""

    def __init__(self, opset=18):
        self.opset, self.graph = opset, helper.make_graph([], "test", [], [])

    def input(self, name, shape, dtype="float32"):
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def __getattr__(self, operator):
        def add(*inputs, outputs=1, **attributes):
            name = f"{operator}_{len(self.graph.node)}"
            results = [f"{name}:{index}" for index in range(outputs)]
            attributes.setdefault("name", name)
            node = helper.make_node(operator, list(map(self._name, inputs)), results, **attributes)
            self.graph.node.append(node)
            return results[0] if outputs == 1 else results

        return add

    def _name(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        name = f"constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def save(self, path, *outputs, **options):
        self.graph.output.extend(map(helper.make_empty_tensor_value_info, outputs))
        opsets = [helper.make_opsetid("", self.opset)]
        onnx.save(
            helper.make_model(self.graph, opset_imports=opsets, ir_version=8), path, **options
        )
        return path


def one_node(path, operator, x, *constants, opset=18, **attributes):
    """A model of one node, whose first input is like the array `x`."""
    model = ModelBuilder(opset)
    results = getattr(model, operator)(model.input("x", x.shape, x.dtype), *constants, **attributes)
    return model.save(path, *([results] if isinstance(results, str) else results))


def run_onnx_runtime(path, *inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    names = [value.name for value in session.get_inputs()]
    return tuple(session.run(None, dict(zip(names, inputs, strict=True))))
