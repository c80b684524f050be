"""States that grow in place, against NumPy."""

import copy
import json
import pickle

import numpy as np
import pytest

import weft
from harness import DEVICE, assert_close, describe, random
from weft import ops
from weft._ir.graph import Graph


@pytest.fixture(params=["reference", "simulator", DEVICE], ids=["reference", "simulator", "device"])
def jit(request):
    roomy = json.dumps({"profile": "baseline", "max_storage_buffers": 6})
    target = roomy if request.param == "simulator" else None
    return lambda function: weft.jit(function, device=request.param, target=target)


def appender(state):
    def step(rows):
        before = state.value
        state.append(rows)
        return before, state.value

    return step


@pytest.mark.parametrize(
    ("dtype", "shape", "axis"),
    [
        ("float32", (0, 4), 0),
        ("float32", (2, 0, 3), 1),
        ("float16", (3, 0), -1),
        ("uint8", (0,), 0),
        ("bool", (0, 3), 0),
        ("int64", (2, 1), 0),
    ],
)
def test_it_grows_by_any_number_of_rows(jit, dtype, shape, axis):
    wanted = first = random(shape, dtype)
    state = weft.GrowingState(first, 12, axis)
    step = jit(appender(state))
    for count in (3, 1, 1, 5):
        new = list(shape)
        new[axis] = count
        rows = random(tuple(new), dtype, wanted.size)
        before, after = step(rows)
        assert_close(before, wanted, 0)
        wanted = np.concatenate([wanted, rows], axis)
        assert_close(after, wanted, 0)
        assert_close(state.numpy(), wanted, 0)
        assert state.length == wanted.shape[axis]
    state.reset()
    assert_close(step(rows)[1], np.concatenate([first, rows], axis), 0)


def test_a_full_state_fails_the_call_and_stays_as_it_was(jit):
    state = weft.GrowingState(np.zeros((0, 2), np.float32), 4)
    add = jit(state.append).compile(weft.Spec((weft.Dim("n", 1, 9), 2)))
    rows = random((9, 2))
    add(rows[:3])
    for count in (2, 9):
        with pytest.raises(weft.Error, match="capacity of 4"):
            add(-rows[:count])
        assert_close(state.numpy(), rows[:3], 0)
    add(rows[3:4])
    assert_close(state.numpy(), rows[:4], 0)


@pytest.mark.parametrize("in_flight", [2, 3, 4])
def test_frames_in_flight_do_not_pass_the_capacity(in_flight):
    state = weft.GrowingState(np.zeros(0, np.int32), 5)
    frames = [np.full(3, number, np.int32) for number in range(1, 7)]
    program = weft.jit(state.append, device=DEVICE).compile(frames[0])
    with pytest.raises(weft.Error, match="capacity of 5"):
        list(program.stream(frames, in_flight))
    assert (state.length, state.numpy().tolist()) == (3, [1, 1, 1])


def test_a_function_may_give_the_length(jit):
    state = weft.GrowingState(np.zeros(2, np.int32), 5)
    program = jit(lambda: state.length).compile()
    assert (program(), program.states) == (2, (state,))


def test_the_commands_time_it_without_filling_it(cli):
    state = weft.GrowingState(np.zeros(0, np.int32), 4)
    weft.jit(state.append, device=DEVICE).compile(weft.Spec((3,), "int32")).save("add.weft")
    assert "append" in cli("bench", "add.weft", "--runs", 3, "--profile").succeeded()
    assert "int32[4], which grows" in cli("inspect", "add.weft").succeeded()
    cli("export", "add.weft", "--output-dir", "out").refused("growing state")


def test_attention_reads_a_cache_of_keys_and_values(jit, monkeypatch):
    compilations, compile_graph = [], Graph.compile
    monkeypatch.setattr(
        Graph, "compile", lambda *a, **k: compilations.append(None) or compile_graph(*a, **k)
    )
    cache = weft.GrowingState([np.zeros((2, 0, 8), np.float32)] * 2, 32, axis=1)

    @jit
    def attend(q, k, v):
        places = ops.arange(cache.length, cache.length + q.shape[1])
        cache.append([k, v])
        keys, values = cache.value
        is_seen = ops.arange(cache.length) <= places[:, None]
        return ops.softmax(ops.where(is_seen, q @ keys.transpose(0, 2, 1), -np.inf), -1) @ values

    q, k, v = (random((2, 12, 8), seed=seed) for seed in range(3))
    scores = np.exp(q @ k.transpose(0, 2, 1)) * np.tri(12)
    wanted = scores / scores.sum(-1, keepdims=True) @ v
    for start, end in [(0, 5), (5, 6), (6, 7), (7, 10), (10, 12)]:
        assert_close(attend(*(x[:, start:end] for x in (q, k, v))), wanted[:, start:end])
    assert len(compilations) <= 2
    for got, want in zip(cache.numpy(), (k, v), strict=True):
        assert_close(got, want, 0)


def test_it_takes_what_a_mask_keeps_and_is_appended_to_twice(jit):
    state = weft.GrowingState(np.zeros(0, np.float32), 20)

    @jit
    def log(x):
        state.append(x[x > 0])
        state.append(ops.reduce(state.value, "sum")[None])

    wanted = []
    for x in ([1, -2, 3], [-1, -1, -1], [2, 2, 2]):
        log(np.float32(x))
        wanted += [each for each in x if each > 0]
        wanted.append(sum(wanted))
        assert state.numpy().tolist() == wanted


def test_functions_share_it_and_bodies_read_it(jit):
    state = weft.GrowingState(np.float32([5]), 8)
    add = jit(state.append)

    @jit
    def find(x):
        def is_before(i):
            return weft.cond(i < state.length, lambda: state.value[i] != x, lambda: False)

        return weft.while_loop(is_before, lambda i: i + 1, 0)

    add(np.float32([7, 9]))
    assert [find(np.float32(x)) for x in (5, 9, 1)] == [0, 2, 3]
    state.assign(np.float32([9]))
    assert [find(np.float32(x)) for x in (5, 9)] == [1, 0]


def test_each_argument_keeps_its_own_rows(jit):
    step = jit(lambda state, rows: appender(state)(rows)[1])
    a, b = (weft.GrowingState(np.zeros(0, np.int32), 8) for _ in range(2))
    assert step(a, np.int32([1])).tolist() == [1]
    assert step(b, np.int32([2])).tolist() == [2]
    c = copy.copy(a)
    assert step(c, np.int32([3])).tolist() == [1, 3]
    assert step(a, np.int32([4])).tolist() == [1, 4]
    assert pickle.loads(pickle.dumps(b)).numpy().tolist() == [2]


def test_a_saved_program_has_its_own_and_writes_only_the_new_rows(tmp_path):
    first = [random((3, 1)), random((2, 1), "int16")]
    state, calls = weft.GrowingState(first, 1000, axis=1), weft.State(np.int32(0))

    def step(a, b):
        state.append([a, b])
        calls.assign(calls.value + 1)
        return ops.reduce(state.value[0], "sum", 1)

    rows = random((3, 2)), random((2, 2), "int16")
    program = weft.jit(step, device=DEVICE).compile(*rows)
    assert program.states == (state, calls)
    program.save(tmp_path / "step.weft")
    loaded = weft.load(tmp_path / "step.weft", device=DEVICE)
    for _ in loaded.stream([rows] * 3):
        pass
    grown, counter = loaded.states
    assert (grown.length, grown.capacity, counter.numpy(), state.length) == (7, 1000, 3, 1)
    for got, start, new in zip(grown.numpy(), first, rows, strict=True):
        assert_close(got, np.concatenate([start, new, new, new], 1), 0)
    loaded.reset()
    assert_close(loaded(*rows), first[0].sum(1) + rows[0].sum(1))
    appends = [x for x in describe(loaded)["dispatch_list"] if x["operators"] == ["append"]]
    assert [(x["groups"], x["bindings"][-1]["space"]) for x in appends] == [
        ([1, 1, 1], "state")
    ] * 2
    assert describe(loaded)["arena_bytes"] < 4000


EMPTY = np.zeros((0, 2), np.float32)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: weft.GrowingState(np.float32(0), 4), "with an axis"),
        (lambda: weft.GrowingState(EMPTY, 0), "capacity must be"),
        (lambda: weft.GrowingState(EMPTY, 4, axis=2), "axis"),
        (lambda: weft.GrowingState(EMPTY, 4, axis=1), "empty only along"),
        (lambda: weft.GrowingState(np.zeros(5, np.float32), 4), "passes the capacity"),
        (lambda: weft.GrowingState([EMPTY, np.ones((1, 2), np.float32)], 4), "one length"),
        (lambda: weft.GrowingState(EMPTY, 4).append(EMPTY), "inside a traced function"),
        (lambda: weft.GrowingState(EMPTY, 4).assign(np.zeros((1, 3), np.float32)), r"\?, 2"),
        (lambda: weft.jit(weft.GrowingState(EMPTY, 4).append)(np.zeros(2, np.float32)), "expected"),
        (lambda: weft.jit(weft.GrowingState(EMPTY, 4).append)(random((5, 2))), "capacity of 4"),
        (lambda: weft.jit(weft.GrowingState([EMPTY], 4).append)(EMPTY), "takes a list"),
        (lambda: weft.jit(weft.GrowingState(EMPTY, 4).assign)(EMPTY), "only append"),
    ],
)
def test_misuse_is_named(use, message):
    with pytest.raises(weft.Error, match=message):
        use()
