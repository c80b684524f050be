"""Frames in flight."""

import numpy as np
import pytest

import harness
import weft

FRAMES = [np.full(5, value, np.int32) for value in range(1, 8)]


@pytest.fixture(params=[harness.DEVICE, "reference"], ids=["device", "interpreter"])
def jit(request):
    return weft.jit(device=request.param)


def running_total(jit):
    total = weft.State(np.zeros(5, np.int32))

    @jit
    def add(x):
        total.assign(total.value + x)
        return total.value

    return add.compile(FRAMES[0]), total


@pytest.mark.parametrize("in_flight", [1, 3, 20])
def test_results_come_in_order_from_a_reused_array(jit, in_flight):
    def camera(frame):
        for frame[:] in FRAMES:
            yield frame, FRAMES[1]

    program = jit(lambda a, b: (a - b, a * b)).compile(*FRAMES[:2])
    results = list(program.stream(camera(FRAMES[0].copy()), in_flight))
    np.testing.assert_array_equal(results, [(x - 2, x * 2) for x in FRAMES])


def test_frames_are_taken_ahead_and_a_state_follows_them():
    program, total = running_total(weft.jit(device=harness.DEVICE))
    results = program.stream(FRAMES, in_flight=3)
    assert (next(results)[0], total.numpy()[0]) == (1, 1 + 2 + 3)
    total.reset()
    assert [result[0] for result in results] == [3, 6, 4, 9, 15, 22]


def test_a_saved_program_has_one_state_for_calls_and_streams(tmp_path):
    running_total(weft.jit(device=harness.DEVICE))[0].save(tmp_path / "total.weft")
    program = weft.load(tmp_path / "total.weft", device=harness.DEVICE)
    results = [program(FRAMES[0]), *program.stream(FRAMES[1:-1], 2), program(FRAMES[-1])]
    np.testing.assert_array_equal(results, np.cumsum(FRAMES, axis=0))


def test_a_stream_refuses_what_a_call_does(jit):
    program, _ = running_total(jit)
    with pytest.raises(weft.Error, match="in_flight must be at least 1"):
        program.stream(FRAMES, 0)
    with pytest.raises(weft.Error, match="int32"):
        list(program.stream([FRAMES[0], np.zeros(5, np.float32)]))
