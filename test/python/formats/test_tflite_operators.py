"""Each TFLite operator, against LiteRT."""

import struct

import numpy as np
import pytest

from harness import random
from tflite_cases import CASES, w, x
from tflite_models import (
    RELU,
    TANH,
    Input,
    LiteRt,
    ModelBuilder,
    Variable,
    case,
    case_name,
    check_model,
    one_operator,
    options,
)


@pytest.mark.parametrize(("kind", "inputs", "keywords"), CASES, ids=case_name)
def test_operator(tmp_path, kind, inputs, keywords):
    path, arrays = one_operator(tmp_path, kind, *inputs, **keywords)
    # The reference kernel leaves the last channel out of each window. TensorFlow's does not.
    oracle = LiteRt(path, optimized=kind == "LOCAL_RESPONSE_NORMALIZATION")
    check_model(path, *arrays, tolerance=2e-5, oracle=oracle)


def lstm_weights(seed, *, coupled=False, peepholes=False, projected=None, diagonal=False):
    """The 17 weights of a layer with 3 inputs and 4 cells."""
    seeds = iter(range(100 * seed, 100 * seed + 99))

    def each_gate(*shape, count=4):
        return [
            None if coupled and not i else random(shape, seed=next(seeds)) for i in range(count)
        ]

    return [
        *each_gate(4, 3),
        *(each_gate(4) if diagonal else each_gate(4, projected or 4)),
        *(each_gate(4, count=3) if peepholes else [None] * 3),
        *each_gate(4),
        *([w(projected, 4), w(projected)] if projected else [None] * 2),
    ]


def rnn_weights(seed):
    return [random(shape, seed=seed) / 2 for shape in [(4, 3), (4, 4), (4,)]] + [Variable((2, 4))]


STATES, NORMS = [Variable((2, 4))] * 2, [random((4,), seed=seed) for seed in range(4)]
ACTIVE = {"fusedActivationFunction": TANH}

RECURRENT = [
    case("RNN", x(2, 3), *rnn_weights(0), options=options("RNN", fusedActivationFunction=RELU)),
    case(
        "UNIDIRECTIONAL_SEQUENCE_RNN",
        *(x(5, 2, 3), *rnn_weights(0)),
        options=options("SequenceRNN", timeMajor=True, **ACTIVE),
    ),
    case(
        "BIDIRECTIONAL_SEQUENCE_RNN",
        *(x(2, 3, 3), *rnn_weights(0), *rnn_weights(1), None, None, None),
        options=options("BidirectionalSequenceRNN", mergeOutputs=True, **ACTIVE),
    ),
    case(
        "LSTM",
        *(x(2, 3), *lstm_weights(0, peepholes=True, projected=2)),
        *(Variable((2, 2)), Variable((2, 4)), *NORMS),
        options=options("LSTM", cellClip=0.7, projClip=0.9, **ACTIVE),
    ),
    *(
        case(
            "UNIDIRECTIONAL_SEQUENCE_LSTM",
            *(x(2, 3, 3), *lstm_weights(1, **variant), *STATES),
            options=options(
                "UnidirectionalSequenceLSTM",
                diagonalRecurrentTensors="diagonal" in variant,
                **ACTIVE,
            ),
        )
        for variant in [{}, {"coupled": True, "peepholes": True}, {"diagonal": True}]
    ),
    case(
        "BIDIRECTIONAL_SEQUENCE_LSTM",
        *(x(3, 2, 3), *lstm_weights(2), *lstm_weights(3), *STATES, *STATES, *[None] * 9),
        options=options("BidirectionalSequenceLSTM", **ACTIVE),
        results=["float32"] * 2,
    ),
    case(
        "SVDF",
        *(x(2, 3), w(6, 3), w(6, 2), w(3), Variable((2, 12))),
        options=options("SVDF", rank=2, fusedActivationFunction=RELU),
    ),
]


@pytest.mark.parametrize(("kind", "inputs", "keywords"), RECURRENT, ids=case_name)
def test_a_recurrent_layer_carries_on_from_its_last_call(tmp_path, kind, inputs, keywords):
    path, arrays = one_operator(tmp_path, kind, *inputs, **keywords)
    check_model(path, *arrays, calls=3, tolerance=2e-5)


@pytest.mark.parametrize(("shape", "lengths"), [((2, 3, 1, 25), [1, 32]), ((2, 3, 11), [4, 8])])
def test_spectra(tmp_path, shape, lengths):
    model = ModelBuilder()
    spectrum = model.RFFT2D(x(*shape), lengths, results="complex64")
    moved = model.TRANSPOSE(model.RESHAPE(spectrum, [2, -1]), [1, 0])
    turned = model.MUL(moved, np.complex64([1j, 2 - 1j]), options=options("Mul"))
    parts = [
        model.add(k, turned, results="float32") for k in ("REAL", "IMAG", "COMPLEX_ABS", "CAST")
    ]
    extents = model.SHAPE(moved, options=options("Shape", outType=2), results="int32")
    check_model(model.save(tmp_path, *parts, extents), *model.arrays)


def scattered_boxes(count):
    centres, sides = random((count, 2)) * 0.15 + 0.5, abs(random((count, 2), seed=1)) * 0.1 + 0.2
    return np.hstack([centres, sides])


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("least", [0.0, 1.2])
def test_non_maximum_suppression(tmp_path, version, least):
    boxes = scattered_boxes(40)
    boxes[:, 2:] += boxes[:, :2]
    inputs = [Input(boxes), x(40), 9, 0.3, least] + [0.0] * (version == 5)
    results = ["int32", "float32", "int32"] if version == 5 else ["int32", "int32"]
    path, arrays = one_operator(
        tmp_path, f"NON_MAX_SUPPRESSION_V{version}", *inputs, results=results
    )
    check_model(path, *arrays)


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"nms_score_threshold": 1.75},
        {"max_classes_per_detection": 2, "num_classes": 4},
        {"use_regular_nms": True, "detections_per_class": 3},
        {"use_regular_nms": True, "nms_score_threshold": 1.75},
    ],
    ids=str,
)
def test_detection_postprocess(tmp_path, variant):
    custom = {"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0, "num_classes": 3}
    custom |= {"max_detections": 8, "max_classes_per_detection": 1}
    custom |= {"nms_score_threshold": 0.0, "nms_iou_threshold": 0.4} | variant
    scores = random((1, 40, 4))
    scores[0, 7, 2] = 1.75  # A score at the threshold is kept.
    inputs = x(1, 40, 6), Input(scores), scattered_boxes(40)
    kind = "TFLite_Detection_PostProcess"
    path, arrays = one_operator(tmp_path, kind, *inputs, custom=custom, results=["float32"] * 4)

    def without_unwritten_rows(*inputs):
        *columns, count = LiteRt(path)(*inputs)
        assert count > 1
        for column in columns:
            column[0, int(count[0]) * custom["max_classes_per_detection"] :] = 0
        return *columns, count

    check_model(path, *arrays, oracle=without_unwritten_rows)


@pytest.mark.parametrize(
    ("padding", "taps", "size"), [(1, (2, 2), (8, 12)), (1, (3, 4), (8, 12)), (2, (3, 4), (9, 14))]
)
def test_mediapipes_transposed_convolution(tmp_path, padding, taps, size):
    model = ModelBuilder()
    result = model.tensor("float32", (1, *size, 3))
    inputs = x(1, 4, 6, 5), w(3, *taps, 5), w(3)
    model.Convolution2DTransposeBias(
        *inputs, custom=struct.pack("<3i", padding, 2, 2), results=result
    )
    path = model.save(tmp_path, result)
    check_model(path, *model.arrays, oracle=LiteRt(path, optimized=True))


def test_mediapipes_unpooling_puts_each_maximum_back(tmp_path):
    model, custom = ModelBuilder(), struct.pack("<10i", 1, 3, 2, 3, 2, *[0] * 5)
    pooled = model.MaxPoolingWithArgmax2D(x(2, 4, 9, 5), custom=custom, results=["float32"] * 2)
    path = model.save(tmp_path, *pooled, model.MaxUnpooling2D(*pooled, custom=custom))

    def by_numpy(image):
        windows = image.reshape(2, 2, 2, 3, 3, 5)
        peaks = windows.max((2, 4), keepdims=True)
        taps = windows.transpose(0, 1, 3, 5, 2, 4).reshape(2, 2, 3, 5, 6).argmax(-1)
        restored = np.where(windows == peaks, windows, 0).reshape(image.shape)
        return peaks[:, :, 0, :, 0], np.float32(taps + 0.1), restored

    check_model(path, *model.arrays, oracle=by_numpy)
