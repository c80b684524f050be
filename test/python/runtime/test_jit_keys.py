"""A jit function compiles again just when something that its trace read has changed."""

import array
import collections
import contextvars
import copy
import dataclasses
import decimal
import enum
import functools
import logging
import math
import pickle
import queue
import re
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import weft
from harness import DEVICE
from weft import ops

X = np.float32([1, 2])
# Keys do not depend on the device, and the interpreter compiles nothing.
jit = weft.jit(device="reference")


def counted(function):
    """The function under jit, and a list that grows with each trace."""
    traces = []

    @functools.wraps(function)
    def noting(*args, **kwargs):
        traces.append(None)
        return function(*args, **kwargs)

    return jit(noting), traces


def assert_equal(got, want):
    np.testing.assert_array_equal(got, want)


class Plain:
    def __init__(self, gain=2.0):
        self.gain = gain

    @property
    def doubled(self):
        return 2 * self.gain

    def scale(self, x):
        return x * self.gain

    __call__ = scale

    @jit
    def apply(self, x):
        return x * self.gain


class Slotted:
    __slots__ = ("gain",)
    __init__, apply = Plain.__init__, jit(Plain.scale)


@dataclasses.dataclass
class Record:
    gain: object = 2.0
    apply = jit(Plain.scale)


@dataclasses.dataclass(frozen=True)
class Frozen:
    gain: object


class Forwarding:
    def __init__(self):
        vars(self)["table"] = {"gain": 2.0}

    def __getattr__(self, name):
        if name not in self.table:
            raise AttributeError(name)
        return self.table[name]

    def __setattr__(self, name, value):
        self.table[name] = value


class Proxy:
    def __init__(self):
        object.__setattr__(self, "inner", Record())

    def __getattribute__(self, name):
        return getattr(object.__getattribute__(self, "inner"), name)

    def __setattr__(self, name, value):
        object.__setattr__(self, "inner", Record(value))


class Described:
    class Field:
        def __get__(self, instance, owner):
            return self.value

        def __set__(self, instance, value):
            self.value = value

    gain = Field()


class Number(float):
    gain = 2.0


class Items(list):
    gain = 2.0


class Row(tuple):
    def __new__(cls):
        return super().__new__(cls, (X, 1))


class Table(dict):
    __slots__ = ("gain",)


class Dotted(dict):
    __getattr__, __setattr__ = dict.__getitem__, dict.__setitem__


class OwnNamespace(dict):
    def __init__(self):
        self.__dict__ = self


class Mirrored(dict):
    def __setattr__(self, name, value):
        self[name] = vars(self)[name] = value


class Local(threading.local):
    gain = 2.0


@jit
def negate(x):
    return -x


OBJECTS = [Plain, Slotted, Record, Forwarding, Proxy, Described, Number, types.SimpleNamespace]
OBJECTS += [Items, Row, Table, Dotted, OwnNamespace, Mirrored, collections.OrderedDict]
OBJECTS += [threading.local, Local]


@pytest.mark.parametrize("make", OBJECTS)
@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (lambda s: s, lambda s: s),
        (lambda s: [{"a": (s,)}], lambda s: s[0]["a"][0]),
        (Frozen, lambda s: s.gain),
        (lambda s: Plain({"a": [s]}), lambda s: s.gain["a"][0]),
        (lambda s: lambda: s, lambda s: s()),
        (lambda s: lambda given=s: given, lambda s: s()),
        (lambda s: functools.partial(lambda given: given, given=s), lambda s: s()),
    ],
    ids=["bare", "nested", "frozen", "held", "closure", "default", "partial"],
)
def test_a_changed_attribute_is_noticed(make, wrap, unwrap):
    scale, traces = counted(lambda x, s: x * unwrap(s).gain)
    argument = wrap(settings := make())
    for gain in (2.0, 2.0, 5.0, 2.0, 5.0):
        settings.gain = gain
        assert_equal(scale(X, argument), X * gain)
    assert len(traces) == 2


@pytest.mark.parametrize(
    "read",
    [
        lambda s: s.doubled / 2,
        lambda s: vars(s)["gain"],
        lambda s: copy.copy(s).gain,
        lambda s: copy.deepcopy(s).gain,
        lambda s: float("{0.gain}".format(s)),  # noqa: UP030, UP032
        lambda s: ThreadPoolExecutor(1).submit(s.scale, 1).result(),
    ],
    ids=["property", "vars", "copy", "deepcopy", "format", "thread"],
)
def test_it_does_not_matter_how_an_attribute_is_read(read):
    scale, settings = jit(lambda x, s: x * read(s)), Plain()
    for settings.gain in (2.0, 5.0):
        assert_equal(scale(X, settings), X * settings.gain)


def first_of(container):
    return next(iter(container))


def put(container):
    container[0] = 7


@pytest.mark.parametrize(
    ("make", "change", "read"),
    [
        (lambda: [1], put, sum),
        (lambda: {0: 1}, put, lambda d: d[0]),
        (lambda: {1}, lambda s: s.add(6), sum),
        (lambda: collections.deque([1]), put, sum),
        (lambda: collections.Counter([0]), put, lambda d: d[0]),
        (lambda: collections.OrderedDict({1: 0, 7: 0}), lambda d: d.move_to_end(1), first_of),
        (lambda: collections.UserList([1]), put, sum),
        (lambda: bytearray([1]), put, sum),
        (lambda: array.array("f", [1]), put, sum),
        (lambda: np.ones(1, "f"), put, lambda a: a),
        (lambda: np.ones(6, "f")[::-3], put, lambda a: a[0]),
        (lambda: np.ones((2, 2), "f").T, put, lambda a: a[0]),
        (lambda: np.array([1, None]), put, lambda a: a[0]),
        (lambda: np.broadcast_to(np.ones(1, "f"), 2), lambda a: put(a.base), lambda a: a),
        (lambda: Image.new("L", (1, 1), 1), lambda i: i.putpixel((0, 0), 7), np.float32),
    ],
)
def test_a_change_in_place_is_noticed(make, change, read):
    held = Plain(make())
    scale, traces = counted(lambda x, s: (x * read(s.gain)).reshape(2))
    assert_equal([scale(X, held), scale(X, held)], [X, X])
    change(held.gain)
    assert_equal(scale(X, held), X * 7)
    assert len(traces) == 2


def test_one_element_of_a_large_weight_counts():
    layer = Plain(np.zeros((1 << 18, 1), np.float32))
    layer.apply(X)
    layer.gain[123_457] = 3
    assert_equal(layer.apply(X), X * layer.gain)


def test_classes_and_modules_may_change():
    class Base:
        gain = 2.0

    class Settings(Base):
        @classmethod
        def find(cls):
            return cls.gain

    module, settings = types.ModuleType("settings"), Settings()
    cases = [
        (jit(lambda x, s: x * s.gain), settings),
        (jit(lambda x, s: x * type(s).gain), settings),
        (jit(lambda x, s: x * s.find()), settings),
        (jit(lambda x, s: x * s.gain), Settings),
        (jit(lambda x, s: x * s.gain), module),
    ]
    for gain in (2.0, 5.0):
        Base.gain = module.gain = gain
        for scale, argument in cases:
            assert_equal(scale(X, argument), X * gain)


def test_an_attribute_may_come_and_go_and_objects_may_form_a_cycle():
    scale, settings = jit(lambda x, s: x * getattr(s.gain.gain, "extra", 1)), Plain()
    settings.gain = settings
    assert_equal(scale(X, settings), X)
    settings.extra = 3
    assert_equal(scale(X, settings), X * 3)
    del settings.extra
    assert_equal(scale(X, settings), X)


def test_a_generator_is_asked_each_time():
    scale, gains = jit(lambda x, gains: x * next(gains)), (gain for gain in (2, 3))
    assert_equal([scale(X, gains), scale(X, gains)], [X * 2, X * 3])


def test_what_the_trace_did_not_read_may_change_freely():
    class Tracker:
        made = 0

        def __init__(self):
            self.gain, self.frames = 2.0, []
            self.lock, self.log = threading.Lock(), logging.getLogger("tracker")

        def step(self, x):
            self.length = x.shape[0]
            with self.lock:
                self.log.debug("tracing")
                return x * self.gain * self.length

    step, traces = counted(Tracker.step)
    tracker = Tracker()
    for x in (X, X[:1]) * 3:
        Tracker.made += 1
        tracker.frames.append(x)
        assert_equal(step(tracker, x), x * 2 * len(x))
    assert len(traces) == 3  # One for each shape, and one that finds that it keeps an extent.


def test_what_another_thread_reads_meanwhile_does_not_count():
    settings = Plain()
    with ThreadPoolExecutor(1) as camera:
        camera.submit(int).result()
        scale, traces = counted(
            lambda x, s: camera.submit(lambda: s.frames).result() and s.scale(x)
        )
        for settings.frames in (1, 2):
            assert_equal(scale(X, settings), X * 2)
    assert len(traces) == 1


def test_a_class_is_left_as_it_was_even_by_a_trace_that_fails():
    before = dict(vars(Frozen))
    with pytest.raises(dataclasses.FrozenInstanceError):
        jit(lambda x, s: setattr(s, "gain", s.gain + 1))(X, Frozen(2))
    assert dict(vars(Frozen)) == before


def test_threads_may_trace_objects_of_one_class_at_once():
    meeting = threading.Barrier(2)

    @jit
    def scale(x, s):
        if s.gain == 2:
            meeting.wait()
        return x * s.late

    def work(settings):
        settings.late = 3
        scale(X, settings)
        settings.late, settings.gain = 4, 1
        return scale(X, settings)

    with ThreadPoolExecutor(2) as threads:
        assert_equal(list(threads.map(work, [Plain(), Plain()])), [X * 4] * 2)
    assert "__getattribute__" not in vars(Plain)


class Level(enum.IntEnum):
    ONE = 1


class Other(enum.IntEnum):
    ONE = 1


Pair = collections.namedtuple("Pair", "a b")
EQUAL_OR_ALIKE = [
    *(1, 1.0, True, 1 + 0j, Level.ONE, Other.ONE, "1", b"1", 0.0, -0.0, math.nan),
    *(decimal.Decimal("1"), decimal.Decimal("1.0"), (1, 2), (1.0, 2), Pair(1, 2), range(0)),
    *(range(1, 1), frozenset([1]), frozenset([True]), np.dtype("f"), np.float32, np.float16),
    *(re.compile("a"), re.compile("a", re.IGNORECASE)),
]


@pytest.mark.parametrize(
    "wrap",
    [lambda v: v, Frozen, lambda v: {v: 0}, lambda v: {v}, lambda v: Record([v]), slice],
    ids=["bare", "frozen", "key", "set", "held", "slice"],
)
def test_values_that_are_only_equal_get_programs_of_their_own(wrap):
    def spell(value):
        return np.frombuffer(repr(value).encode(), np.uint8)

    function, traces = counted(spell)
    for value in EQUAL_OR_ALIKE * 2:
        assert_equal(function(wrap(copy.deepcopy(value))), spell(wrap(value)))
    assert len(traces) == len(EQUAL_OR_ALIKE)


def test_numpy_scalars_in_objects_and_keys_count_by_type_and_value():
    size = jit(lambda x, s: x * s.gain.itemsize * float(s.gain))
    first = jit(lambda x, d: x * next(iter(d)).itemsize * float(next(iter(d))))
    for value in (np.float32(2), np.float16(2), np.float32(3), np.float64(3)):
        assert_equal([size(X, Frozen(value)), first(X, {value: 0})], [X * value.nbytes * value] * 2)


def test_the_order_of_keys_counts():
    first = jit(lambda d: next(iter(d.values()))[0] * len(next(iter(d))))
    named = jit(lambda **d: first(d))
    for arguments in ({"a": X, "bb": -X}, {"bb": -X, "a": X}, {"bb": X, "a": -X}):
        key = next(iter(arguments))
        assert first(arguments) == named(**arguments) == arguments[key][0] * len(key)


def test_an_object_is_told_from_another_with_the_same_attributes():
    for make in (Plain, Slotted, object):
        left, right = make(), make()
        pick = jit(lambda x, side, left=left: x if side is left else -x)
        assert_equal([pick(X, left), pick(X, right)], [X, -X])


@pytest.mark.parametrize("kind", [Plain, Slotted, Record])
def test_an_object_may_get_the_id_of_one_that_is_gone(kind):
    scale = jit(lambda x, s: x * s.gain)
    for gain in range(20):
        assert_equal([kind(gain).apply(X), scale(X, kind(gain))], [X * gain] * 2)


@pytest.mark.parametrize("kind", [Plain, Slotted, Record])
@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_of_an_object_has_its_own_attributes(kind, duplicate):
    first = kind(2.0)
    assert_equal(first.apply(X), X * 2)
    second = duplicate(first)
    second.gain = 10.0
    assert_equal([second.apply(X), first.apply(X)], [X * 10, X * 2])
    assert first.apply == first.apply != second.apply


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_an_object_takes_its_functions_and_states_along(duplicate):
    first = Plain()
    first.fast, first.negate, first.total = jit(first.scale), negate, weft.State(X)
    first.fast(first.negate(X))
    first.total.assign(X * 3)
    second = duplicate(first)
    second.gain = 10.0
    assert_equal([second.fast(X), first.fast(X), second.total.numpy()], [X * 10, X * 2, X * 3])
    second.total.reset()
    assert_equal([second.total.numpy(), first.total.numpy()], [X, X * 3])
    assert second.negate is negate


def test_self_counts_however_the_function_is_made_and_called():
    layer, placed = Plain(), weft.to_device(X, DEVICE)
    on_device = weft.jit(device=DEVICE)
    ways = [on_device(layer), on_device(layer.scale), on_device(layer.apply), layer.apply]
    call = jit(lambda x, f: f(x))
    ways += [lambda x: call(x, layer.scale), lambda x: call(x, layer.apply)]
    ways += [jit(lambda x, s=layer: s.apply(x)), functools.partial(Plain.apply, layer)]
    for layer.gain in (2.0, 2.0, 5.0):
        for way in ways:
            assert_equal(np.asarray(way(placed)), X * layer.gain)


@pytest.mark.parametrize("name", ["target", "precision", "device", "fuse", "tuning", "self"])
def test_a_parameter_may_have_the_name_of_an_option(name):
    for source in (f"lambda x, {name}=0: x + {name}", f"lambda x, **k: x + k.get('{name}', 0)"):
        add = weft.jit(eval(source), device=DEVICE)
        assert_equal(add(X, **{name: 3}), X + 3)
        assert_equal(add.compile(X, **{name: 3})(X), X + 3)
    assert_equal(add.compile_shapes(X, **{name: 4})(X), X + 4)


def test_an_option_may_have_the_name_of_a_parameter_given_by_position():
    program = weft.jit(lambda x, device: x - device).compile(X, X, device="reference")
    assert program.device == "reference"


def test_a_program_refuses_an_object_that_has_changed():
    scale, settings = weft.jit(lambda x, s: x * s.gain, device=DEVICE), Record(2.0)
    program = scale.compile(X, settings)
    assert scale.compile(X, settings) is program
    assert_equal(pickle.loads(pickle.dumps(program))(X, Record(2.0)), X * 2)
    settings.gain = 5.0
    for each in (program, pickle.loads(pickle.dumps(program))):
        assert_equal(each(X), X * 2)
        with pytest.raises(weft.Error, match="were fixed when it was compiled"):
            each(X, settings)


class Doubling(dict):
    def __getitem__(self, key):
        return 2 * super().__getitem__(key)

    def __missing__(self, key):
        return 3

    def get(self, key, default=None):
        return 7

    def items(self):
        return [(key, self[key]) for key in self]


class Backwards(list):
    def __iter__(self):
        return reversed(self)


@pytest.mark.parametrize(
    ("read", "containers"),
    [
        (lambda d: d["a"], [Doubling(a=X), {"a": X}, Doubling(a=2), Doubling()]),
        (lambda d: d.get("a"), [Doubling(a=2), {"a": 2}]),
        (lambda d: d["b"] + d.total(), [collections.Counter("aa"), collections.Counter("ab")]),
        (lambda d: d["b"], [collections.defaultdict(f, a=X) for f in (float, lambda: 4)]),
        (first_of, [Backwards([X, -X]), [X, -X]]),
    ],
)
def test_a_subclass_of_a_container_keeps_its_behavior(read, containers):
    scale, traces = counted(lambda x, c: x * read(c))
    for container in containers * 2:
        assert_equal(scale(X, copy.copy(container)), X * read(copy.copy(container)))
    assert len(traces) == len(containers)


@pytest.mark.parametrize("kind", [Dotted, OwnNamespace, Mirrored])
def test_an_array_that_is_an_item_is_an_input_however_it_is_read(kind):
    scale, traces = counted(lambda x, s: x * s.gain)
    for gain in (X, -X):
        settings = kind()
        settings.gain = gain
        assert_equal(scale(X, settings), X * gain)
    assert len(traces) == 1


def test_only_the_attributes_that_were_read_from_a_container_count():
    scale, traces = counted(lambda s: s[0] * s.gain)
    for frames in range(3):
        items = Items([X + frames])
        items.frames = frames
        assert_equal(scale(items), (X + frames) * 2)
    assert len(traces) == 1


@pytest.mark.parametrize("base", [list, dict, tuple, threading.local])
def test_the_class_of_a_container_may_change(base):
    kind = type("Settings", (base,), {})
    settings, inner = kind(), jit(lambda x, s: x * s.gain)
    ways = [inner, jit(lambda x, s: x * type(s).gain), jit(lambda x, s: inner(x, s))]
    held = functools.partial(jit(lambda x, s: inner(x, s.gain)), s=Plain(settings))
    for kind.gain in (2.0, 5.0):
        assert_equal([held(X), *(way(X, settings) for way in ways)], [X * kind.gain] * 4)


def test_the_class_of_a_named_tuple_may_gain_an_attribute():
    kind = collections.namedtuple("Settings", "x")
    scale = jit(lambda s: s.x * getattr(s, "gain", 1))
    assert_equal(scale(kind(X)), X)
    for kind.gain in (2.0, 5.0):
        assert_equal(scale(kind(X)), X * kind.gain)


def test_a_container_that_is_passed_on_to_another_function_still_counts():
    inner = jit(lambda s: s[0][0] * s.gain)
    outer, items = jit(lambda s: inner(s)), Items([[X]])
    for items.gain in (2.0, 5.0):
        assert_equal(outer(items), X * items.gain)


def test_a_program_refuses_a_container_whose_attribute_has_changed():
    items = Items([X])
    program = weft.jit(lambda s: s[0] * s.gain, device=DEVICE).compile(items)
    assert_equal([program(items), program(Items([-X])), program(X)], [X * 2, X * -2, X * 2])
    items.gain = 5.0
    with pytest.raises(weft.Error, match="were fixed when it was compiled"):
        program(items)


def test_the_arguments_of_a_partial_and_defaults_count():
    layer = Plain(gain := np.ones(2, np.float32))
    ways = [
        functools.partial(lambda x, w: x * w, w=gain),
        functools.partial(lambda w, x: x * w, gain),
        functools.partial(lambda x, **k: x * k["w"], w=gain),
        functools.partial(Plain.scale, layer),
        *map(functools.partial, (layer, layer.scale, layer.apply)),
        lambda x, w=gain: x * w,
    ]
    ways, placed = list(map(weft.jit(device=DEVICE), ways)), weft.to_device(X, DEVICE)
    for gain[:] in (1, 5):
        for way in ways:
            assert_equal([way(X), np.asarray(way(placed))], [X * gain] * 2)


def test_state_that_no_watch_sees_counts():
    variable, waiting, settings = contextvars.ContextVar("gain"), queue.SimpleQueue(), Plain()
    cases = [
        (jit(lambda x, s: x * s.get()), variable),
        (jit(lambda x, s: x * s.get()), waiting),
        (jit(lambda x, s: x * object.__getattribute__(s, "gain")), settings),
    ]
    for settings.gain in (2.0, 5.0):
        variable.set(settings.gain)
        waiting.put(settings.gain)
        for scale, argument in cases:
            assert_equal(scale(X, argument), X * settings.gain)


def test_a_function_may_be_an_argument():
    apply, traces = counted(lambda x, f: f(x))
    for function, want in [(ops.neg, -X), (ops.abs, X), (negate, -X), (abs, X)] * 2:
        assert_equal(apply(X, function), want)
    assert len(traces) == 4
