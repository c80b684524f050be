"""The ONNX importer, against ONNX Runtime."""

import numpy as np
import onnx
import pytest

import harness
import weft
from harness import random
from onnx_models import ModelBuilder, one_node, run_onnx_runtime
from weft._onnx.node import CONVERTERS

IMAGE = random((2, 4, 7, 9))
POSITIVE = np.abs(IMAGE) + 0.5
SIGNAL = random((2, 4, 11))
MATRIX = random((5, 6))
CHANNELS = [random((4,), seed=seed) for seed in range(3)]
INTEGERS = random((3, 8), "int32") // 1000


def case(operator, x, *constants, **attributes):
    label = "-".join([operator, *(f"{key}={value}" for key, value in attributes.items())])
    return pytest.param(operator, x, constants, attributes, id=label)


def resize(*constants, **attributes):
    if "coordinates" in attributes:
        attributes["coordinate_transformation_mode"] = attributes.pop("coordinates")
    return case("Resize", IMAGE, *constants, **attributes)


_UNARY = "Abs Ceil Elu Erf Exp Floor HardSigmoid HardSwish Identity Dropout LeakyRelu Mish Neg Relu"
_UNARY += " Selu Sigmoid Softplus Softsign Tanh GlobalAveragePool GlobalMaxPool Shape Size"
_REDUCTIONS = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]
_COMPARISONS = "Equal Greater GreaterOrEqual Less LessOrEqual"
_HALVE = {"kernel_shape": [3, 2], "strides": [2, 2]}

NODES = [
    *(case(name, IMAGE) for name in _UNARY.split()),
    *(case(name, POSITIVE) for name in ("Log", "Reciprocal", "Sqrt")),
    *(case(name, POSITIVE, random((4, 1, 9))) for name in ("Add", "Sub", "Mul", "Div", "Pow")),
    *(case(name, IMAGE, random((9,)), random((7, 1))) for name in ("Max", "Min", "Sum")),
    *(case(f"Reduce{name}", POSITIVE, [-1, 1]) for name in _REDUCTIONS),
    case("Mean", MATRIX, MATRIX * 2, MATRIX * 5),
    case("Div", INTEGERS, np.int32(-7)),
    case("Pow", IMAGE, 3),
    *(case(name, IMAGE.round(), random((9,)).round()) for name in _COMPARISONS.split()),
    *(case(name, IMAGE > 0, random((7, 1)) > 0) for name in ("And", "Or", "Xor")),
    case("Not", IMAGE > 0),
    case("Equal", np.int64([-1, 2**32 - 1, 3]), -1),
    case("Where", IMAGE > 0, random((9,)), random((7, 1))),
    case("Mod", np.int32([[-14], [-5], [0], [5], [14]]), np.int32([-7, -3, 3, 7])),
    case("Mod", np.int64([[-14], [-5], [0], [5], [14]]), [-7, -3, 3, 7]),
    case("Mod", INTEGERS, np.int32(-7), fmod=1),
    case("Mod", random((3, 8), "uint8"), np.uint8(7)),
    case("LayerNormalization", IMAGE + 20, random((9,)), random((9,), seed=1)),
    case("LayerNormalization", IMAGE, random((7, 9)), axis=2, epsilon=0.1),
    case("ReduceMean", IMAGE, opset=11, axes=[2, 3], keepdims=0),
    case("ReduceSum", IMAGE, keepdims=0),
    case("ReduceSum", IMAGE, noop_with_empty_axes=1),
    case("LeakyRelu", IMAGE, alpha=0.2),
    case("PRelu", IMAGE, random((4, 1, 1))),
    case("Gelu", IMAGE, opset=20),
    case("Gelu", IMAGE, opset=20, approximate="tanh"),
    case("Swish", IMAGE, opset=24, alpha=1.7),
    case("Clip", IMAGE, opset=10, min=-0.5, max=1.0),
    case("Clip", IMAGE, "", 0.5),
    case("Clip", IMAGE, 1.0, -1.0),
    case("Clip", INTEGERS, np.int32(-5), np.int32(100000)),
    case("Cast", IMAGE * 40, to=onnx.TensorProto.INT32),
    case("Cast", INTEGERS, to=onnx.TensorProto.UINT8),
    case("CastLike", IMAGE, np.float16(0)),
    case("BatchNormalization", IMAGE, *CHANNELS, CHANNELS[0] ** 2, opset=9, epsilon=0.01),
    case("BatchNormalization", SIGNAL, *CHANNELS, CHANNELS[0] ** 2),
    case("Softmax", IMAGE, opset=11),
    case("Softmax", IMAGE, axis=1),
    case("LogSoftmax", IMAGE, opset=11, axis=2),
    case("MatMul", IMAGE, random((9, 5))),
    case("Gemm", MATRIX, random((3, 6)), random((3,)), transB=1),
    case("Gemm", MATRIX, random((5, 3)), random((6, 1)), transA=1, alpha=0.5, beta=-2.0),
    case("Conv", IMAGE, random((6, 4, 3, 2)), random((6,)), pads=[1, 0, 2, 3], strides=[2, 1]),
    case("Conv", IMAGE, random((6, 2, 3, 3)), group=2, dilations=[1, 2], auto_pad="VALID"),
    case("Conv", IMAGE, random((8, 1, 2, 2)), random((8,)), group=4, auto_pad="SAME_LOWER"),
    case("Conv", SIGNAL, random((3, 4, 5)), pads=[2, 1], strides=[2]),
    case("Conv", SIGNAL, random((4, 1, 3)), group=4),
    case("MaxPool", IMAGE, **_HALVE, pads=[1, 0, 0, 1], ceil_mode=1),
    case("MaxPool", IMAGE, **_HALVE, dilations=[2, 3]),
    case("MaxPool", SIGNAL, kernel_shape=[3], auto_pad="SAME_UPPER"),
    case("AveragePool", IMAGE, **_HALVE, pads=[1, 1, 1, 1]),
    case("AveragePool", IMAGE, **_HALVE, pads=[2, 1, 0, 1], count_include_pad=1),
    resize("", [1.0, 1, 2, 3]),
    resize("", [1.0, 1, 0.6, 1.7], mode="linear"),
    resize("", "", [2, 4, 10, 5], mode="linear", coordinates="align_corners"),
    resize("", "", [2, 4, 1, 20], mode="linear", coordinates="pytorch_half_pixel"),
    resize("", "", [14, 18], axes=[2, 3], coordinates="asymmetric", nearest_mode="floor"),
    resize("", "", [14, 14], axes=[2, 3], keep_aspect_ratio_policy="not_smaller"),
    resize("", [1.0, 2, 2, 1], nearest_mode="round_prefer_ceil"),
    resize([1.0, 1, 2, 1.5], opset=10, mode="linear"),
    case("Upsample", IMAGE, opset=8, scales=[1.0, 1.0, 2.0, 2.0]),
    case("Upsample", IMAGE, [1.0, 1, 3, 2], opset=9, mode="linear"),
    case("Reshape", IMAGE, [0, -1, 3]),
    case("Flatten", IMAGE, axis=-2),
    case("Squeeze", IMAGE[:1, :, :1], [-2]),
    case("Squeeze", IMAGE[:1, :, :1], opset=11),
    case("Unsqueeze", MATRIX, [3, 0]),
    case("Unsqueeze", MATRIX, opset=9, axes=[1]),
    case("Expand", IMAGE[:, :1], [3, 1, 5, 1, 9]),
    case("Tile", MATRIX, [2, 3]),
    case("Transpose", IMAGE),
    case("Transpose", IMAGE, perm=[0, 2, 3, 1]),
    case("Concat", MATRIX, random((5, 2)), random((5, 0)), axis=-1),
    case("Gather", IMAGE, [[3, -1], [0, 0]], axis=1),
    case("Gather", IMAGE, -2, axis=-1),
    case("Slice", IMAGE, opset=9, starts=[1, -4], ends=[1000, -1], axes=[1, 3]),
    case("Slice", IMAGE, [-1, 1], [-(2**63), 2**63 - 1], [3, 2], [-2, 3]),
    case("Split", IMAGE, [2, 7], axis=3, outputs=2),
    case("Split", IMAGE, axis=2, num_outputs=3, outputs=3),
    case("Split", IMAGE, opset=11, axis=1, outputs=2),
    case("Pad", IMAGE, opset=10, pads=[0, 0, 1, 2, 0, 1, 3, 0], value=2.0),
    case("Pad", IMAGE, [2, -1, -3, 3], "", [2, 3], mode="reflect"),
    case("Pad", MATRIX, [1, 0, 0, 4], mode="edge"),
    case("DepthToSpace", IMAGE, blocksize=2),
    case("DepthToSpace", random((1, 8, 2, 3)), blocksize=2, mode="CRD"),
    case("SpaceToDepth", random((1, 3, 4, 6)), blocksize=2),
]


def check_against_onnx_runtime(path, *inputs):
    wanted = run_onnx_runtime(path, *inputs)
    program = harness.check(weft.load(path), *inputs, expected=wanted)
    assert [port.dtype for port in program._outputs] == [array.dtype for array in wanted]
    return program


@pytest.mark.parametrize(("operator", "x", "constants", "attributes"), NODES)
def test_node(tmp_path, operator, x, constants, attributes):
    path = one_node(tmp_path / "node.onnx", operator, x, *constants, **attributes)
    check_against_onnx_runtime(path, x)


def test_every_converter_has_a_case():
    in_shape_arithmetic = {"Constant", "ConstantOfShape"}
    assert {node.values[0] for node in NODES} | in_shape_arithmetic == set(CONVERTERS)


def test_a_crop_beyond_the_far_edge_eats_into_the_padding(tmp_path):
    x = np.array([1, 2, 3], np.int32)
    path = one_node(tmp_path / "pad.onnx", "Pad", x, [-4, 3], np.int32(-1))
    harness.check(weft.load(path), x, expected=[-1, -1])


def test_shape_arithmetic_folds_for_each_input_shape(tmp_path):
    model = ModelBuilder()
    x = model.input("x", ("batch", 4, None))
    shape = model.Shape(x)
    length = model.Mul(model.Gather(shape, 2), model.Constant(value_int=2))
    flat = model.Concat(model.Slice(shape, [0], [1]), [2], model.Unsqueeze(length, [0]), axis=0)
    fill = model.ConstantOfShape(flat, value=onnx.numpy_helper.from_array(np.float32([1.5])))
    path = model.save(tmp_path / "dynamic.onnx", model.Add(model.Reshape(x, flat), fill))
    for shape in [(1, 4, 3), (5, 4, 70)]:
        program = check_against_onnx_runtime(path, random(shape))
        assert program.dispatches == 1
        assert "i64" not in program.mlir()


def scaled(path, **options):
    model = ModelBuilder(opset=8)
    y = model.Mul(model.input("x", MATRIX.shape), MATRIX)
    model.input(model.graph.initializer[0].name, MATRIX.shape)
    return model.save(path, y, **options)


def test_an_initializer_listed_as_an_input_is_a_constant(tmp_path):
    harness.check(weft.load(scaled(tmp_path / "old.onnx")), MATRIX, expected=MATRIX**2)


def test_weights_in_a_file_beside_the_model(tmp_path):
    options = {"save_as_external_data": True, "size_threshold": 0, "location": "weights"}
    path = scaled(tmp_path / "split.onnx", **options)
    harness.check(weft.load(path), MATRIX, expected=MATRIX**2)
    (tmp_path / "weights").write_bytes(b"short")
    with pytest.raises(weft.Error, match=r"split\.onnx: .*(external data|damaged)"):
        weft.load(path).compile()
    (tmp_path / "weights").unlink()
    with pytest.raises(weft.Error, match=r"split\.onnx: .*external data"):
        weft.load(path)


def test_nodes_that_no_output_needs_are_not_converted(tmp_path):
    model = ModelBuilder()
    x = model.input("x", MATRIX.shape)
    model.Det(x)
    harness.check(
        weft.load(model.save(tmp_path / "a.onnx", model.Neg(x))), MATRIX, expected=-MATRIX
    )


@pytest.mark.parametrize(
    ("operator", "x", "constants", "attributes", "cause"),
    [
        ("Resize", IMAGE, ["", [1.0, 1, 2, 2]], {"mode": "cubic"}, "mode = 'cubic'"),
        ("Resize", IMAGE, ["", [1, 1, 0.5, 1]], {"mode": "linear", "antialias": 1}, "antialias"),
        ("Resize", IMAGE.astype("int8"), ["", [1.0, 1, 2, 2]], {"mode": "linear"}, "takes floats"),
        ("Pad", MATRIX, [[1, 1, 1, 1]], {"mode": "wrap"}, "mode = 'wrap'"),
        ("Pad", MATRIX, [[-4, 0, -4, 0]], {}, "remove more than"),
        ("Relu", MATRIX, [], {"slope": 2.0}, "the attribute slope is not supported"),
        ("Conv", IMAGE[None], [random((1, 2, 1, 1, 1))], {}, "only 1-D and 2-D"),
        ("Conv", IMAGE, [random((1, 3, 1, 1))], {}, "'weft.conv2d' op expects"),
        ("Gather", MATRIX, [[5]], {}, "out of range"),
        ("Gemm", MATRIX[:1], [MATRIX.T, random((2, 5))], {}, "does not broadcast"),
        ("Reshape", MATRIX, [[7, -1]], {}, "cannot reshape"),
        ("Cast", MATRIX, [], {"to": onnx.TensorProto.DOUBLE}, "float64 is not supported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_converted_is_refused_with_its_node(
    tmp_path, operator, x, constants, attributes, cause
):
    path = one_node(tmp_path / "bad.onnx", operator, x, *constants, name="here", **attributes)
    with pytest.raises(weft.Error) as refusal:
        weft.load(path).compile()
    message = str(refusal.value)
    assert message.startswith(f"{path}: {operator} node 'here': ")
    assert cause in message
    assert message.count("'here'") == 1


def test_a_shape_that_depends_on_data_is_refused(tmp_path):
    model = ModelBuilder()
    y = model.Reshape(model.input("x", (6,)), model.input("shape", (2,), "int64"))
    with pytest.raises(weft.Error, match="'shape' must not depend on the model's data"):
        weft.load(model.save(tmp_path / "data.onnx", y)).compile()
