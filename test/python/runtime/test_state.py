"""weft.State."""

import numpy as np
import pytest

import harness
import weft
from harness import random
from weft import ops


@pytest.fixture(params=[harness.DEVICE, "reference"], ids=["device", "interpreter"])
def jit(request):
    return weft.jit(device=request.param)


def test_a_state_is_kept_read_set_and_reset(jit):
    first = np.arange(6, dtype=np.int32).reshape(2, 3)
    total, one = weft.State(first), np.ones((2, 3), np.int32)

    @jit
    def add(x):
        before = total.value
        total.assign(before + x)
        return before, total.value

    for step in range(3):
        np.testing.assert_array_equal(add(one), [first + step, first + step + 1])
    np.testing.assert_array_equal(total.numpy(), first + 3)
    total.assign(one * 50)
    np.testing.assert_array_equal(add(one)[1], one * 51)
    total.reset()
    np.testing.assert_array_equal(add(one)[0], first)


def test_a_kernel_may_read_the_neighbours_of_what_it_replaces(jit):
    seed = np.zeros((40, 300), np.uint8)
    seed[20, 150] = 9
    region = weft.State(seed)
    grow = jit(lambda: region.assign(ops.dilate(region.value)))
    for _ in range(5):
        assert grow() == ()
    seed[15:26, 145:156] = 9
    np.testing.assert_array_equal(region.numpy(), seed)


def test_functions_share_states_and_may_swap_them(jit):
    a, b = weft.State(np.float32(1)), weft.State(np.float32(2))

    @jit
    def swap():
        old = a.value
        a.assign(b.value)
        b.assign(old)

    swap()
    assert jit(lambda state: state.value * 10)(a) == 20
    assert (a.numpy(), b.numpy()) == (2, 1)


def test_a_saved_program_starts_from_the_first_value(tmp_path):
    first, x = random((5, 7)), random((5, 7), seed=1)
    total = weft.State(first)

    @weft.jit(device=harness.DEVICE)
    def add(x):
        total.assign(total.value + x)
        return total.value

    add(x)
    add.compile(x).save(tmp_path / "add.weft")
    loaded = weft.load(tmp_path / "add.weft", device=harness.DEVICE)
    np.testing.assert_array_equal([loaded(x), loaded(x)], [first + x, first + x + x])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda state: state.value, "only while tracing"),
        (lambda state: state.assign(np.zeros(4, np.uint8)), r"cannot be assigned uint8\[4\]"),
        (weft.jit(lambda state: state.assign(state.value.astype("int16"))), "assigned int16"),
        (weft.jit(lambda state: state.numpy()), "would run once"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(weft.Error, match=message):
        mistake(weft.State(np.zeros(3, np.uint8)))
