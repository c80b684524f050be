"""Products of one tensor that run as one."""

import pytest

import harness
import weft
from harness import random
from weft import ops


def _inception(x):
    def branch(channels, side, seed):
        y = ops.conv2d(x, random((channels, side, side, 8), seed=seed) / 4, random(channels), 0)
        return ops.pool2d(y * ops.sigmoid(y), "max", 4 - side)

    return ops.concat([branch(8, 1, 0), branch(16, 3, 1), branch(24, 1, 2), branch(4, 1, 3)], 3)


def _attention(x):
    def project(seed):
        y = x.reshape(64, 8) @ (random((8, 32), seed=seed) / 4) + random(32, seed=seed)
        return y.reshape(64, 2, 16).transpose(1, 0, 2)

    query, key, value = map(project, range(3))
    return ops.softmax(query @ key.transpose(0, 2, 1) / 4) @ value


def _count(program, operator):
    dispatches = harness.describe(program)["dispatch_list"]
    return sum(dispatch["operators"].count(operator) for dispatch in dispatches)


@pytest.mark.parametrize("precision", [None, "f16"])
@pytest.mark.parametrize(
    ("function", "operator", "merged", "apart"),
    [(_inception, "conv2d", 3, 4), (_attention, "matmul", 3, 5)],
)
def test_siblings_merge_unless_fusion_is_off(check, precision, function, operator, merged, apart):
    x = random((1, 8, 8, 8))
    assert _count(check(function, x, precision=precision), operator) == merged
    unfused = weft.jit(function).compile(x, target="baseline", precision=precision, fuse=False)
    assert _count(unfused, operator) == apart


def test_attention_stays_one_kernel():
    program = weft.jit(_attention).compile(random((1, 8, 8, 8)), target="nvidia", precision="f16")
    schedules = [dispatch["schedule"] for dispatch in harness.describe(program)["dispatch_list"]]
    assert len(schedules) == 2
    assert "attention" in schedules[1]
