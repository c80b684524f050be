"""Every operator on floats, given NaN, infinities and zeros of both signs, against NumPy.

Where NumPy lacks an operator, its definition in ONNX or PyTorch is written out in NumPy.
"""

import itertools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest

import harness
import oracles
import weft
from weft import ops
from weft._ir.tensor import as_tensor, emit
from weft.ops import _composed

NAN, INF = math.nan, math.inf
SPECIAL = [NAN, INF, -INF, 0.0, -0.0]
VALUES = np.array([*SPECIAL, 1, -1, 0.5, -0.5, 2, -2, 3, -3, 2.5, 200, -200])
PAIRS = tuple(x.ravel() for x in np.meshgrid(VALUES, VALUES))
# Every row of three, among which are the ties, and the two infinities in both orders.
ROWS = np.stack(np.meshgrid(*[[*SPECIAL, 1, -2]] * 3), -1).reshape(-1, 3)


def scatter_specials(shape, count):
    """Eighths, with so few special values that most windows hold one or none."""
    generator = np.random.default_rng(0)
    x = generator.integers(-16, 17, shape) / 8
    x.flat[generator.choice(x.size, count, replace=False)] = np.resize(SPECIAL, count)
    return x


IMAGE = scatter_specials((12, 13), 15)
BATCH = scatter_specials((1, 9, 10, 4), 15)
# Long enough for several threads to share a row.
LINES = scatter_specials((12, 600), 10)


@dataclass(frozen=True)
class Case:
    function: Callable
    oracle: Callable
    inputs: tuple
    # False where NumPy's own sign depends on the order of a sum, or on the processor.
    signed_zeros: bool


CASES = {}


def case(name, function, oracle, *inputs, signed_zeros=True):
    assert name not in CASES
    CASES[name] = Case(function, oracle, inputs, signed_zeros)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, log=False):
    z = x - x.max(-1, keepdims=True)
    total = np.exp(z).sum(-1, keepdims=True)
    return z - np.log(total) if log else np.exp(z) / total


def add_elementwise_cases():
    erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)
    for name, oracle in {
        "neg": np.negative,
        "erf": erf,
        "sigmoid": sigmoid,
        "silu": lambda x: x * sigmoid(x),
        "gelu": lambda x: x / 2 * erfc(-x / math.sqrt(2)),
        "leaky_relu": lambda x: np.where(x < 0, 0.01 * x, x),
        "hard_sigmoid": lambda x: np.clip(x / 6 + 0.5, 0, 1),
        "hard_swish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    }.items():
        case(name, getattr(ops, name), oracle, VALUES)
    for name in ("abs", "exp", "log", "sqrt", "reciprocal", "floor", "ceil", "round", "tanh"):
        case(name, getattr(ops, name), getattr(np, name), VALUES)
    circular = ["sin", "cos", "tan", "sinh", "cosh", "expm1", "log1p"]
    for name in [*circular, "asin", "acos", "atan", "asinh", "acosh", "atanh"]:
        oracle = getattr(np, name if name in circular else f"arc{name[1:]}")
        case(name, lambda x, name=name: emit("math", x, function=name), oracle, VALUES)
    case("relu", ops.relu, lambda x: np.maximum(x, 0), VALUES, signed_zeros=False)
    for low, high in [(0, 6), (-1, None), (None, 1), (-INF, INF)]:
        case(
            f"clamp to {low}, {high}",
            lambda x, bounds=(low, high): ops.clamp(x, *bounds),
            lambda x, bounds=(low, high): np.clip(x, *bounds),
            VALUES,
            signed_zeros=low != 0,
        )

    for name, function, oracle in [
        ("add", ops.add, np.add),
        ("sub", ops.sub, np.subtract),
        ("mul", ops.mul, np.multiply),
        ("div", ops.div, np.divide),
        ("pow", ops.pow, np.vectorize(lambda x, y: np.float64(x) ** np.float64(y))),
        ("maximum", ops.maximum, np.maximum),
        ("minimum", ops.minimum, np.minimum),
    ]:
        signs = {"signed_zeros": name not in ("maximum", "minimum")}
        case(name, function, oracle, *PAIRS, **signs)
        # A scalar constant invites shortcuts, such as x * 0 = 0 or x ** 0.5 = sqrt(x).
        scalars = [*SPECIAL, 1.0, -1.0, 0.5, 2.0, -3.0]

        def with_scalars(apply, scalars=scalars):
            return lambda x: (*(apply(x, c) for c in scalars), *(apply(c, x) for c in scalars))

        case(f"{name} with scalars", with_scalars(function), with_scalars(oracle), VALUES, **signs)
        case(
            f"{name} with itself",
            lambda x, function=function: function(x, x),
            lambda x, oracle=oracle: oracle(x, x),
            VALUES,
        )
    case("atan2", lambda y, x: emit("atan2", y, x), np.arctan2, *PAIRS)
    case("fmod", lambda a, b: emit("remainder", a, b), np.fmod, *PAIRS)
    case("mod", operator.mod, np.mod, *PAIRS)
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        holds = getattr(operator, name)

        def forms(a, b, holds=holds):
            return holds(a, b), ~holds(a, b), holds(a, a), holds(a, INF), holds(a, NAN)

        case(name, forms, forms, *PAIRS)
    case(
        "where",
        lambda a, b: (ops.where(a < b, a, b), ops.where(a > b, a, b), ops.where(a > 0, a, 0)),
        lambda a, b: (np.where(a < b, a, b), np.where(a > b, a, b), np.where(a > 0, a, 0)),
        *PAIRS,
    )
    case(
        "batch_norm",
        lambda x, y: ops.batch_norm(x, y, y, y, abs(y), 0.25),
        lambda x, y: (x - y) / np.sqrt(abs(y) + 0.25) * y + y,
        *PAIRS,
        signed_zeros=False,
    )


def add_conversion_cases():
    def saturate(x, dtype):
        limits = np.iinfo(dtype)
        whole = [0 if v != v else int(min(max(v, limits.min), limits.max)) for v in x.tolist()]
        return np.array(whole, dtype)

    for to in ("float32", "float16", "bool"):
        case(f"cast to {to}", *[lambda x, to=to: x.astype(to)] * 2, VALUES)
    for to in harness.INTEGERS:
        case(
            f"cast to {to}", lambda x, to=to: x.astype(to), lambda x, to=to: saturate(x, to), VALUES
        )
    case(
        "convert_depth",
        lambda x: ops.convert_depth(x, "uint8"),
        lambda x: saturate(np.rint(x), "uint8"),
        VALUES,
    )
    case(
        "quantize",
        lambda x: ops.quantize(x, 0.5, 3),
        lambda x: saturate(np.where(np.isnan(x), 0, np.rint(x * 2)) + 3, "int8"),
        VALUES,
    )


def add_axis_cases():
    def reduce(kind):
        return lambda x: ops.reduce(x, kind, -1), lambda x: getattr(np, kind)(x, -1)

    for label, x in {"rows": ROWS, "lines": LINES}.items():
        for kind in ("sum", "mean", "max", "min"):
            case(f"{kind} of {label}", *reduce(kind), x, signed_zeros=False)
        case(f"cumsum of {label}", ops.cumsum, lambda x: x.cumsum(-1), x, signed_zeros=False)
        case(f"softmax of {label}", ops.softmax, softmax, x)
        case(
            f"log softmax of {label}",
            lambda x: ops.softmax(x, log=True),
            lambda x: softmax(x, log=True),
            x,
            signed_zeros=False,
        )
        case(
            f"argmax and argmin of {label}",
            lambda x: tuple(emit("arg_reduce", x, reduction=k, axis=1) for k in ("max", "min")),
            lambda x: (x.argmax(1), x.argmin(1)),
            x,
        )
        case(
            f"sort of {label}",
            lambda x: _composed.top_k(x, x.shape[1], 1, largest=False),
            lambda x: (np.sort(x, 1, kind="stable"), np.argsort(x, 1, kind="stable")),
            x,
        )
        case(
            f"top two of {label}",
            lambda x: _composed.top_k(x, 2, 1)[0],
            lambda x: np.sort(x, 1)[:, :-3:-1],
            x,
            signed_zeros=False,
        )
    case("prod", *reduce("prod"), ROWS)
    for name, a, b in [
        ("matmul", ROWS, ROWS[::17].T),
        ("deep matmul", scatter_specials((32, 48), 10), scatter_specials((48, 32), 5)),
    ]:
        case(name, ops.matmul, lambda a, b: (a[..., None] * b).sum(1), a, b, signed_zeros=False)
    mask = np.where(np.tri(16, k=-1)[:, ::-1], 0, -INF)
    case(
        "attention with rows that see nothing or only the last keys",
        lambda q, k, mask: ops.softmax(q @ k.T * 0.25 + mask) @ k,
        lambda q, k, mask: softmax(q @ k.T * 0.25 + mask) @ k,
        *(scatter_specials((16, 16), 0), scatter_specials((16, 16), 0).T, mask),
        signed_zeros=False,
    )
    for update, ufunc in {"add": np.add, "min": np.minimum, "max": np.maximum}.items():
        case(
            f"scatter with {update}",
            lambda x, update=update: emit(
                "scatter", x[:, :1], np.zeros((1, 2), np.int32), x[:, 1:], axis=1, update=update
            ),
            lambda x, ufunc=ufunc: ufunc.reduce(x, 1, keepdims=True),
            ROWS,
            signed_zeros=False,
        )


def add_view_cases():
    case("copy", *[lambda x: x] * 2, VALUES)
    case("views", *[lambda x: x.T[::-1, 1::2].reshape(-1)] * 2, IMAGE)
    case("concat", lambda x: ops.concat([x, x]), lambda x: np.concatenate([x, x]), VALUES)
    case("gather", lambda x: ops.gather(x, [4, 0, 2]), lambda x: x[[4, 0, 2]], VALUES)
    case(
        "pad",
        lambda x: tuple(ops.pad(x, [1], [2], border_value=c) for c in SPECIAL),
        lambda x: tuple(np.pad(x, (1, 2), constant_values=c) for c in SPECIAL),
        VALUES,
    )


def add_window_cases():
    def summing(name, function, oracle, *inputs):
        case(name, function, oracle, *inputs, signed_zeros=False)

    window = {"pad": (1, 1, 1, 1), "stride": (2, 1)}
    for kind in ("max", "avg", "l2"):
        summing(
            f"{kind} pooling",
            lambda x, kind=kind: ops.pool2d(x, kind, (3, 3), **window),
            lambda x, kind=kind: oracles.pool2d(x, kind, (3, 3), **window),
            BATCH,
        )

    def convolve(x, w):
        taps = oracles.windows(x, w.shape[1:3], **window)
        return (taps[:, :, :, None] * w.transpose(0, 3, 1, 2)).sum((4, 5, 6))

    # Padding is zeros, as in ONNX Runtime and PyTorch, so an infinite weight makes NaN of it.
    for label, x, count in [("pixels", BATCH, 0), ("weights", scatter_specials(BATCH.shape, 0), 3)]:
        weights = scatter_specials((8, 3, 3, 4), count)
        summing(f"conv2d of {label}", lambda x, w: ops.conv2d(x, w, **window), convolve, x, weights)
        summing(
            f"depthwise_conv2d of {label}",
            lambda x, w: ops.depthwise_conv2d(x, w, **window),
            lambda x, w: oracles.depthwise_conv2d(x, w, **window),
            *(x, scatter_specials((3, 3, 4), count)),
        )

    def boxes(x, size=3, **border):
        padded = np.pad(x, size // 2, **(border or {"mode": "edge"}))
        return np.lib.stride_tricks.sliding_window_view(padded, (size, size))

    for name, rank in {"dilate": np.max, "erode": np.min, "median": np.median}.items():
        function = getattr(ops, name)
        for size in (3, 5):
            summing(
                f"{name} of {size}",
                lambda x, f=function, size=size: f(x, size=size),
                lambda x, rank=rank, size=size: rank(boxes(x, size), (2, 3)),
                IMAGE,
            )
        summing(
            f"{name} with special borders",
            lambda x, f=function: tuple(f(x, "constant", c) for c in SPECIAL[:3]),
            lambda x, rank=rank: tuple(
                rank(boxes(x, constant_values=c), (2, 3)) for c in SPECIAL[:3]
            ),
            IMAGE,
        )

    def filtered(x, weights):
        """As OpenCV's filter2D, which leaves out the weights that are zero."""
        return (boxes(x, len(weights)) * weights)[..., weights != 0].sum(-1)

    smooth, edge = np.outer([1, 2, 1], [1, 2, 1]) / 16, np.outer([1, 2, 1], [-1, 0, 1])
    uneven = np.array([[1, 0, -2], [3, 1, 0], [0, -1, 1]])
    summing("box", ops.box3x3, lambda x: boxes(x).mean((2, 3)), IMAGE)
    summing("gaussian", ops.gaussian3x3, lambda x: filtered(x, smooth), IMAGE)
    summing("sobel", ops.sobel3x3, lambda x: (filtered(x, edge), filtered(x, edge.T)), IMAGE)
    summing("convolve", lambda x: ops.convolve(x, uneven), lambda x: filtered(x, uneven), IMAGE)


def add_image_cases():
    a, b = (x.reshape(len(VALUES), -1) for x in PAIRS)
    case("absdiff", ops.absdiff, lambda a, b: abs(a - b), a, b)
    case("magnitude", ops.magnitude, lambda a, b: np.sqrt(a * a + b * b), a, b)
    case("threshold", ops.threshold, lambda a, b: np.uint8(255) * (a > b), a, b)
    case(
        "threshold between",
        lambda a, b: ops.threshold(a, b, upper=INF),
        lambda a, b: np.uint8(255) * (b <= a),
        *(a, b),
    )
    pixels = np.full(a.shape, 8, np.uint8)
    case(
        "accumulate_weighted",
        lambda x: ops.accumulate_weighted(x.astype("float32"), pixels, 0.25),
        lambda x: 0.75 * x + 2,
        a,
    )
    channels = ROWS.T[None]
    case(
        "mean_stddev",
        ops.mean_stddev,
        lambda x: (x.mean((0, 1)), x.std((0, 1))),
        channels,
        signed_zeros=False,
    )
    case(
        "min_max_location",
        lambda x: (*(found := ops.min_max_location(x))[:2], *(at[:, 1] for at in found[2:4])),
        lambda x: (x.min((0, 1)), x.max((0, 1)), x[0].argmin(0), x[0].argmax(0)),
        channels,
        signed_zeros=False,
    )
    case("integral", ops.integral, lambda x: x.cumsum(0).cumsum(1), IMAGE[::-1], signed_zeros=False)

    def enlarge(x):
        """Each result is 3/4 of its pixel and 1/4 of a neighbour, so no weight is zero."""
        for _ in range(2):
            edged = np.pad(x, [(1, 1), (0, 0)], "edge")
            halves = [0.75 * x + 0.25 * other for other in (edged[:-2], edged[2:])]
            x = np.stack(halves, 1).reshape(-1, x.shape[1]).T
        return x

    def quarter(x):
        return x[:, :12].reshape(6, 2, 6, 2).mean((1, 3))

    case(
        "resize by nearest",
        lambda x: ops.resize(x, (24, 26), "nearest"),
        lambda x: x.repeat(2, 0).repeat(2, 1),
        IMAGE,
    )
    between = np.stack(np.meshgrid(np.arange(6), np.arange(6)), -1).astype(np.float32) * 2 + 0.5
    halve = np.float32([[2, 0, 0.5], [0, 2, 0.5]])
    for name, function, oracle in [
        ("resize by bilinear", lambda x: ops.resize(x, (24, 26)), enlarge),
        ("resize by area", lambda x: ops.resize(x[:, :12], 6, "area"), quarter),
        ("remap", lambda x: ops.remap(x, between), quarter),
        ("warp_affine", lambda x: ops.warp_affine(x, halve, 6), quarter),
    ]:
        case(name, function, oracle, IMAGE, signed_zeros=False)


add_elementwise_cases()
add_conversion_cases()
add_axis_cases()
add_view_cases()
add_window_cases()
add_image_cases()


def assert_same(got, want, dtype, signed_zeros, name):
    """Each element by itself, since a norm would hide the small ones."""
    assert got.shape == want.shape
    if got.dtype.kind != "f":
        np.testing.assert_array_equal(got, want, name)
        return
    with np.errstate(over="ignore"):
        want = want.astype(got.dtype)
    tolerance = 2e-3 if "float16" in (dtype, got.dtype) else 2e-5
    np.testing.assert_allclose(got, want, tolerance, tolerance / 10, err_msg=name)
    if signed_zeros:
        zeros = (got == 0) & (want == 0)
        wrong = np.flatnonzero(zeros & (np.signbit(got) != np.signbit(want)))
        assert not wrong.size, f"{name} has zeros of the wrong sign at {wrong}"


@pytest.mark.parametrize("way", ["device", "interpreter", "folded"])
@pytest.mark.parametrize("name", CASES)
def test_operator(name, way):
    """Both types share one program, which halves the time that compiling takes."""
    case = CASES[name]
    with np.errstate(all="ignore"):
        wanted = harness.as_tuple(case.oracle(*case.inputs))
    inputs = [[np.asarray(x, dtype) for x in case.inputs] for dtype in harness.FLOATS]

    def apply(inputs):
        return tuple(y for operands in inputs for y in harness.as_tuple(case.function(*operands)))

    def fold(_):
        return apply([map(as_tensor, operands) for operands in inputs])

    function, argument = (fold, np.float32([0])) if way == "folded" else (apply, inputs)
    device = "reference" if way == "interpreter" else harness.DEVICE
    outputs = weft.jit(function, device=device)(argument)
    expected = itertools.product(harness.FLOATS, enumerate(wanted))
    for got, (dtype, (index, want)) in zip(outputs, expected, strict=True):
        assert_same(got, want, dtype, case.signed_zeros, f"output {index} for {dtype}")
