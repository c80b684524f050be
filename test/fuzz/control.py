"""Loops and branches that change no value, so that a replay can leave them out."""

from contextlib import contextmanager

import numpy as np

import weft
from drawing import has_elements, require
from weft import ops


@contextmanager
def _unrecorded(graph):
    count = len(graph.calls)
    yield
    del graph.calls[count:]


def _zeros_like(x):
    return ops.broadcast(np.zeros((), x.dtype), x.shape)


def run_in_branch(graph, draw, compute):
    """The branch that computes is the one that is taken. It may lie inside another."""
    made = []

    def taken():
        made.append(run_in_branch(graph, draw, compute) if draw.chance(0.2) else compute())
        require(has_elements(made[0]))
        return made[0]

    def other():
        with _unrecorded(graph):
            return _zeros_like(made[0])

    result = weft.cond(draw.data(np.True_, at_run_time=1), taken, other)
    return graph.record_copy(made[0], result)


def pass_through_loop(graph, draw, x):
    """An even number of steps each swap `x` with another tensor."""
    require(has_elements(x))
    steps = draw.pick(0, 2, 4)
    end = draw.data(np.int32(steps), at_run_time=1)
    with _unrecorded(graph):
        _, result, _ = weft.while_loop(
            lambda state: state[0] < end,
            lambda state: (state[0] + 1, state[2], state[1]),
            (0, x, _zeros_like(x)),
            max_steps=draw.pick(None, steps + 1),
        )
    return graph.record_copy(x, result)
