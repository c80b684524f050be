"""A program refuses arguments that it would otherwise bind to the wrong inputs."""

import pickle
from collections import namedtuple

import numpy as np
import pytest

import weft
from harness import DEVICE

A, B = np.float32([10]), np.float32([1])
jit = weft.jit(device=DEVICE)


def pickled(program):
    return pickle.loads(pickle.dumps(program))


def test_a_dict_must_have_the_keys_that_were_compiled(tmp_path):
    subtract = jit(lambda d: d["a"] - d["b"][0])
    right = {"a": A, "b": [B]}
    program = subtract.compile(right)
    program.save(tmp_path / "subtract.weft")
    loaded = weft.load(tmp_path / "subtract.weft", device=DEVICE)
    for each in (program, loaded, pickled(program), subtract.compile_shapes(right)):
        assert each(right) == each(A, B) == next(each.stream([right])) == 9
        for wrong in ({"b": [B], "a": A}, {"a": A, "c": [B]}):
            with pytest.raises(weft.Error, match=r"inputs \('d.a', 'd.b.0'\), in that order"):
                each(wrong)
            with pytest.raises(weft.Error, match="in that order"):
                next(each.stream([wrong]))
    assert subtract({"b": [B], "a": A}) == 9


@pytest.mark.parametrize("travel", [lambda program: program, pickled], ids=["here", "pickled"])
def test_constants_and_fields_must_be_in_their_places(travel):
    ab, ba = namedtuple("AB", "a b"), namedtuple("BA", "b a")
    for function, right, wrong in [
        (lambda a, b: a - b, (A, 1), (1, A)),
        (lambda x, d: x * d["m"] - d["c"], (A, {"m": 1, "c": 1.0}), (A, {"c": 1, "m": 1.0})),
        (lambda pair: pair.a - pair.b, (ab(A, B),), (ba(B, A),)),
    ]:
        program = travel(jit(function).compile(*right))
        assert program(*right) == 9
        with pytest.raises(weft.Error, match="in the order that it was compiled for"):
            program(*wrong)
