"""Trigonometry, remainders and 64-bit logic, against NumPy."""

import numpy as np
import pytest

import weft
from harness import DEVICE, INTEGERS, NUMBERS, random
from weft import ops
from weft._ir.tensor import emit

_FUNCTIONS = {
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "expm1", "log1p")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sinh", "cosh", "tanh")},
}
_SPECIAL = np.array([0, -0.0, 1, -1, 2.5, 3e38, -3e38, np.inf, -np.inf, np.nan], np.float32)


def _everywhere():
    """Numbers of every size, and those around 1, where the inverses are steep."""
    sizes = [np.geomspace(1e-30, 3e38, 2000), np.linspace(0, 88, 2000), np.arange(99) * np.pi / 2]
    steps = np.geomspace(1e-7, 1, 200)
    x = np.concatenate([*sizes, 1 + steps, 1 - steps]).astype(np.float32)
    return np.concatenate([x, -x, _SPECIAL])


@pytest.mark.parametrize("name", _FUNCTIONS)
def test_every_element_of_a_function_is_accurate(target, name):
    x = _everywhere()
    with np.errstate(all="ignore"):
        want = _FUNCTIONS[name](x.astype(np.float64)).astype(np.float32)
    function = weft.jit(lambda x: emit("math", x, function=name))
    np.testing.assert_allclose(function.compile(x, device="reference")(x), want, 2e-7)
    got = function.compile(x, device=DEVICE, target=target)(x)
    # Vulkan lets exp(x) be off by 3 + 2|x| units in the last place.
    tolerance = 2e-5 if name in ("sinh", "cosh", "expm1") else 2e-6
    # Beside a pole, the tangent magnifies the last bits of the reduced angle.
    plain = ~(np.abs(want) > 1e5) if name == "tan" else slice(None)
    np.testing.assert_allclose(got[plain], want[plain], tolerance, 1e-11 * (name[0] in "sct"))


def test_functions_of_halves(check):
    x = (random((7, 33), "float16") / 5).clip(-0.9, 0.9)
    names = ["sin", "acos", "atanh", "expm1"]
    check(
        lambda x: tuple(emit("math", x, function=name) for name in names),
        x,
        expected=tuple(_FUNCTIONS[name](x.astype(np.float64)) for name in names),
    )


def test_atan2_in_every_quadrant_and_on_the_axes(check):
    x = np.concatenate([random(40) * 10, _SPECIAL])
    want = np.arctan2(x[:, None].astype(np.float64), x)
    check(lambda y, x: emit("atan2", y, x), x[:, None], x, expected=want, tolerance=3e-7)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_remainders_are_exact(check, dtype):
    if np.dtype(dtype).kind == "f":
        limit = 9 if dtype == "float32" else 3
        x = random(40) * np.geomspace(10.0**-limit, 10.0**limit, 40)
        with np.errstate(over="ignore"):
            x = np.concatenate([x, _SPECIAL, [0.1, 0.3, 7]]).astype(dtype)
    else:
        small = np.array([0, 1, -1, 2, 7, -7, np.iinfo(dtype).min, np.iinfo(dtype).max])
        x = np.concatenate([random(20, dtype), small.astype(dtype)])
    with np.errstate(all="ignore"):
        want = np.fmod(x[:, None], x), np.mod(x[:, None], x)
    check(
        lambda a, b: (emit("remainder", a, b), emit("remainder", a, b, floored=True)),
        x[:, None],
        x,
        expected=want,
        tolerance=0,
    )


def test_bits_of_64(check):
    x, counts = random((9, 1), "int64"), np.arange(-2, 67)
    y, inside = random(len(counts), "int64"), (counts >= 0) & (counts < 64)
    check(
        lambda x, y, n: (x & y, x | y, x ^ y, ~x, x << n, x >> n),
        x,
        y,
        counts,
        expected=(
            *(x & y, x | y, x ^ y, ~x),
            np.where(inside, x << counts % 64, 0),
            x >> np.where(inside, counts, 63),
        ),
    )


@pytest.mark.parametrize("dtype", ["float32", *INTEGERS[-2:]])
def test_casts_to_and_from_booleans(check, dtype):
    x = np.array([0, 1, -1, 0, 256, 2**31 - 256], dtype)
    check(
        lambda x, mask: (ops.cast(x, "bool"), ops.cast(mask, dtype)),
        x,
        x != 0,
        expected=(x != 0, (x != 0).astype(dtype)),
    )
