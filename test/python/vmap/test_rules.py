"""Each operator's batching rule, for every choice of mapped operands, on the interpreter."""

import itertools
import re
from dataclasses import dataclass

import numpy as np
import pytest
from looping import assert_all_close, interpret, loop

import harness
import weft
from harness import random
from weft import ops
from weft._ir.tensor import emit
from weft._vmap import attributes
from weft._vmap.rules import RULES

COUNT = 3
# In a shape, the axis that a rule may fold the items into. It is tried with 1 and with 2.
B = "B"


@dataclass
class Operand:
    shape: tuple
    dtype: str = "float32"
    # The least and the greatest value.
    span: tuple | None = None
    # The name in the refusal to map it.
    refused: str | None = None

    def make(self, count, rows, seed):
        shape = (*count, *(rows if extent == B else extent for extent in self.shape))
        if self.span is None:
            return random(shape, self.dtype, seed)
        low, high = self.span
        return np.asarray(low + random(shape, "uint16", seed) / 65535 * (high - low), self.dtype)


def f32(*shape, **more):
    return Operand(shape, **more)


def of(dtype):
    return lambda *shape, **more: Operand(shape, dtype, **more)


u8, i8, i16, i32, flags = map(of, ["uint8", "int8", "int16", "int32", "bool"])


def case(operator, *operands, **given):
    label = " ".join([operator, *("x".join(map(str, x.shape)) or "scalar" for x in operands)])
    return pytest.param(operator, operands, given, id=label)


UNARY = (
    "neg abs relu exp log sqrt reciprocal erf floor ceil round sigmoid tanh gelu silu hard_swish"
)
POSITIVE, INDICES = {"span": (0.1, 2)}, {"span": (-7, 7)}
FILTER = {"refused": "filter"}
WINDOW = {"stride": (2, 1), "dilation": (1, 2), "pad": (1, 0, 1, 2), "size_rounding": "ceil"}
IMAGES = [(5, 6), (5, 6, 3), (B, 5, 6, 3)]

CASES = [
    *(case(name, f32(B, 4, **POSITIVE)) for name in UNARY.split()),
    *(
        case(name, f32(B, 4, **POSITIVE), f32(4))
        for name in ["add", "sub", "mul", "div", "pow", "maximum", "minimum", "atan2"]
    ),
    *(
        case(name, u8(B, 4), u8(B, 1, span=(0, 7)))
        for name in ["bitwise_and", "bitwise_or", "bitwise_xor", "shift_left", "shift_right"]
    ),
    case("sub", f32(), f32()),
    case("sub", f32(3, 1, 3), f32(3, 1)),
    case("sub", f32(1, 3), f32(B, 1)),
    case("sub", f32(0, 3), f32(3)),
    case("remainder", i16(B, 4), i16(), floored=True),
    case("math", f32(4), function="sin"),
    case("leaky_relu", f32(B, 4), alpha=0.3),
    case("hard_sigmoid", f32(B, 4), alpha=0.3, beta=0.4),
    case("clamp", f32(), min=-0.5, max=0.5),
    case("cast", i16(B, 4), to=np.dtype("uint8"), overflow="wrap"),
    case("compare", f32(B, 4), f32(), predicate="less"),
    case("where", flags(4), f32(B, 1), f32(2, B, 4)),
    case("check_index", i32(4, **INDICES), min=-7, max=7),
    case("count_leading_zeros", i32(4)),
    case(
        "rescale",
        i16(B, 4),
        i32(4),
        i32(span=(38, 42)),
        scaling="double",
        to=np.dtype("int8"),
        zero_point=3,
    ),
    case("quantize", f32(B, 4), f32(4, span=(0.01, 0.1)), i8(), ties="away"),
    case("requantize", i16(B, 4), f32(span=(0.001, 0.002)), u8(4)),
    case("dequantize", u8(B, 4), f32(), u8(4)),
    # Pixels.
    case("accumulate", i16(B, 4), u8(B, 4)),
    case("accumulate_squared", i16(3, 4), u8(3, 4), shift=3),
    case("accumulate_weighted", u8(B, 4), u8(B, 4), alpha=0.3, rounding="nearest"),
    case("accumulate_weighted", f32(3, 4), u8(3, 4), f32(span=(0, 1), refused="alpha")),
    case("absdiff", u8(B, 4), u8()),
    case("absdiff", u8(), u8()),
    case("threshold", u8(B, 4), u8(span=(0, 99)), u8(B, 4), true_value=7),
    case("magnitude", i16(B, 4), i16(B, 4), norm="l1"),
    case("phase", i16(B, 4), i16(B, 4)),
    # Axes.
    *itertools.chain.from_iterable(
        [
            case("softmax", f32(B, 3, 4), axis=axis, beta=2.0, log=True),
            case("cumsum", i32(B, 3, 4), axis=axis),
            case("reduce", f32(B, 3, 4), reduction="mean", axes=(axis, 2)),
            case("reduce", u8(B, 3), reduction="max", axes=(axis,), keep_dims=True),
            case("arg_reduce", flags(B, 5), reduction="min", axis=axis, last=True, keep_dims=True),
            case("arg_sort", f32(B, 5), axis=axis, count=1 + 2 * axis, descending=True),
            case("concat", f32(B, 3), f32(B, 3), f32(B, 3), axis=axis),
            case("gather", f32(B, 5, 3), i32(B, 4, **INDICES), axis=axis),
            case("gather", f32(4, 5), i32(**INDICES), axis=axis),
            case("gather_elements", f32(3, 5), i32(B, 4, **INDICES), axis=axis),
            case("scatter", f32(4, 5), i32(B, 3, **INDICES), f32(B, 3), axis=axis, update="add"),
        ]
        for axis in (0, 1)
    ),
    case("scatter", u8(4, 5), i32(3, 1, **INDICES), u8(3, 5), axis=0),
    case("batch_norm", f32(B, 3, 2), *[f32(3, **POSITIVE)] * 4, epsilon=0.5, axis=1),
    case("batch_norm", of("float16")(3, 2), *[f32(3, **POSITIVE)] * 4, epsilon=0.5, axis=0),
    # Views.
    case("reshape", f32(B, 6), shape=lambda rows: (3, 2 * rows)),
    case("broadcast", f32(B, 1), shape=lambda rows: (rows, 4)),
    case("broadcast", f32(B, 1), shape=(3, 2, 4)),
    case("broadcast", f32(1, 3), shape=(2, 3)),
    case("transpose", f32(B, 3, 4), permutation=(0, 2, 1)),
    case("transpose", f32(B, 3, 4), permutation=(2, 0, 1)),
    case("convert_layout", f32(B, 3, 4, 5), input_layout="NCHW", result_layout="NHWC"),
    case("convert_layout", f32(B, 3, 4, 5), input_layout="KCHW", result_layout="HWCK"),
    case("slice", f32(B, 5), start=(0, 4), size=(1, 2), step=(1, -2)),
    case("slice", f32(2, 5), start=(1, 0), size=(2, 5), step=(-1, 1)),
    case("pad", f32(B, 4), before=(0, 1), after=(0, 2), border="reflect101"),
    case("pad", f32(B, 4), before=(1, 0), after=(0, 2), border="replicate"),
    case("pad", f32(4), before=(1,), after=(0,), border_value=-np.inf),
    case("pad", of("int64")(4), before=(1,), after=(0,), border_value=2**60 + 1),
    # Products.
    case("matmul", f32(B, 4), f32(4, 3)),
    case("matmul", f32(1, 1), f32(1, 3)),
    case("matmul", f32(B, 2, 4), f32(4, 3)),
    case("matmul", f32(2, 4), f32(B, 4, 3), to=np.dtype("float16")),
    case("matmul", f32(B, 1, 2, 4), f32(B, 3, 4, 3)),
    case("integer_matmul", u8(B, 4), i8(4, 3), u8(B, 1), i8(3), i32(3)),
    case("integer_matmul", u8(B, 2, 4), i8(4, 3), u8(), i8(), i32(3)),
    # Windows.
    case("conv2d", f32(B, 5, 6, 4), f32(2, 3, 2, 2, **FILTER), f32(2), groups=2, **WINDOW),
    case(
        "conv2d",
        f32(4, 5, 6),
        f32(2, 2, 3, 2, **FILTER),
        f32(2),
        groups=2,
        input_layout="CHW",
        filter_layout="KCHW",
        **WINDOW,
    ),
    case("conv2d", f32(B, 2, 5, 6), f32(3, 2, 2, 2, **FILTER), f32(3), input_layout="NCHW"),
    case("depthwise_conv2d", f32(B, 5, 6, 2), f32(3, 2, 2, **FILTER), f32(2)),
    case(
        "depthwise_conv2d",
        f32(5, 6, 2),
        f32(3, 2, 4, **FILTER),
        depth_multiplier=2,
        input_layout="HWC",
    ),
    *(
        case(name, u8(B, 5, 6, 2), weights, u8(), i8(2, refused="filter_zero"), i32(2), **WINDOW)
        for name, weights in [
            ("integer_conv2d", i8(2, 3, 2, 2, **FILTER)),
            ("integer_depthwise_conv2d", i8(3, 2, 2, **FILTER)),
        ]
    ),
    case(
        "conv3d",
        f32(B, 3, 4, 4, 2),
        f32(3, 2, 2, 2, 2, **FILTER),
        f32(3),
        stride=(1, 2, 1),
        dilation=(1, 1, 1),
        pad=(1, 0, 0, 0, 0, 1),
    ),
    case(
        "conv_transpose",
        f32(B, 4, 2),
        f32(3, 3, 2, **FILTER),
        f32(3),
        stride=(2,),
        dilation=(1,),
        pad=(1, 0),
    ),
    case("pool2d", f32(B, 5, 6, 2), pooling="max", size=(2, 2)),
    case(
        "pool2d",
        f32(2, 5, 6),
        pooling="avg",
        size=(3, 2),
        exclude_padding=False,
        input_layout="CHW",
        **WINDOW,
    ),
    # Images.
    *itertools.chain.from_iterable(
        [
            case("dilate", u8(*image), border="constant", border_value=200.0),
            case("erode", u8(*image), size=(1, 3), mask=(1, 0, 1)),
            case("median", u8(*image)),
            case("filter", u8(*image), size=(2, 1), weights=(1, -2), to=np.dtype("int16")),
            case("histogram", u8(*image), bins=4, offset=0, range=256),
            case("mean_stddev", u8(*image)),
            case("warp", u8(*image), f32(2, 3), size=(3, 4)),
            case("remap", f32(*image), f32(3, 4, 2, span=(-1, 6)), border="constant"),
        ]
        for image in IMAGES
    ),
    case("warp", u8(B, 5, 6, 3), f32(B, 3, 3), size=(3, 4)),
    case("remap", u8(B, 5, 6, 3), f32(B, 3, 4, 2, span=(-1, 6))),
    case("resize", u8(B, 5, 6, 3), size=(3, 8)),
    case("rgb_to_yuv", u8(5, 6, 3)),
    case("yuv_to_rgb", u8(4, 6, 1), u8(2, 3, 1), u8(2, 3, 1)),
    case("yuv_to_rgb", u8(B, 4, 6, 1), u8(B, 2, 3, 1), u8(B, 2, 3, 1)),
    case("grid_sample", f32(B, 5, 6, 2), f32(B, 3, 4, 2), padding="border"),
    case("roi_align", f32(B, 5, 6, 2), f32(4, 4, span=(0, 5)), i8(4, span=(-2, 3)), size=(2, 2)),
    case(
        "nms",
        f32(B, 9, 4),
        f32(B, 2, 9),
        f32(span=(0.1, 0.3), refused="iou"),
        f32(span=(-1, 1)),
        capacity=5,
    ),
]


def function_for(operator, given, rows):
    chosen = {name: x(rows) if callable(x) else x for name, x in given.items()}
    return weft.jit(lambda *operands: emit(operator, *operands, **chosen))


def check_rule(operator, function, operands, in_axes, rows):
    pairs = list(zip(operands, in_axes, strict=True))
    inputs = [x.make([COUNT] * (axis == 0), rows, seed) for seed, (x, axis) in enumerate(pairs)]
    mapped = weft.vmap(function, in_axes)
    if role := next((x.refused for x, axis in pairs if x.refused and axis == 0), None):
        complaint = f"cannot map '{operator}' at {re.escape(__file__)}:.* one {role} for all items"
        with pytest.raises(weft.Error, match=complaint):
            interpret(mapped, *inputs)
        return
    wanted = loop(function, inputs, in_axes)
    # A rule that looked at the value of the Dim would raise an error.
    for count in (COUNT, weft.Dim("items", 1, 9)):
        specs = [
            x if axis is None else weft.Spec((count, *x.shape[1:]), x.dtype)
            for x, axis in zip(inputs, in_axes, strict=True)
        ]
        assert_all_close([mapped.compile(*specs, device="reference")(*inputs)], wanted)


@pytest.mark.parametrize(("operator", "operands", "given"), CASES)
def test_a_rule_gives_what_a_loop_does(operator, operands, given):
    for rows in (1, 2) if any(B in x.shape for x in operands) else (1,):
        function = function_for(operator, given, rows)
        for in_axes in itertools.product([0, None], repeat=len(operands)):
            if 0 in in_axes:
                check_rule(operator, function, operands, in_axes, rows)


def read_manual():
    """The attributes of each operator, from the page that is generated from the dialect."""
    text = (harness.ROOT / "docs/operators.md").read_text(encoding="utf-8")
    sections = [part.split("\n", 1) for part in text.split("\n### ")[1:]]
    return {name: set(re.findall(r"^\| `(\w+)` \| (?!.*tensor)", x, re.M)) for name, x in sections}


def test_every_operator_has_a_rule_and_a_case():
    files = (harness.ROOT / "include/weft/Dialect/Weft/Operators").glob("*.td")
    records = "".join(path.read_text(encoding="utf-8") for path in files)
    operators = re.findall(r'^def \w+Op\s*:\s*\w+<"(\w+)"', records, re.M)
    assert len(operators) == len(re.findall(r"^def \w+Op\b", records, re.M))
    without_operands = {"constant", "range"}
    assert set(RULES) == set(operators) - without_operands == {each.values[0] for each in CASES}


def test_a_rule_that_changes_attributes_keeps_all_the_others():
    changed = {
        "axis": "softmax cumsum arg_reduce arg_sort concat batch_norm gather gather_elements "
        "scatter",
        "axes": "reduce",
        "start size step": "slice",
        "before after": "pad",
        "input_layout": "conv2d depthwise_conv2d integer_conv2d integer_depthwise_conv2d pool2d",
    }
    manual = read_manual()
    for names, operators in changed.items():
        for operator in operators.split():
            others = manual[operator] - set(names.split())
            assert others < manual[operator]
            assert others <= {*attributes.LISTS, *attributes.SCALARS}, operator


def test_an_operator_without_a_rule_is_refused(monkeypatch):
    monkeypatch.delitem(RULES, "exp")
    with pytest.raises(weft.Error, match=r"cannot map 'exp' at .*no batched form.*Python loop"):
        interpret(weft.vmap(ops.exp), random((2, 3)))
