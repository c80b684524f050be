"""Host arrays: pinned ones, and the memory that results reuse."""

import copy
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import harness
import weft
from weft._runtime import host_memory
from weft._runtime.device import open_device

# Its results are large enough to come from a pool.
X = np.arange(300 * 500, dtype=np.int32).reshape(300, 500)


def jit(function):
    return weft.jit(function, device=harness.DEVICE)


def pinned(array):
    result = weft.pinned_array(array.shape, array.dtype, harness.DEVICE)
    result[...] = array
    return result


@pytest.fixture(params=[np.array, pinned], ids=["ordinary", "pinned"])
def place(request):
    return request.param


@pytest.mark.parametrize("device", [harness.DEVICE, "simulator", "reference"])
@pytest.mark.parametrize(("shape", "dtype"), [((), "bool"), ((0, 3), "int64"), (5, "float16")])
def test_a_pinned_array_starts_as_zeros(device, shape, dtype):
    array = weft.pinned_array(shape, dtype, device)
    assert type(array) is np.ndarray
    np.testing.assert_array_equal(array, np.zeros(shape, dtype), strict=True)
    array[...] = 1
    result = weft.jit(lambda x: x, device=device)(array)
    np.testing.assert_array_equal(result, np.ones(shape, dtype), strict=True)


@pytest.mark.parametrize(
    ("shape", "dtype", "message"),
    [
        (-1, "uint8", "negative"),
        (1, "float64", "not supported"),
        (2**50, "uint8", "cannot allocate"),
        ((2**32, 2**32), "uint8", "cannot allocate"),
    ],
)
def test_a_pinned_array_is_refused(shape, dtype, message):
    with pytest.raises(weft.Error, match=message):
        weft.pinned_array(shape, dtype)


def test_any_view_can_be_an_input(place):
    program, frames = jit(lambda x: x + 1).compile(X), place(np.stack([X, -X, X * 3]))
    odd = frames.reshape(-1).view(np.uint8)[1 : 1 + X.nbytes].view(np.int32).reshape(X.shape)
    swapped = frames[1].view(X.dtype.newbyteorder())
    for view in (*frames, frames[1, ::-1], frames[2].reshape(500, 300).T, odd, swapped) * 2:
        np.testing.assert_array_equal(program(view), view + 1)


def test_large_results_are_pinned_if_an_input_is():
    step = weft.jit(lambda x, y: x + y)
    for y, wanted in (X, False), (pinned(X)[:], True), (X, False):
        assert host_memory.is_pinned(step(X, y), open_device("")) is wanted


@pytest.mark.parametrize(
    "hold",
    [
        lambda x: x,
        lambda x: x[::-1][::-1],
        memoryview,
        np.from_dlpack,
        copy.deepcopy,
        lambda x: pickle.loads(pickle.dumps(x)),
    ],
    ids=["itself", "view", "buffer", "dlpack", "copy", "pickle"],
)
def test_a_result_that_is_held_is_never_overwritten(place, hold):
    program, x, held = jit(lambda x: x * 2).compile(X), place(X), []
    for step in range(4):
        x[...] = X + step
        held.append(hold(program(x)))
        gc.collect(0)
    np.testing.assert_array_equal(held, [(X + step) * 2 for step in range(4)])


def test_a_dropped_result_gives_its_memory_to_the_next(place):
    program, x = weft.jit(lambda x: x * 2).compile(X), place(X)
    address = program(x).ctypes.data
    in_the_way = np.ones_like(X)
    assert program(x).ctypes.data == address != in_the_way.ctypes.data


def test_idle_memory_is_bounded():
    pool = host_memory.HostPool(lambda size: host_memory.Block(next(addresses), size, None))
    addresses = iter(range(4096, 2**20, 4096))
    for shape, kept in (2**17, 64), (2**27, 4), (2**30, 0):
        held = [pool.take(weft.Spec([shape], "uint8")) for _ in range(70)]
        del held
        assert len(pool._idle) == kept


def test_a_stream_has_read_a_frame_before_it_takes_the_next(place):
    def camera(frame):
        for step in range(7):
            frame[...] = X + step
            yield frame

    results = list(jit(lambda x: -x).compile(X).stream(camera(place(X)), in_flight=3))
    np.testing.assert_array_equal(results, [-X - step for step in range(7)])


def test_a_stream_that_is_dropped_writes_to_no_later_result(place):
    total = weft.State(np.int32(0))

    @jit
    def step(x):
        total.assign(total.value + 1)
        return x + total.value

    next(step.compile(X).stream([place(X)] * 5, in_flight=3))
    later = [jit(lambda x: x)(place(X)) for _ in range(3)]
    assert total.numpy() == 3
    np.testing.assert_array_equal(later, [X] * 3)


def test_sizes_vary_and_counts_cut(place):
    spec = weft.Spec([weft.Dim("n", 1, X.size)], "int32")
    program = jit(lambda x: (x[x % 3 == 0], x + 1)).compile(spec)
    inputs = [place(X.reshape(-1)[-size:]) for size in (40000, X.size, 5, 41000, 40000)]
    for results in (list(map(program, inputs)), list(program.stream(inputs))):
        for x, (thirds, next_ones) in zip(inputs, results, strict=True):
            np.testing.assert_array_equal(thirds, x[x % 3 == 0])
            np.testing.assert_array_equal(next_ones, x + 1)


def test_threads_share_the_pools(place):
    programs = [jit(lambda x, n=n: x * n).compile(X) for n in (2, 3)]

    def is_right(step):
        result = programs[step % 2](place(X + step))
        return np.array_equal(result, (X + step) * (2 + step % 2))

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(is_right, range(24)))
