"""Small TFLite models, made on the spot with LiteRT's copy of the schema, and run by LiteRT."""

from dataclasses import dataclass

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers

import harness
import weft

SAME, VALID = schema.Padding.SAME, schema.Padding.VALID
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)


@dataclass
class Input:
    """A run-time input. Other arrays and lists among an operator's inputs are constants."""

    array: np.ndarray
    quantization: tuple | None = None


@dataclass
class Constant:
    array: np.ndarray
    quantization: tuple | None = None


@dataclass
class Variable:
    shape: tuple


class Id(int):
    """A tensor of a subgraph."""


def options(kind, **fields):
    """options("Conv2D", strideW=2) fills a Conv2DOptions table."""
    table = getattr(schema, f"{kind}OptionsT")()
    assert fields.keys() <= vars(table).keys()
    vars(table).update(fields)
    return table


def as_array(value):
    """Python's numbers become 32-bit ones."""
    array = np.asarray(value)
    is_wide = array.dtype.itemsize == 8 and not hasattr(value, "dtype")
    return array.astype(array.dtype.kind + "4") if is_wide else array


class Subgraph:
    """`graph.RELU(x)` adds an operator, whose result has the type of its first input by default.

    Results declare no shapes, since TFLite infers them. A quantization is (scales, zero points)
    or (scales, zero points, axis).
    """

    def __init__(self, model):
        self.model, self.table, self.arrays = model, schema.SubGraphT(), []
        self.table.tensors, self.table.operators = [], []
        self.table.inputs, self.table.outputs = [], []
        self.index = len(model.subgraphs)
        model.subgraphs.append(self.table)

    def tensor(self, dtype, shape=(), quantization=None, **fields):
        tensor = schema.TensorT()
        kind = dtype if str(dtype).isupper() else np.dtype(dtype).name.upper()
        tensor.type, tensor.shape = getattr(schema.TensorType, kind), list(shape)
        tensor.name = f"t{len(self.table.tensors)}"
        vars(tensor).update(fields)
        if quantization:
            scales, zero_points, axis = (*quantization, 0)[:3]
            parameters = tensor.quantization = schema.QuantizationParametersT()
            parameters.scale, parameters.quantizedDimension = np.ravel(scales).tolist(), axis
            parameters.zeroPoint = np.broadcast_to(zero_points, np.size(scales)).tolist()
        self.table.tensors.append(tensor)
        return Id(len(self.table.tensors) - 1)

    def input(self, array, quantization=None, **fields):
        self.arrays.append(array := as_array(array))
        self.table.inputs.append(self.tensor(array.dtype, array.shape, quantization, **fields))
        return self.table.inputs[-1]

    def constant(self, array, quantization=None, **fields):
        array, buffer = as_array(array), schema.BufferT()
        buffer.data = np.frombuffer(array.tobytes(), np.uint8)
        self.model.buffers.append(buffer)
        fields = {"dtype": array.dtype, "shape": array.shape} | fields
        return self.tensor(quantization=quantization, buffer=len(self.model.buffers) - 1, **fields)

    def add(self, kind, *inputs, options=None, results=None, quantization=None, custom=None):
        """`results` is a type, or a list of types or of tensors. `custom` is a dict or bytes."""
        operator, code = schema.OperatorT(), schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, kind, schema.BuiltinOperator.CUSTOM)
        code.version = 2 if kind == "BROADCAST_TO" else 1  # Its first version was withdrawn.
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        if code.builtinCode == schema.BuiltinOperator.CUSTOM:
            code.customCode = kind
            data = flexbuffers.Dumps(custom) if isinstance(custom, dict) else custom
            operator.customOptions = list(data or b"")
        operator.opcodeIndex = len(self.model.operatorCodes)
        self.model.operatorCodes.append(code)
        if options:
            name = type(options).__name__[:-1]
            if hasattr(schema.BuiltinOptions, name):
                operator.builtinOptionsType = getattr(schema.BuiltinOptions, name)
                operator.builtinOptions = options
            else:
                operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, name)
                operator.builtinOptions2 = options
        operator.inputs = list(map(self._operand, inputs))
        if results is None:
            first = self.table.tensors[operator.inputs[0]].type
            results = next(name for name, x in vars(schema.TensorType).items() if x == first)
        operator.outputs = [
            each if isinstance(each, Id) else self.tensor(each, (), quantization)
            for each in (results if isinstance(results, list) else [results])
        ]
        self.table.operators.append(operator)
        return operator.outputs if isinstance(results, list) else operator.outputs[0]

    def __getattr__(self, kind):
        return lambda *inputs, **keywords: self.add(kind, *inputs, **keywords)

    def _operand(self, value):
        match value:
            case None:
                return -1
            case Id():
                return value
            case Input():
                return self.input(value.array, value.quantization)
            case Constant():
                return self.constant(value.array, value.quantization)
            case Variable():
                return self.tensor("float32", value.shape, isVariable=True)
        return self.constant(value)

    def returns(self, *outputs):
        self.table.outputs = list(outputs)
        return self.index


class ModelBuilder(Subgraph):
    """The model, and its first subgraph."""

    def __init__(self):
        model = schema.ModelT()
        model.version, model.buffers = 3, [schema.BufferT()]
        model.subgraphs, model.operatorCodes, model.signatureDefs = [], [], []
        super().__init__(model)

    def subgraph(self):
        return Subgraph(self.model)

    def sign(self, key, subgraph, inputs, outputs):
        def as_maps(names):
            return [schema.TensorMapT(name, index) for name, index in names.items()]

        signature = schema.SignatureDefT(as_maps(inputs), as_maps(outputs), key, subgraph.index)
        self.model.signatureDefs.append(signature)

    def serialize(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def save(self, folder, *outputs):
        self.returns(*outputs)
        (folder / "model.tflite").write_bytes(self.serialize())
        return folder / "model.tflite"


class LiteRt:
    """With its reference kernels, or its default ones, which have MediaPipe's operators."""

    def __init__(self, path, optimized=False):
        kernels = OpResolverType.AUTO if optimized else OpResolverType.BUILTIN_REF
        self._interpreter = Interpreter(str(path), experimental_op_resolver_type=kernels)

    def __call__(self, *inputs):
        interpreter = self._interpreter
        ports = interpreter.get_input_details()
        for port, array in zip(ports, inputs, strict=True):
            if tuple(port["shape"]) != array.shape:
                interpreter.resize_tensor_input(port["index"], array.shape)
        interpreter.allocate_tensors()
        for port, array in zip(ports, inputs, strict=True):
            interpreter.set_tensor(port["index"], array)
        interpreter.invoke()
        return tuple(interpreter.get_tensor(x["index"]) for x in interpreter.get_output_details())


def check_model(path, *inputs, calls=1, tolerance=None, oracle=None, **options):
    """The interpreter and the device must both give what LiteRT does, call after call."""
    oracle = oracle or LiteRt(path)
    wanted = [oracle(*inputs) for _ in range(calls)]
    for device in ("reference", harness.DEVICE):
        model = weft.load(path, device=device, **options)
        for outputs in wanted:
            for index, (got, want) in enumerate(
                zip(harness.as_tuple(model(*inputs)), outputs, strict=True)
            ):
                assert got.dtype == want.dtype
                harness.assert_close(got, want, tolerance, f"output {index} on {device}")
    return model


def one_operator(folder, kind, *inputs, **keywords):
    """The path of a model of one operator, and its run-time inputs."""
    model = ModelBuilder()
    results = model.add(kind, *inputs, **keywords)
    return model.save(folder, *(results if isinstance(results, list) else [results])), model.arrays


def case(kind, *inputs, **keywords):
    """The arguments of one_operator, for a table of tests."""
    return kind, inputs, keywords


def case_name(value):
    return value if isinstance(value, str) else ""
