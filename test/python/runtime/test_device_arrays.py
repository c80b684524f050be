"""Arrays that stay on the device, DLPack, pickling, and the interpreter's lock."""

import copy
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import harness
import weft
from harness import random
from onnx_models import one_node
from weft import ops
from weft._native import runtime
from weft._support.locks import cached_property

A, B = random((3, 5)), random((3, 5), seed=1)


def to_device(array):
    return weft.to_device(array, harness.DEVICE)


def jit(function):
    return weft.jit(function, device=harness.DEVICE)


@pytest.mark.parametrize("dtype", [*harness.NUMBERS, "bool"])
@pytest.mark.parametrize("shape", [(), (0, 3), (3, 5)])
def test_an_array_comes_back_as_it_went(dtype, shape):
    array = random(shape, dtype)
    placed = to_device(np.asfortranarray(array).reshape(shape))
    assert (placed.shape, placed.dtype) == (shape, array.dtype)
    for back in (placed.numpy(), np.asarray(placed), np.from_dlpack(placed)):
        harness.assert_close(back, array, 0)


def test_results_stay_on_the_device_and_keep_their_values():
    step = jit(lambda x, y: (x + y, x))
    x, y, history = to_device(A), to_device(B), []
    for _ in range(12):
        x, y = step(x, y)
        history.append(x)
    a, b = A, B
    for result in history:
        a, b = a + b, a
        assert isinstance(result, weft.DeviceArray)
        harness.assert_close(result.numpy(), a, 0)


def test_a_loop_allocates_and_transfers_nothing(monkeypatch):
    double, x = jit(lambda x: x * 2), to_device(A)
    for _ in range(3):
        x = double(x)
    with monkeypatch.context() as patch:
        for name in ("create", "read", "write"):
            patch.setattr(runtime(), f"weft_buffer_{name}", None)
        for _ in range(5):
            x = double(x)
    harness.assert_close(x.numpy(), A * 256, 0)


def test_host_and_device_calls_take_turns():
    subtract, a = jit(lambda x, y: x - y), to_device(A)
    on_device = subtract(a, B)
    on_host = subtract(B, A)
    assert (type(on_device), type(on_host)) == (weft.DeviceArray, np.ndarray)
    for got, want in ((on_device, A - B), (on_host, B - A), (a, A), (subtract(a, y=a), A - A)):
        harness.assert_close(np.asarray(got), want, 0)


def test_every_callable_takes_them(tmp_path):
    model = weft.load(one_node(tmp_path / "relu.onnx", "Relu", A), device=harness.DEVICE)
    shapes = jit(ops.relu).compile_shapes(A.T, A)
    for function in (model, model.compile(), shapes):
        for array in (A, B):
            harness.assert_close(function(to_device(array)).numpy(), np.maximum(array, 0), 0)
        with pytest.raises(weft.Error, match=r"float32\[5\]"):
            function(to_device(A[0]))
    assert shapes(to_device(A.T)).shape == A.T.shape
    assert weft.jit(ops.relu, device="reference")(to_device(A)).min() == 0


def test_a_state_advances():
    total = weft.State(np.zeros_like(A))
    add = jit(lambda x: total.assign(total.value + x))
    for _ in range(4):
        add(to_device(A))
    harness.assert_close(total.numpy(), 4 * A)


def test_values_are_still_checked():
    blend = jit(ops.accumulate_weighted)
    frame = to_device(np.zeros((2, 2), np.uint8))
    blend(frame, frame, to_device(np.float32(0.5)))
    with pytest.raises(weft.Error, match="must be from 0 to 1"):
        blend(frame, frame, to_device(np.float32(2)))


def test_threads_share_a_function():
    negate = jit(ops.neg)

    def work(seed):
        array = random((3, 5), seed=seed)
        return all((negate(to_device(array)).numpy() == -array).all() for _ in range(20))

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(work, range(4)))


def test_threads_wait_for_a_property_of_their_own_instance_only():
    both_began, computed = threading.Barrier(2, timeout=60), []

    class Lazy:
        @cached_property
        def value(self):
            computed.append(self)
            both_began.wait()
            return id(self)

    instances = [Lazy(), Lazy()] * 3
    with ThreadPoolExecutor(len(instances)) as threads:
        assert list(threads.map(lambda x: x.value, instances)) == list(map(id, instances))
    assert len(computed) == 2


def test_other_threads_run_during_a_call():
    product = jit(lambda x: x @ x)
    x = to_device(random((256, 256)))
    product(x)
    is_calling, seen = threading.Event(), []
    watcher = threading.Thread(target=lambda: (is_calling.wait(), seen.append(True)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Only a thread that gives up the lock is then interrupted.
    try:
        watcher.start()
        is_calling.set()
        assert any(product(x) and seen for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        watcher.join()


def test_an_array_that_only_speaks_dlpack_goes_in():
    class Foreign:
        __dlpack__, __dlpack_device__ = A.T.__dlpack__, A.T.__dlpack_device__

    harness.assert_close(jit(ops.neg)(Foreign()), -A.T, 0)
    harness.assert_close(to_device(Foreign()).numpy(), A.T, 0)


def test_what_cannot_be_placed_is_refused():
    with pytest.raises(weft.Error, match="float64 is not supported"):
        to_device(np.zeros(3))
    with pytest.raises(weft.Error, match="interpreter"):
        weft.to_device(A, "reference")


def test_copies_and_pickles_of_an_array():
    placed = to_device(A)
    for other in (copy.copy(placed), copy.deepcopy(placed), pickle.loads(pickle.dumps(placed))):
        harness.assert_close(other.numpy(), A, 0)


def test_a_pickled_program_runs_in_a_process_without_the_compiler(tmp_path):
    program = jit(lambda x, factor: (x * factor,)).compile(A, 3)
    library = "libweft-runtime.so"
    (tmp_path / library).symlink_to(runtime().path)
    script = (
        "import pickle, sys; f, x = pickle.load(sys.stdin.buffer); "
        "pickle.dump(f(x, 3), sys.stdout.buffer)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        input=pickle.dumps((program, A)),
        env=os.environ | {"WEFT_LIBRARY_DIR": str(tmp_path)},
    )
    (result,) = pickle.loads(output)
    harness.assert_close(result, A * 3, 0)


def test_a_pickled_program_keeps_its_shapes_and_starts_its_state_afresh():
    total = weft.State(np.float32(10))

    def add(x):
        total.assign(total.value + ops.reduce(x, "sum", axes=[0]))
        return total.value

    program = jit(add).compile_shapes(weft.Spec([2]), weft.Spec([3]))
    assert program(np.ones(2, "f")) == 12
    twin = pickle.loads(pickle.dumps(program))
    assert (twin(np.ones(2, "f")), twin(np.ones(3, "f"))) == (12, 13)
    with pytest.raises(weft.Error, match="cannot be pickled"):
        pickle.dumps(weft.jit(ops.neg).compile(A, device="reference"))
