"""Quantized TFLite operators, bit for bit against LiteRT's reference kernels."""

import numpy as np
import pytest

import harness
import weft
from harness import random
from tflite_cases import WINDOWS, window
from tflite_models import (
    RELU,
    RELU6,
    RELU_N1_TO_1,
    SAME,
    VALID,
    Constant,
    Input,
    LiteRt,
    ModelBuilder,
    case,
    case_name,
    check_model,
    one_operator,
    options,
)

BYTES, SIGNED = ("uint8", "int8"), ("int8", "int16")
ALL = (*BYTES, "int16")


def span(dtype, reach, offset=7):
    """The quantization of levels that reach about so far to either side of zero."""
    if dtype == "int16":
        return reach / 32767, 0
    return reach / 127, offset + 128 * (dtype == "uint8")


def levels(dtype, *shape, reach=4.1, offset=7, seed=0):
    return Input(random(shape, dtype, seed), span(dtype, reach, offset))


def every_level(dtype, reach=7.3, least=None):
    limits = np.iinfo(dtype)
    scale, zero = span(dtype, reach, -20)
    first = limits.min if least is None else zero + least
    return Input(np.arange(first, limits.max + 1, 1 + 6 * (dtype == "int16"), dtype), (scale, zero))


def weights(dtype, *shape, axis=0):
    if dtype == "uint8":
        return Constant(random(shape, dtype), (0.0043, 119))
    scales = 0.004 if axis is None else 0.002 + 0.003 * abs(random((shape[axis],)))
    return Constant(np.maximum(random(shape, "int8"), -127), (scales, 0, axis or 0))


def bias(dtype, filters, count, wide=None):
    scales = np.float32(span(dtype, 4.1)[0]) * np.float32(filters.quantization[0])
    values = random((count,), "int16").astype(wide or ("int64" if dtype == "int16" else "int32"))
    return Constant(values // 8, (scales, 0))


def convolutions():
    for dtype, geometry in zip(ALL, WINDOWS, strict=True):
        image, to = levels(dtype, 2, 7, 8, 6), span(dtype, 9.3, -9)
        for kind, table, filters, count in [
            ("CONV_2D", "Conv2D", weights(dtype, 5, 3, 2, 6), 5),
            ("DEPTHWISE_CONV_2D", "DepthwiseConv2D", weights(dtype, 1, 3, 2, 12, axis=3), 12),
        ]:
            inputs = image, filters, bias(dtype, filters, count)
            yield case(kind, *inputs, options=window(table, *geometry), quantization=to)
        filters = weights(dtype, 3, 3, 4, 6)
        for padding, size in [(SAME, (5, 12)), (VALID, (8, 13))]:
            yield case(
                "TRANSPOSE_CONV",
                *([1, *size, 3], filters, levels(dtype, 1, 3, 4, 6), bias(dtype, filters, 3)),
                options=window("TransposeConv", padding, (2, 3)),
                results=dtype,
                quantization=to,
            )
    filters = weights("int16", 4, 3, 3, 6)
    yield case(
        "CONV_2D",
        *(levels("int16", 1, 9, 9, 6), filters, bias("int16", filters, 4, "int32")),
        options=window("Conv2D", SAME, (1, 1), quantizedBiasType=2),
        quantization=span("int16", 30),
    )
    for dtype in SIGNED:
        yield case(
            "BATCH_MATMUL",
            *(levels(dtype, 2, 9, 7), levels(dtype, 2, 8, 7, reach=1.3, offset=-3)),
            options=options("BatchMatMul", adjY=True),
            quantization=span(dtype, 11),
        )


def arithmetic():
    for dtype in ALL:
        a, b = levels(dtype, 40, 50), levels(dtype, 50, reach=2.3, offset=-11, seed=1)
        for kind, activation in [("ADD", RELU6), ("SUB", 0), ("MUL", RELU_N1_TO_1)]:
            table = options(kind.title(), fusedActivationFunction=activation)
            yield case(kind, a, b, options=table, quantization=span(dtype, 6.7))
        for kind, reach in [("MEAN", 2.1), ("SUM", 40), ("SUM", 4.1)]:
            inputs = levels(dtype, 9, 3, 7, 30), [1, 2]
            yield case(kind, *inputs, options=options("Reducer"), quantization=span(dtype, reach))
        yield case("MAXIMUM", a, levels(dtype, 50), quantization=a.quantization)
        if dtype == "int8":
            yield case("SQUARED_DIFFERENCE", a, b, quantization=span(dtype, 30))
        if dtype in BYTES:
            yield case("LESS", a, b, results="bool")
            yield case("PRELU", a, b, quantization=span(dtype, 6.7))
            # Larger divisors make LiteRT shift by more than 31 bits, which is undefined.
            small = np.r_[-20:0, 1:21][:, None] + b.quantization[1]
            divisors = Input(small.astype(dtype), b.quantization)
            yield case("DIV", a, divisors, options=options("Div"), quantization=span(dtype, 9))
    a, b = (Input(random((999,), "int16", seed), (2.0**-seed, 0)) for seed in (12, 15))
    yield case("ADD", a, b, options=options("Add"), quantization=(2.0**-12, 0))


def functions():
    for dtype in ALL:
        x, to, lowest = every_level(dtype), span(dtype, 5.9), np.iinfo(dtype).min
        yield from (case(kind, x, quantization=to) for kind in ("RELU", "RELU6"))
        yield case("LEAKY_RELU", x, options=options("LeakyRelu", alpha=0.3), quantization=to)
        for reach, count in [(0.9, 3), (11, 50), (70, 400)]:
            yield case(
                "SOFTMAX",
                levels(dtype, 12, count, reach=reach),
                options=options("Softmax", beta=0.9),
                quantization=(2.0**-15, 0) if dtype == "int16" else (2.0**-8, lowest),
            )
        for flag in (False, True):
            yield case("GELU", x, options=options("Gelu", approximate=flag), quantization=to)
        if dtype in BYTES:
            yield case("LOGISTIC", x, quantization=(2.0**-8, lowest))
            yield case("TANH", x, quantization=(2.0**-7, lowest + 128))
            for reach in (0.9, 7.3, 90):
                yield case("HARD_SWISH", every_level(dtype, reach), quantization=span(dtype, reach))
            table, unit = options("L2Norm"), (2.0**-7, lowest + 128)
            yield case("L2_NORMALIZATION", levels(dtype, 200, 5), options=table, quantization=unit)
        if dtype in SIGNED:
            yield from (case(kind, x, quantization=to) for kind in ("ABS", "EXP", "LOG"))
            for kind in ("RSQRT", "SQRT"):
                yield case(kind, every_level(dtype, least=0), quantization=to)
    yield case("ELU", every_level("int8"), quantization=span("int8", 5))


def conversions():
    for dtype in ALL:
        image, same = levels(dtype, 1, 5, 9, 8), span(dtype, 4.1)
        ties = Input(np.arange(-300, 300, dtype=np.float32) / 4)
        yield case("QUANTIZE", ties, results=dtype, quantization=(0.5, same[1]))
        yield case("QUANTIZE", every_level(dtype), results="int8", quantization=span("int8", 5))
        yield case("DEQUANTIZE", image, results="float32")
        yield case("PAD", image, [[0, 0], [1, 2], [2, 0], [0, 0]], quantization=same)
        for kind in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
            table = window("Pool2D", SAME, (2, 1), None, RELU, filterHeight=3, filterWidth=2)
            yield case(kind, image, options=table, quantization=same)
        sizes = [[20, 36], [17, 33], [10, 18]] if dtype == "uint8" else [[13, 7]] * 3
        for size, mode in zip(
            sizes, [{}, {"alignCorners": 1}, {"halfPixelCenters": 1}], strict=True
        ):
            table = options("ResizeBilinear", **mode)
            yield case("RESIZE_BILINEAR", image, size, options=table, quantization=same)
    yield case("DEQUANTIZE", weights("int8", 3, 4, 2, axis=1), results="float32")
    parts = every_level("uint8"), every_level("uint8", 2.9)
    yield case(
        "CONCATENATION",
        *parts,
        options=options("Concatenation"),
        quantization=span("uint8", 7.3, -20),
    )


@pytest.mark.parametrize(
    ("kind", "inputs", "keywords"),
    [*convolutions(), *arithmetic(), *functions(), *conversions()],
    ids=case_name,
)
def test_operator(tmp_path, kind, inputs, keywords):
    path, arrays = one_operator(tmp_path, kind, *inputs, **keywords)
    check_model(path, *arrays, tolerance=0)


@pytest.mark.parametrize(("dtype", "axis"), [("uint8", None), ("int8", 0), ("int16", 0)])
def test_a_fully_connected_layer_rounds_as_a_convolution_does(tmp_path, dtype, axis):
    """So did TensorFlow Lite's. LiteRT's rounds once, which may differ by a level."""
    rows, matrix, to = levels(dtype, 50, 20), weights(dtype, 30, 20, axis=axis), span(dtype, 9)
    offsets = bias(dtype, matrix, 30)
    image, filters = (type(x)(x.array[:, None, None], x.quantization) for x in (rows, matrix))
    table = window("Conv2D", VALID, (1, 1), None, RELU)
    path, arrays = one_operator(
        tmp_path, "CONV_2D", image, filters, offsets, options=table, quantization=to
    )
    (convolved,) = LiteRt(path)(*arrays)

    table = options("FullyConnected", fusedActivationFunction=RELU)
    path, arrays = one_operator(
        tmp_path, "FULLY_CONNECTED", rows, matrix, offsets, options=table, quantization=to
    )
    check_model(path, *arrays, oracle=lambda _: (convolved[:, 0, 0],))
    assert abs(LiteRt(path)(*arrays)[0].astype(int) - convolved[:, 0, 0]).max() <= 1


@pytest.mark.parametrize("kind", ["LOGISTIC", "TANH"])
@pytest.mark.parametrize("reach", [1.7, 8 * 32767 / 32768, 23])
def test_a_sigmoid_of_16_bits_is_within_two_levels(tmp_path, kind, reach):
    path, arrays = one_operator(
        tmp_path, kind, every_level("int16", reach), quantization=(2.0**-15, 0)
    )
    got = weft.load(path, device=harness.DEVICE)(*arrays)
    assert abs(got.astype(int) - LiteRt(path)(*arrays)[0]).max() <= 2


def dynamic_range():
    image, offsets = (
        Input(random((2, 7, 8, 6)) * np.float32([1, 5])[:, None, None, None] + 1),
        random((12,)),
    )
    for axis in (None, 0):
        table = window("Conv2D", *WINDOWS[0][:3])
        yield case(
            "CONV_2D", image, weights("int8", 12, 3, 2, 6, axis=axis), offsets, options=table
        )
    table = window("DepthwiseConv2D", *WINDOWS[1], depthMultiplier=2)
    yield case(
        "DEPTHWISE_CONV_2D", image, weights("int8", 1, 3, 2, 12, axis=3), offsets, options=table
    )
    yield case(
        "TRANSPOSE_CONV",
        *([2, 14, 16, 12], weights("int8", 12, 3, 3, 6), image, offsets),
        options=window("TransposeConv", SAME, (2, 2)),
        results="float32",
    )
    rows = Input(random((4, 16)) * np.float32([[1], [0], [9], [0.1]]))
    for flag, axis in [(False, None), (True, 0)]:
        table = options(
            "FullyConnected", asymmetricQuantizeInputs=flag, fusedActivationFunction=RELU
        )
        yield case(
            "FULLY_CONNECTED", rows, weights("int8", 12, 16, axis=axis), offsets, options=table
        )
        table = options("BatchMatMul", asymmetricQuantizeInputs=flag)
        yield case("BATCH_MATMUL", rows, weights("int8", 16, 12, axis=None), options=table)
    for axis in (None, 0):
        yield case(
            "EMBEDDING_LOOKUP", Input([2, 0]), weights("int8", 3, 8, axis=axis), results="float32"
        )


@pytest.mark.parametrize(("kind", "inputs", "keywords"), list(dynamic_range()), ids=case_name)
def test_a_float_input_to_quantized_weights_is_quantized_in_each_run(
    tmp_path, kind, inputs, keywords
):
    path, arrays = one_operator(tmp_path, kind, *inputs, **keywords)
    check_model(path, *arrays)


def test_weights_of_four_bits(tmp_path):
    model = ModelBuilder()
    filters = model.constant(
        random((23,), "int8"), ([0.1] * 5, 0), dtype="INT4", shape=(5, 3, 1, 3)
    )
    inputs = levels("int8", 1, 6, 6, 3), filters, Constant(np.zeros(5, np.int32), ([0.003] * 5, 0))
    y = model.CONV_2D(*inputs, options=window("Conv2D", SAME, (1, 1)), quantization=span("int8", 9))
    check_model(model.save(tmp_path, y), *model.arrays)


def test_detection_postprocess_of_bytes_keeps_the_order_of_equal_scores(tmp_path):
    custom = dict.fromkeys(("y_scale", "x_scale", "h_scale", "w_scale"), 5.0) | {"num_classes": 3}
    custom |= {"max_detections": 6, "max_classes_per_detection": 1}
    custom |= {"nms_score_threshold": 0.0, "nms_iou_threshold": 0.4}
    scores = Input(random((1, 60, 4), "uint8") // 64, (0.25, 0))
    inputs = levels("uint8", 1, 60, 4), scores, Constant(random((60, 4), "uint8") | 32, (0.004, 0))
    path, arrays = one_operator(
        tmp_path, "TFLite_Detection_PostProcess", *inputs, custom=custom, results=["float32"] * 4
    )
    check_model(path, *arrays)


REFUSALS = {
    "quantized LOG_SOFTMAX (node 't1')": case(
        "LOG_SOFTMAX", every_level("int8"), quantization=(1, 0)
    ),
    "a scale that is not finite": case("RELU", every_level("int8"), quantization=(np.nan, 0)),
    "a zero point that int8 cannot hold": case("RELU", every_level("int8"), quantization=(1, 200)),
    "'t1' has no scale": case("RELU", every_level("int8")),
    "RELU6 needs a result": case("RELU6", every_level("int8"), quantization=(-0.1, 0)),
    "2 scales for axis 0": case(
        "DEQUANTIZE", Constant(np.int8([1, 2, 3]), ([1, 2], 0)), results="f"
    ),
}


@pytest.mark.parametrize(("message", "refused"), REFUSALS.items(), ids=case_name)
def test_a_refusal_names_its_cause(cli, tmp_path, message, refused):
    kind, inputs, keywords = refused
    cli("import", one_operator(tmp_path, kind, *inputs, **keywords)[0]).refused(message)
