"""Quantized ONNX nodes and models, against ONNX Runtime."""

import numpy as np
import pytest
from onnxruntime import quantization

import harness
import weft
from harness import random
from onnx_models import ModelBuilder, case, check_against_onnx_runtime, one_node, run_onnx_runtime

IMAGE = random((2, 4, 7, 9), "uint8")
ROWS = random((5, 24), "uint8")
WEIGHTS = random((24, 6), "int8") // 2
SCALES = np.linspace(0.002, 0.004, 6)
BIAS = random((6,), "int16").astype("int32") // 8
IN, OUT = (0.031, np.uint8(120)), (0.0437, np.uint8(101))
SYMMETRIC = SCALES, np.zeros(6, "int8")


def convolution(x, shape, **attributes):
    weights = random(shape, "int8") // 2
    return case("QLinearConv", x, *IN, weights, *SYMMETRIC, *OUT, BIAS, **attributes)


EXACT = [
    convolution(IMAGE, (6, 4, 3, 2), pads=[1, 0, 2, 1], strides=[2, 1]),
    convolution(IMAGE, (6, 2, 3, 3), group=2, dilations=[1, 2]),
    convolution(IMAGE[:, :3], (6, 1, 3, 3), group=3, auto_pad="SAME_UPPER"),
    convolution(IMAGE[:, :, 0], (6, 4, 3), pads=[1, 1]),
    case("ConvInteger", IMAGE, random((3, 4, 2, 2), "uint8"), IN[1], np.uint8(7), pads=[1] * 4),
    case("MatMulInteger", ROWS[None], WEIGHTS, IN[1], WEIGHTS[0]),
    case("QLinearMatMul", ROWS, *IN, WEIGHTS, *SYMMETRIC, *OUT),
    case("QuantizeLinear", random((5, 6)) / 4, SCALES, WEIGHTS[0], axis=-1),
    case("DequantizeLinear", WEIGHTS, np.outer([1, 2, 3], SCALES), axis=0, block_size=8, opset=21),
    case("DynamicQuantizeLinear", random((5, 6)), outputs=3),
    case("DynamicQuantizeLinear", np.zeros(4, "float32"), outputs=3),
]
# ONNX Runtime rounds these in ways of its own, so a level may differ by one.
CONTRIBUTED = [
    case("QLinearAdd", IMAGE, *IN, IMAGE[0, :, :1], 0.02, np.uint8(9), *OUT),
    case("QLinearMul", IMAGE, *IN, IMAGE[0, 0], 0.01, np.uint8(0), *OUT),
    case("QLinearSigmoid", IMAGE, *IN, 1 / 256, ""),
    case("QLinearLeakyRelu", IMAGE, *IN, *OUT, alpha=0.2),
    case("QLinearSoftmax", IMAGE, *IN, 1 / 256, np.uint8(0), axis=1),
    case("QLinearGlobalAveragePool", IMAGE, *IN, 0.005, OUT[1], channels_last=1),
    case("QLinearAveragePool", IMAGE, *IN, *OUT, kernel_shape=[3, 2], pads=[1, 0, 1, 1]),
    case("QLinearWhere", ROWS > 99, ROWS, *IN, ROWS[::-1], 0.02, np.uint8(9), *OUT),
    case("QLinearConcat", ROWS, *IN, ROWS[:2], 0.02, np.uint8(9), axis=0),
    case("QGemm", ROWS, *IN, WEIGHTS.T, *SYMMETRIC, BIAS, *OUT, transB=1, alpha=0.5),
    case("QGemm", ROWS.T, *IN, WEIGHTS, *SYMMETRIC, transA=1),
    case("DynamicQuantizeMatMul", random((5, 24)), WEIGHTS, *SYMMETRIC, random((6,))),
    case("MatMulIntegerToFloat", ROWS, WEIGHTS, IN[0], SCALES, IN[1], "", random((6,))),
    case("QuantizeLinear", random((5, 6)), 0.001, np.int16(5)),
    case("DequantizeLinear", random((5, 6), "uint16"), 0.001, np.uint16(5)),
]


@pytest.mark.parametrize(("operator", "x", "constants", "attributes"), EXACT)
def test_standard_node(tmp_path, operator, x, constants, attributes):
    path = one_node(tmp_path / "node.onnx", operator, x, *constants, **attributes)
    check_against_onnx_runtime(path, x)


@pytest.mark.parametrize(("operator", "x", "constants", "attributes"), CONTRIBUTED)
def test_contributed_node(tmp_path, operator, x, constants, attributes):
    model = ModelBuilder()
    inputs = [*(OUT if operator == "QLinearConcat" else ()), model.input("x", x.shape, x.dtype)]
    extra = {"opset": 13} if operator == "QLinearSoftmax" else {}
    y = getattr(model, operator)(*inputs, *constants, domain="com.microsoft", **attributes, **extra)
    path = model.save(tmp_path / "node.onnx", y)
    got, (wanted,) = weft.load(path, device=harness.DEVICE)(x), run_onnx_runtime(path, x)
    assert got.dtype == wanted.dtype
    if got.dtype.kind == "f":
        harness.assert_close(got, wanted)
    else:
        assert np.abs(got.astype(int) - wanted).max() <= 1
        assert np.mean(got == wanted) > 0.9


class Samples(quantization.CalibrationDataReader):
    def __init__(self, *samples):
        self.feeds = iter({"x": x} for x in samples)

    def get_next(self):
        return next(self.feeds, None)


@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic"])
def test_what_onnx_runtimes_quantizer_writes(tmp_path, form):
    model, x = ModelBuilder(), random((2, 3, 12, 12))
    y = model.Conv(model.input("x", x.shape), random((8, 3, 3, 3)) / 5, random((8,)), pads=[1] * 4)
    y = model.MaxPool(model.Relu(y), kernel_shape=[2, 2], strides=[2, 2])
    y = model.Add(y, model.Conv(y, random((8, 1, 3, 3)) / 3, group=8, pads=[1] * 4))
    y = model.Flatten(model.GlobalAveragePool(model.Mul(y, model.Sigmoid(y))))
    source = model.save(tmp_path / "a.onnx", model.Gemm(y, random((8, 10)), random((10,))))
    path = tmp_path / "quantized.onnx"
    if form == "dynamic":
        quantization.quantize_dynamic(source, path, weight_type=quantization.QuantType.QUInt8)
    else:
        written = quantization.QuantFormat[form]
        quantization.quantize_static(source, path, Samples(x, -x), written, per_channel=True)
    (wanted,), (unquantized,) = run_onnx_runtime(path, x), run_onnx_runtime(source, x)
    error = harness.relative_error(weft.load(path, device=harness.DEVICE)(x), wanted)
    assert error < harness.relative_error(unquantized, wanted) / 4
