"""Small ONNX models, made on the spot."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import harness
import weft

onnxruntime.set_default_logger_severity(3)


class ModelBuilder:
    """`model.Relu(x)` adds a node. An array among its inputs becomes an initializer."""

    def __init__(self, opset=18, prefix=""):
        self.opset, self.graph = opset, helper.make_graph([], "test", [], [])
        self.prefix = prefix

    def input(self, name, shape, dtype="float32"):
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def __getattr__(self, operator):
        def add(*inputs, outputs=1, **attributes):
            name = f"{self.prefix}{operator}_{len(self.graph.node)}"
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
        name = f"{self.prefix}constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def finish(self, *outputs):
        """The graph, to be a node's body. Give its builder a prefix, or names will clash."""
        self.graph.output.extend(map(helper.make_empty_tensor_value_info, outputs))
        return self.graph

    def save(self, path, *outputs, functions=(), **options):
        domains = {node.domain for node in self.graph.node} - {""}
        opsets = [
            helper.make_opsetid("", self.opset),
            *(helper.make_opsetid(x, 1) for x in domains),
        ]
        model = helper.make_model(self.finish(*outputs), opset_imports=opsets, functions=functions)
        model.ir_version = 8
        onnx.save(model, path, **options)
        return path


def one_node(path, operator, x, *constants, opset=18, **attributes):
    """A model of one node, whose first input is like the array `x`."""
    model = ModelBuilder(opset)
    results = getattr(model, operator)(model.input("x", x.shape, x.dtype), *constants, **attributes)
    return model.save(path, *([results] if isinstance(results, str) else results))


def open_onnx_runtime(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.x64quantprecision", "1")
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    names = [value.name for value in session.get_inputs()]
    return lambda *inputs: tuple(session.run(None, dict(zip(names, inputs, strict=True))))


def run_onnx_runtime(path, *inputs):
    return open_onnx_runtime(path)(*inputs)


def check_against_onnx_runtime(path, *inputs, **options):
    wanted = run_onnx_runtime(path, *inputs)
    program = harness.check(weft.load(path), *inputs, expected=wanted, **options)
    assert [port.dtype for port in program._outputs] == [array.dtype for array in wanted]
    return program


def case(operator, x, *constants, **attributes):
    """The parameters of a test of one_node."""
    label = "-".join([operator, *(f"{key}={value}" for key, value in attributes.items())])
    return pytest.param(operator, x, constants, attributes, id=label)
