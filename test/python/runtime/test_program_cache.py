"""Functions and models keep a bounded number of programs, and nothing that was dropped."""

import copy
import functools
import gc
import shutil
import weakref
from pathlib import Path

import numpy as np
import onnx
import pytest

import harness
import weft
from harness import DEVICE, RELEASED
from weft import ops
from weft._trace import program_cache

X = np.float32([1, 2])
jit = weft.jit(device=DEVICE)


@pytest.fixture
def room_for_two(monkeypatch):
    monkeypatch.setattr(program_cache, "MAX_PROGRAMS", 2)


def ones(length):
    return np.ones(length, np.float32)


def test_the_program_used_longest_ago_goes():
    negate, limit = weft.jit(ops.neg, device="reference"), program_cache.MAX_PROGRAMS
    programs = []
    for length in range(1, limit + 11):
        programs.append(weakref.ref(negate.compile(ones(length))))
        negate(ones(1))
    assert [ref() is not None for ref in programs] == [True] + [False] * 10 + [True] * (limit - 1)
    assert f"| {limit} |" in (harness.ROOT / "docs/limits.md").read_text()


@pytest.mark.parametrize("kind", ["function", "model"])
def test_calls_on_device_arrays_count_as_uses_and_hold_nothing_back(room_for_two, kind, tmp_path):
    relu = jit(ops.relu)
    if kind == "model":
        text = (
            '<ir_version: 8, opset_import: ["": 17]> g (float[N] x) => (float[N] y) {y = Relu(x)}'
        )
        onnx.save(onnx.parser.parse_model(text), tmp_path / "relu.onnx")
        relu = weft.load(tmp_path / "relu.onnx", device=DEVICE)
    programs = []
    for length in (1, 2, 3, 4):
        programs.append(weakref.ref(relu.compile(ones(length))))
        for each in (length, length, 1):
            assert relu(weft.to_device(ones(each), DEVICE)).numpy().tolist() == [1] * each
    assert [ref() is not None for ref in programs] == [True, False, False, True]
    assert copy.deepcopy(relu)(ones(2)).tolist() == [1, 1]


def test_no_state_loses_its_value_when_programs_go(room_for_two):
    outside, given = weft.State(np.float32(0)), weft.State(np.float32(0))

    def count(x, state):
        state.assign(state.value + 1)
        return x * state.value

    for step in (jit(lambda x: count(x, outside)), functools.partial(jit(count), state=given)):
        assert [step(ones(length))[0] for length in (1, 2, 3, 1)] == [1, 2, 3, 4]
    inside = jit(lambda x: count(x, weft.State(np.float32(0))))
    assert [inside(ones(length))[0] for length in (1, 2, 3, 1)] == [1, 1, 1, 2]


def test_a_program_that_went_is_tuned_again_and_a_new_tuning_is_taken(room_for_two, tmp_path):
    def schedules(program):
        return [each["schedule"] for each in harness.describe(program)["dispatch_list"]]

    tuning = shutil.copy(RELEASED / "convolution.tuning.json", tmp_path)
    model = weft.load(RELEASED / "convolution.mlir", target=RELEASED / "target.json", tuning=tuning)
    tuned = schedules(program := model.compile())
    gone = weakref.ref(program)
    del program
    model.compile(fuse=False), model.compile(precision="f16")
    Path(tuning).unlink()
    assert gone() is None
    assert schedules(model.compile()) == tuned
    Path(tuning).write_text('{"weft_tuning": 1, "devices": {}}')
    untuned = weft.load(RELEASED / "convolution.mlir", target=RELEASED / "target.json").compile()
    assert schedules(model.compile()) == schedules(untuned) != tuned


def test_states_share_one_program_and_are_freed_when_dropped():
    traces = []

    @jit
    def add(x, total):
        traces.append(None)
        total.assign(total.value + x)
        return total.value

    states = [weft.State(X * first) for first in range(3)]
    for turn in (1, 2):
        for first in range(3):
            x = X if turn == 1 else weft.to_device(X, DEVICE)
            np.testing.assert_array_equal(add(x, states[first]), X * (first + turn))
    assert len(traces) == 1
    references = list(map(weakref.ref, states))
    states.clear()
    assert [ref() for ref in references] == [None] * 3


def test_a_compiled_program_keeps_to_its_own_state(tmp_path):
    add = jit(lambda x, total: (total.assign(total.value + x), total.value)[1])
    states = [weft.State(X * first) for first in (0, 0, 5)]
    programs = [add.compile(X, state) for state in states]
    for state, program, first in zip(states, programs, (0, 0, 5), strict=True):
        np.testing.assert_array_equal(program(X), X * (first + 1))
        np.testing.assert_array_equal(next(program.stream([(X, state)])), X * (first + 2))
        np.testing.assert_array_equal(add(X, state), X * (first + 3))
        program.save(tmp_path / "add.weft")
        loaded = weft.load(tmp_path / "add.weft", device=DEVICE)
        np.testing.assert_array_equal(loaded(X), X * (first + 1))
    with pytest.raises(weft.Error, match="were fixed when it was compiled"):
        programs[0](X, states[1])


def test_one_state_may_come_in_by_two_ways():
    a, b, c = (weft.State(np.float32(1)) for _ in range(3))

    @jit
    def bump(first, second):
        first.assign(first.value + 1)
        return second.value * 10 + c.value

    calls = [(a, b), (a, a), (c, b), (a, b), (b, c), (c, c)]
    assert [bump(*call) for call in calls] == [11, 31, 12, 12, 22, 33]


class Accumulator:
    def __init__(self):
        self.total, self.weights = weft.State(X), X.copy()

    @jit
    def add(self, x):
        self.total.assign(self.total.value + x * self.weights)
        return self.total.value


def test_an_object_takes_its_programs_and_states_with_it():
    call = jit(lambda x, accumulator: accumulator.add(x))
    accumulator = Accumulator()
    accumulator.add(weft.to_device(X, DEVICE))
    np.testing.assert_array_equal(call(X, accumulator), X + 2 * X * X)
    replaced = weakref.ref(accumulator.total)
    accumulator.total = weft.State(-X)
    assert replaced() is None
    np.testing.assert_array_equal(call(X, accumulator), X * X - X)

    programs = [accumulator.add.compile(X)._shared, call.compile(X, accumulator)._shared]
    references = list(map(weakref.ref, [accumulator, accumulator.total, *programs]))
    del accumulator, programs
    gc.collect()
    assert [ref() for ref in references] == [None] * 4
