"""Seeded runs of calls, changes, copies, saves, loads and drops, against plain NumPy.

Each object is kept twice: once for Weft, and once with `NumpyState` for its state. The same
function runs on both. The data are small whole numbers, so the results are exact.
"""

import copy
import gc
import os
import pickle
import random
import weakref
from dataclasses import dataclass

import numpy as np
import pytest

import weft
from harness import DEVICE
from weft._trace import program_cache

RUNS, STEPS = int(os.environ.get("WEFT_TEST_RUNS", 4)), 120


class NumpyState:
    def __init__(self, array):
        self.first = self.value = array

    def assign(self, value):
        self.value = value

    def reset(self):
        self.value = self.first

    def numpy(self):
        return self.value


@dataclass
class Settings:
    gain: object
    offsets: list


class Layer:
    def __init__(self, make_state, first):
        self.weights, self.settings = np.float32([1, 2]), Settings(2, [1])
        self.total, self.calls = make_state(first), 0

    def forward(self, x, extras, other):
        """`other` is a state, and may be this layer's own."""
        y = x * self.weights + sum(self.settings.offsets)
        y = y * self.settings.gain + isinstance(self.settings.gain, float)
        for place, (key, extra) in enumerate(extras.items()):
            y = y + extra * (place + len(repr(key)))
        self.total.assign(self.total.value + y[0])
        other.assign(other.value - x[0])
        return y + self.total.value - other.value

    on_device = weft.jit(forward, device=DEVICE)
    interpreted = weft.jit(forward, device="reference")


class Run:
    def __init__(self, seed, folder):
        self.random, self.folder = random.Random(seed), folder
        self.function = weft.jit(Layer.forward, device="reference")
        # Pairs of Weft's and NumPy's.
        self.layers, self.states, self.programs = [], [], []
        self.dropped = []
        self.create()

    def array(self, *shape):
        values = [self.random.randint(-3, 3) for _ in range(np.prod(shape))]
        return np.float32(values).reshape(shape)

    def inputs(self):
        keys = self.random.choice([(), (), ("a", 1), (1, "a"), (1.0, "a")])
        return self.array(self.random.randint(1, 2), 2), {key: self.array(2) for key in keys}

    def any_state(self):
        held = [(layer.total, twin.total) for layer, twin in self.layers]
        return self.random.choice(self.states + held)

    def create(self):
        first = self.array(2)
        self.layers.append((Layer(weft.State, first), Layer(NumpyState, first)))
        self.states.append((weft.State(-first), NumpyState(-first)))

    def call(self):
        (layer, twin), (state, twin_state) = self.random.choice(self.layers), self.any_state()
        way = self.random.choice(["method"] * 3 + ["argument"] * 3 + ["compiled", "device"])
        x, extras = self.inputs()
        layer.calls += 1
        for _ in range(2):
            if way == "device":
                got = layer.on_device(weft.to_device(x, DEVICE), extras, state).numpy()
            elif way == "compiled":
                got = layer.interpreted.compile(x, extras, state)(x, extras)
            elif way == "method":
                got = layer.interpreted(x, other=state, extras=extras)
            else:
                got = self.function(layer, x, extras, state)
            np.testing.assert_array_equal(got, twin.forward(x, extras, twin_state), way)
            # The same call once more, which only this change can make compile again.
            self.mutate((layer, twin))

    def mutate(self, pair=None):
        kind, number = self.random.randrange(9), self.random.randint(1, 3)
        gain, array = self.random.choice([1, 1.0, True, 2, 2.0]), self.array(2)
        for layer in pair or self.random.choice(self.layers):
            match kind:
                case 0:
                    layer.weights[number % 2] = number
                case 1:
                    layer.weights = array.copy()
                case 2:
                    layer.settings.gain = gain
                case 3:
                    layer.settings.offsets[:] = [1] * number
                case 4:
                    layer.total = type(layer.total)(array)
                case 5:
                    layer.total.assign(array)
                case 6:
                    layer.total.reset()

    def duplicate(self):
        way = self.random.choice(
            [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
        )
        pairs = self.random.choice([self.layers, self.states])
        pairs.append(tuple(map(way, self.random.choice(pairs))))

    def save_and_load(self):
        (layer, twin), (state, twin_state) = self.random.choice(self.layers), self.any_state()
        x, extras = self.inputs()
        program = layer.on_device.compile(x, extras, state)
        if self.random.random() < 0.5:
            loaded = pickle.loads(pickle.dumps(program))
        else:
            program.save(self.folder / "layer.weft")
            loaded = weft.load(self.folder / "layer.weft", device=DEVICE)
        frozen, own_state = copy.deepcopy((twin, twin_state))
        frozen.total.reset(), own_state.reset()
        self.programs.append((loaded, frozen, own_state, x.shape, list(extras)))

    def call_loaded(self):
        if self.programs:
            program, frozen, state, shape, keys = self.random.choice(self.programs)
            x, extras = self.array(*shape), {key: self.array(2) for key in keys}
            np.testing.assert_array_equal(program(x, extras), frozen.forward(x, extras, state))

    def drop(self):
        pairs = self.random.choice([self.layers, self.states])
        if len(pairs) > 1:
            self.dropped.append(weakref.ref(pairs.pop(self.random.randrange(len(pairs)))[0]))

    def check_states(self):
        held = [(layer.total, twin.total) for layer, twin in self.layers]
        for state, twin in self.states + held:
            np.testing.assert_array_equal(state.numpy(), twin.numpy())


@pytest.mark.parametrize("seed", range(RUNS))
def test_a_random_run_matches_numpy(seed, tmp_path, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(program_cache, "MAX_PROGRAMS", 3)
    run = Run(seed, tmp_path)
    steps = [run.call] * 12 + [run.mutate, run.drop, run.duplicate, run.call_loaded] * 3
    for step in run.random.choices([*steps, run.create, run.save_and_load], k=STEPS):
        step()
        run.check_states()
    gc.collect()
    assert run.dropped
    assert not any(ref() for ref in run.dropped)
