"""One-operator models for every float and integer operator of the TFLite importer."""

from itertools import product

import numpy as np

from harness import random
from tflite_models import (
    NONE,
    RELU,
    RELU6,
    RELU_N1_TO_1,
    SAME,
    VALID,
    Input,
    case,
    options,
)


def x(*shape, dtype="float32", seed=0):
    return Input(random(shape, dtype, seed))


def ints(*shape, low=-9, high=9, seed=0, dtype="int32"):
    return Input((random(shape, "uint16", seed).astype(int) % (high - low + 1) + low).astype(dtype))


def given(values):
    return Input(values)


def w(*shape):
    return random(shape, seed=9)


POSITIVE, WIDE = Input(abs(w(2, 7)) + 0.1), Input(w(2, 7) * 5)
NONZERO = Input(np.int32([3, -4, 2, -1, 5]))
IMAGE = x(2, 7, 8, 6)

ACTIVATIONS = [
    *(
        case(kind, WIDE)
        for kind in "RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 ELU HARD_SWISH LOGISTIC TANH".split()  # noqa: SIM905
    ),
    case("LOG_SOFTMAX", WIDE),
    case("SOFTMAX", x(2, 3, 5), options=options("Softmax", beta=0.7)),
    case("LEAKY_RELU", WIDE, options=options("LeakyRelu", alpha=1.5)),
    case("PRELU", IMAGE, w(1, 1, 6)),
    *(case("GELU", WIDE, options=options("Gelu", approximate=flag)) for flag in (False, True)),
]

ARITHMETIC = [
    *(case(kind, WIDE) for kind in ("ABS", "CEIL", "COS", "EXP", "FLOOR", "NEG", "SIN", "SQUARE")),
    *(case(kind, POSITIVE) for kind in ("LOG", "RSQRT", "SQRT")),
    *(case(kind, given([-2.5, -0.5, 0.0, 0.5, 1.5, 2.6])) for kind in ("ROUND", "SIGN")),
    *(
        case(kind, *operands, options=options(kind.title(), fusedActivationFunction=activation))
        for kind, activation in [
            ("ADD", RELU),
            ("SUB", RELU6),
            ("MUL", RELU_N1_TO_1),
            ("DIV", NONE),
        ]
        for operands in [(Input(w(2, 1, 5) * 4), x(3, 1)), (ints(2, 5), NONZERO)]
    ),
    *(
        case(kind, *operands)
        for kind in ("FLOOR_DIV", "FLOOR_MOD", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE")
        for operands in [(WIDE, x(7)), (ints(4, 5), NONZERO)]
    ),
    case("ADD", ints(5, dtype="int64"), np.int64(2**40)),
    case("ADD_N", x(5), x(5, seed=1), w(5)),
    case("ATAN2", x(9), x(9, seed=1)),
    case("POW", POSITIVE, x(7)),
    case("POW", ints(5), given([0, 1, 2, 5, 9])),
    case("CAST", WIDE, results="int32"),
    case("CAST", ints(9, low=-1, high=1), results="bool"),
    case("CAST", x(9, dtype="int32"), results="uint8"),
    case("CAST", x(9, dtype="uint8"), results="float32"),
    case("BITCAST", x(9, dtype="int32"), results="uint32"),
    case("DEQUANTIZE", x(9, dtype="float16"), results="float32"),
    case("FAKE_QUANT", WIDE, options=options("FakeQuant", min=-3.1, max=6.0, numBits=6)),
]

LOGIC = [
    *(
        case(kind, ints(4, 5, high=-7), ints(5, high=-7, seed=1), results="bool")
        for kind in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
    ),
    *(case(k, x(3, 9, dtype="bool"), x(9, dtype="bool")) for k in ("LOGICAL_AND", "LOGICAL_OR")),
    case("LOGICAL_NOT", x(9, dtype="bool")),
    case("BITWISE_XOR", x(9, dtype="int16"), x(9, dtype="int16", seed=1)),
    case("RIGHT_SHIFT", x(4, dtype="int32"), given([0, 3, 31, 17])),
    case("SELECT", given([True, False, True]), x(3, 3), w(3, 3), results="float32"),
    case("SELECT_V2", given([True, False, True]), x(3, 3), w(1), results="float32"),
    case(
        "BUCKETIZE",
        given([-3.0, -1.0, 0.2, 9.0]),
        options=options("Bucketize", boundaries=[-1, 0, 2]),
        results="int32",
    ),
]


def window(kind, padding, stride, dilation=None, activation=NONE, **fields):
    fields |= dict(zip(("strideW", "strideH", "strideD"), stride[::-1], strict=False))
    fields |= {f"dilation{a}Factor": d for a, d in zip("WHD", (dilation or ())[::-1], strict=False)}
    return options(kind, padding=padding, fusedActivationFunction=activation, **fields)


WINDOWS = [
    (SAME, (2, 3), (1, 1), RELU6),
    (SAME, (1, 1), (2, 3), NONE),
    (VALID, (2, 1), (1, 2), RELU),
]

LAYERS = [
    *(case("CONV_2D", IMAGE, w(5, 3, 2, 6), w(5), options=window("Conv2D", *x)) for x in WINDOWS),
    case("CONV_2D", IMAGE, w(4, 3, 3, 3), w(4), options=window("Conv2D", SAME, (1, 1))),
    *(
        # The multiplier is wrong on purpose, as old converters wrote it.
        case(
            "DEPTHWISE_CONV_2D",
            *(IMAGE, w(1, 3, 2, 12), w(12)),
            options=window("DepthwiseConv2D", *each, depthMultiplier=1),
        )
        for each in WINDOWS
    ),
    *(
        case(
            "TRANSPOSE_CONV",
            *([2, *size, 3], w(3, 3, 4, 6), x(2, 3, 4, 6), *bias),
            options=window("TransposeConv", padding, (2, 3), None, activation),
            results="float32",
        )
        for padding, size, bias, activation in [
            (SAME, (6, 12), [], NONE),
            (SAME, (5, 10), [w(3)], RELU),
            (VALID, (7, 13), [w(3)], NONE),
            (VALID, (8, 15), [], NONE),
        ]
    ),
    case(
        "CONV_3D",
        *(x(1, 5, 4, 6, 2), w(2, 3, 2, 2, 3), w(3)),
        options=window("Conv3D", SAME, (2, 1, 3), (1, 2, 1), RELU),
    ),
    case(
        "CONV_3D_TRANSPOSE",
        *([1, 4, 3, 6, 3], w(3, 2, 3, 3, 2), x(1, 2, 3, 2, 2), w(3)),
        options=window("Conv3D", SAME, (2, 1, 3), (1, 1, 1)),
        results="float32",
    ),
    *(
        case(kind, IMAGE, options=window("Pool2D", padding, (2, 3), None, activation, **size))
        for kind in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")
        for padding, activation in [(SAME, NONE), (VALID, RELU_N1_TO_1)]
        for size in [{"filterHeight": 3, "filterWidth": 4}]
    ),
    case("FULLY_CONNECTED", x(2, 3, 4), w(5, 12), None, options=options("FullyConnected")),
    case(
        "FULLY_CONNECTED",
        *(x(2, 3, 4), x(5, 4), w(5)),
        options=options("FullyConnected", keepNumDims=True, fusedActivationFunction=RELU),
    ),
    *(
        case("BATCH_MATMUL", x(2, 1, 4, 4), x(3, 4, 4), options=options("BatchMatMul", **flags))
        for flags in [{}, {"adjX": True}, {"adjY": True}]
    ),
    case("L2_NORMALIZATION", given([[3.0, -4.0], [0.0, 0.0]]), options=options("L2Norm")),
    case(
        "LOCAL_RESPONSE_NORMALIZATION",
        IMAGE,
        options=options("LocalResponseNormalization", radius=2, bias=2, alpha=0.3, beta=0.75),
    ),
]

_MODES = [{}, {"alignCorners": True}, {"halfPixelCenters": True}]
RESAMPLING = [
    *(
        case(f"RESIZE_{kind}", x(1, 3, 14, 2), size, options=options(table, **mode))
        for kind, table in [
            ("BILINEAR", "ResizeBilinear"),
            ("NEAREST_NEIGHBOR", "ResizeNearestNeighbor"),
        ]
        for mode, size in product(_MODES, [[6, 28], [1, 9]])
    ),
    # A float32 ratio takes another pixel than the exact one does.
    case(
        "RESIZE_NEAREST_NEIGHBOR",
        *(x(1, 2, 26, 1), [82, 22]),
        options=options("ResizeNearestNeighbor"),
    ),
]

REDUCTIONS = [
    *(
        case(kind, operand, axes, options=options("Reducer", keepDims=keep))
        for kind in ("SUM", "MEAN", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN")
        for operand, axes, keep in [(x(2, 3, 4), [-1, 0, 2], False), (ints(3, 4), 1, True)]
    ),
    case("SUM", x(2, 9, dtype="int32"), 1, options=options("Reducer")),
    case("CUMSUM", x(2, 9, dtype="int32"), 1, options=options("Cumsum")),
    case("SUM", x(2, 3), np.int32([]), options=options("Reducer")),
    *(
        case(kind, x(9, 2, dtype="bool"), [1], options=options("Reducer"))
        for kind in ("REDUCE_ANY", "REDUCE_ALL")
    ),
    case("ARG_MAX", ints(4, 30), -1, options=options("ArgMax", outputType=4), results="int64"),
    case("ARG_MIN", x(4, 3, 2), [1], options=options("ArgMin", outputType=2), results="int32"),
    case("TOPK_V2", ints(2, 40), 7, results=["int32", "int32"]),
    *(
        case("CUMSUM", x(2, 5, 3), 1, options=options("Cumsum", exclusive=e, reverse=r))
        for e, r in product([False, True], repeat=2)
    ),
    case("SEGMENT_SUM", x(4, 3), [0, 0, 1, 2]),
    *(
        case(f"UNSORTED_SEGMENT_{kind}", x(5, 3), given([2, 0, -1, 2, 0]), 4)
        for kind in ("SUM", "PROD", "MAX", "MIN")
    ),
]

SHAPES = [
    case("SHAPE", IMAGE, options=options("Shape", outType=4), results="int64"),
    case("RANK", IMAGE, results="int32"),
    case("RESHAPE", x(2, 6), [3, -1]),
    case("RESHAPE", x(2, 6), options=options("Reshape", newShape=[4, 3])),
    case("RESHAPE", x(1), options=options("Reshape", newShape=[0])),
    case("SQUEEZE", x(1, 3, 1), options=options("Squeeze")),
    case("SQUEEZE", x(1, 3, 1), options=options("Squeeze", squeezeDims=[-1])),
    case("EXPAND_DIMS", x(2, 3), -1),
    case("BROADCAST_TO", x(3, 1), [2, 3, 4]),
    case("BROADCAST_ARGS", [3, 1], [2, 1, 4]),
    case("FILL", [2, 3], x(), results="float32"),
    case("ZEROS_LIKE", ints(9, 9)),
    case("RANGE", 10, -3, -4),
    case("RANGE", 0.0, 1.0, 0.1),
    case("WHERE", [[True, False], [True, True]], results="int64"),
]


def strided(begin, end, step, **masks):
    return case(
        "STRIDED_SLICE", x(4, 5, 6), begin, end, step, options=options("StridedSlice", **masks)
    )


VIEWS = [
    case("TRANSPOSE", x(2, 3, 4), [2, 0, 1]),
    case("REVERSE_V2", x(2, 3, 4), [1, 2]),
    strided([1, -1, 0], [3, -9, 99], [1, -2, 4]),
    strided([1, 2, 3], [2, 3, 5], [1, -1, 1], beginMask=2, endMask=6, shrinkAxisMask=1),
    strided([0, 0, -2], [0, 0, -1], [1, 1, 1], newAxisMask=1, ellipsisMask=2, shrinkAxisMask=4),
    strided([1, 2, 0], [2, 2, 3], [1, 1, 1], offset=True),
    case("SLICE", x(4, 5, 6), [1, 0, 2], [2, -1, -1]),
    case("SLICE", x(4, 5, 6), given([1, 0, 2]), [2, 5, 3]),
    case("CONCATENATION", x(2, 3), w(2, 1), x(2, 4), options=options("Concatenation", axis=-1)),
    case("PACK", x(2, 3), w(2, 3), options=options("Pack", valuesCount=2, axis=-2)),
    case("UNPACK", x(3, 2), options=options("Unpack", num=2, axis=-1), results=["float32"] * 2),
    case("SPLIT", -1, x(2, 6), options=options("Split", numSplits=3), results=["float32"] * 3),
    case("SPLIT_V", x(7, 2), [2, -1], 0, options=options("SplitV", numSplits=2), results=["f"] * 2),
    case("PAD", x(2, 3), np.int64([[1, 0], [2, 3]])),
    case("PADV2", x(2, 3), [[1, 0], [2, 3]], -np.inf),
    case("PADV2", x(2, 3), [[1, 0], [2, 3]], x()),
    *(
        case("MIRROR_PAD", x(3, 4), pads, options=options("MirrorPad", mode=mode))
        for mode, pads in [(0, [[2, 0], [1, 3]]), (1, [[3, 0], [1, 2]]), (1, [[1, 1], [0, 1]])]
    ),
    case("TILE", x(2, 3), [3, 2]),
    case("DILATE", x(2, 3), [3, 2], 7.0),
    case("DILATE", x(2, 3, dtype="int64"), [3, 2], np.int64(2**62 + 1)),
    case("DEPTH_TO_SPACE", x(2, 2, 3, 8), options=options("DepthToSpace", blockSize=2)),
    case("SPACE_TO_DEPTH", x(2, 4, 6, 3), options=options("SpaceToDepth", blockSize=2)),
    case("SPACE_TO_BATCH_ND", x(2, 3, 4, 2), [2, 3], [[1, 0], [0, 2]]),
    case("SPACE_TO_BATCH_ND", x(2, 5, 3), [3], [[1, 0]]),
    case("BATCH_TO_SPACE_ND", x(12, 2, 3, 2), [2, 3], [[1, 0], [0, 2]]),
    case("BATCH_TO_SPACE_ND", x(6, 2, 3), [3], [[0, 1]]),
]

INDEXING = [
    case("GATHER", x(3, 4, 2), ints(2, 5, low=0, high=3), options=options("Gather", axis=-2)),
    case("GATHER", x(3, 4), 2, options=options("Gather")),
    case(
        "GATHER",
        *(x(2, 3, 4, 2), ints(2, 5, 2, low=0, high=3, dtype="int64")),
        options=options("Gather", axis=2, batchDims=1),
    ),
    case("EMBEDDING_LOOKUP", given([3, 0, 3]), w(4, 5), results="float32"),
    case("GATHER_ND", x(3, 4, 2), ints(5, 2, low=0, high=2)),
    case("SCATTER_ND", given([[1, 0], [2, 3], [1, 0]]), x(3, 2), [3, 4, 2], results="float32"),
    case(
        "SPARSE_TO_DENSE",
        *(given([[0, 1], [2, 3]]), [3, 4], x(2), 9.0),
        options=options("SparseToDense"),
        results="float32",
    ),
    *(
        case("ONE_HOT", ints(2, 3, low=-1, high=4), 4, 5.0, -1.0, options=table, results="float32")
        for table in (options("OneHot", axis=-1), options("OneHot", axis=1))
    ),
    *(case("DYNAMIC_UPDATE_SLICE", x(4, 5, 3), x(2, 2, 3), f([1, 9, 0])) for f in (list, given)),
    case(
        "REVERSE_SEQUENCE",
        *(x(4, 3, 2), given([4, 1, 3])),
        options=options("ReverseSequence", seqDim=0, batchDim=1),
    ),
    case("MATRIX_DIAG", x(2, 3)),
    case("MATRIX_SET_DIAG", x(2, 4, 3), x(2, 3)),
]

AUDIO = [
    case(
        "AudioSpectrogram",
        x(100, 2),
        custom={"window_size": 24, "stride": 10, "magnitude_squared": flag},
    )
    for flag in (False, True)
] + [
    case(
        "Mfcc",
        *(Input(w(1, 3, 129) ** 2), [16000]),
        custom={
            "lower_frequency_limit": 20,
            "upper_frequency_limit": 4000,
            "filterbank_channel_count": 20,
            "dct_coefficient_count": 13,
        },
    )
]

CASES = [
    *(*ACTIVATIONS, *ARITHMETIC, *LOGIC, *LAYERS, *RESAMPLING, *REDUCTIONS),
    *(*SHAPES, *VIEWS, *INDEXING, *AUDIO),
]
