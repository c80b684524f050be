"""A graph in the compiler library: building, interpreting and compiling it."""

import ctypes
import json
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np

from weft._error import Error, locate_the_user
from weft._ir.extent import Extent, as_handle, from_handle, is_fixed, note_refusal, requiring_of
from weft._ir.ports import Port
from weft._ir.state import State
from weft._ir.tensor import AttributeValue, Builder, Tensor, active_builder
from weft._native import (
    c_array,
    compiler,
    create,
    decode,
    destroy_with,
    encode,
    take_bytes,
)
from weft._native import compiler_api as api
from weft._runtime.sizes import c_shapes, cut_to
from weft._types import DTYPES, IR_NAMES, Array, DType, Shape, Size, Spec, Typed, as_array, as_dtype


def active_graph() -> "Graph":
    graph = active_builder()
    assert isinstance(graph, Graph)
    return graph


def describe_machine(target: dict[str, Any]) -> dict[str, Any]:
    """The figures that the cost model uses for a target."""
    text = take_bytes(create(compiler().weft_target_describe_machine, encode(json.dumps(target))))
    return dict(json.loads(text))


@dataclass(frozen=True)
class Deferred:
    """A graph whose operands depend on placeholders, so that placeholders stand for its results."""

    graph: "Graph"
    operands: Sequence[Tensor]
    results: Sequence[Tensor]


class Graph(Builder):
    def __init__(self, handle: int | None = None, *, precision: str | None = None) -> None:
        self._library = compiler()
        self._handle = handle or self._library.weft_graph_create()
        destroy_with(self, self._library.weft_graph_destroy, self._handle)
        self.precision = precision
        # The source node that new operators are attributed to.
        self.node: str | None = None
        # The latest value of each state in use. They follow the other inputs and outputs.
        self.states: dict[State, Tensor] = {}
        # By the state that is a growing state's length: its value as the call found it, and the
        # rows that have been appended since.
        self.growth: dict[State, tuple[Tensor, Size]] = {}
        # What to say of each input, by its index, if a run finds it outside [0, 1].
        self._fractions: dict[int, str] = {}
        # The inputs, by index, that the graph holds as constants. A run must repeat them.
        self.fixed: dict[int, Array] = {}
        # By handle, from the first placeholder on: whether a value depends on one, the user's line
        # that made it, and the graph whose result it stands for.
        self._is_pending: dict[int, bool] = {}
        self._lines: dict[int, str] = {}
        self.deferred: dict[int, Deferred] = {}

    @classmethod
    def parse(
        cls, text: bytes, source_name: str, entry: str | None = None, dims: Sequence[str] = ()
    ) -> "Graph":
        """The `dims` are spelled as for --dim."""
        names = encode(source_name), encode(entry or "")
        ranges = (c_char_p * len(dims))(*map(encode, dims))
        function = compiler().weft_graph_parse_with_shapes
        return cls(create(function, text, len(text), *names, None, 0, ranges, len(dims)))

    def find_state(self, output: int) -> tuple[int, bytes] | None:
        """The input that an output feeds, and its first value, which is empty for zeros."""
        fed = c_int64()
        function = self._library.weft_graph_find_state
        initial = take_bytes(create(function, self._handle, output, byref(fed)))
        return None if fed.value < 0 else (fed.value, initial)

    @contextmanager
    def activate(self) -> Iterator["Graph"]:
        with super().activate(), requiring_of(self._require):
            yield self

    def _require(self, a: Size, relation: int, b: Size, message: str) -> None:
        place = f"node '{self.node}': " if self.node else ""
        self._library.weft_graph_require(
            self._handle, as_handle(a), relation, as_handle(b), encode(place + message)
        )

    def inputs(self) -> list[Port]:
        ports = self._ports("input")
        return ports[: len(ports) - len(self.states)]

    def outputs(self) -> list[Port]:
        ports = self._ports("output")
        return ports[: len(ports) - len(self.states)]

    def add_input(self, name: str, like: Typed) -> Tensor:
        if is_fixed(like.shape):
            function, c_type = self._library.weft_graph_add_input, _c_type(like)
        else:
            function = self._library.weft_graph_add_input_with_extents
            c_type = _c_dtype(like), _c_extents(like.shape), len(like.shape)
        return self._tensor(create(function, self._handle, encode(name), *c_type))

    def add_constant(self, array: Array) -> Tensor:
        array = as_array(array)
        function = self._library.weft_graph_add_constant
        return self._tensor(
            create(function, self._handle, *_c_type(array), array.ctypes.data, array.nbytes)
        )

    def add(self, operator: str, *operands: Tensor, **attributes: AttributeValue) -> Tensor:
        c_attributes = [_c_attribute(name, value) for name, value in attributes.items()]
        results = (c_void_p * 1)()
        try:
            self._library.weft_graph_add_operator(
                self._handle,
                encode(operator),
                encode(self.node) if self.node else None,
                self._handles(operands),
                len(operands),
                c_array(api.weft_attribute, c_attributes),
                len(c_attributes),
                results,
                len(results),
            )
        except Error as error:
            note_refusal(error)
            raise
        result = self._tensor(results[0])
        if self._is_pending and not self.node:
            self._lines[result._handle] = locate_the_user().removesuffix(": ")
        return result

    def add_placeholder(self, shape: Shape, dtype: DType) -> Tensor:
        """A value without data. Operators on it are there to be repeated on other operands."""
        value = self.add("broadcast", self.add_constant(np.zeros((), dtype)), shape=shape)
        self._is_pending[value._handle] = True
        self._library.weft_graph_mark_per_item(self._handle, value._handle)
        return value

    def add_count(self, value: Tensor, most: Size) -> Size:
        """The extent that a run finds in an int32 scalar, which is clamped to 0 and to `most`."""
        self._refuse_counts_per_item([value])
        function = self._library.weft_graph_add_count
        return from_handle(create(function, self._handle, value._handle, as_handle(most)))

    def add_append(self, storage: Tensor, rows: Tensor, length: Tensor) -> Tensor:
        self._handles(operands := [storage, rows, length])
        function, node = self._library.weft_graph_add_append, encode(self.node or "")
        return self._tensor(create(function, self._handle, node, *(x._handle for x in operands)))

    @property
    def has_counts(self) -> bool:
        return bool(self._library.weft_graph_has_counts(self._handle))

    def _refuse_counts_per_item(self, sources: Sequence[Tensor]) -> None:
        if self._depend_on_placeholders(sources):
            raise Error(
                "weft.vmap cannot map a mask or a count, which would give each item a shape of "
                "its own: choose with ops.where, or apply it outside weft.vmap"
            )

    def add_graph(self, other: "Graph", operands: Sequence[Tensor]) -> list[Tensor]:
        if other.has_counts:
            self._refuse_counts_per_item(operands)
        results = (c_void_p * len(other.outputs()))()
        self._library.weft_graph_add_graph(
            self._handle,
            other._handle,
            self._handles(operands),
            len(operands),
            results,
            len(results),
        )
        return [self._tensor(handle) for handle in results]

    def add_onnx(
        self, model: int, flags: int, operands: Sequence[Tensor], outputs: int
    ) -> list[Tensor]:
        results, handles = (c_void_p * outputs)(), self._handles(operands)
        try:
            self._library.weft_graph_add_onnx(
                self._handle, model, flags, handles, len(operands), results, outputs
            )
        except Error as error:
            note_refusal(error)
            raise
        return [self._tensor(handle) for handle in results]

    def add_simplified(self, other: "Graph", operands: Sequence[Tensor]) -> list[Tensor]:
        """Adds a graph in its own precision. Its states follow the operands and the results."""
        if not self._depend_on_placeholders(operands):
            return self.add_graph(other.simplify(), operands)
        # Simplifying marks operators in ways that repeating them would lose, so here they only
        # give the shapes.
        results = [self.add_placeholder(x.shape, x.dtype) for x in self.add_graph(other, operands)]
        self.deferred |= {x._handle: Deferred(other, operands, results) for x in results}
        return results

    def add_like(self, like: Tensor, operator: str, operands: Sequence[Tensor]) -> Tensor:
        """Adds `operator`, with the attributes and the node of the one that made `like`."""
        arguments = encode(operator), like._handle, self._handles(operands), len(operands)
        return self._tensor(create(self._library.weft_graph_add_like, self._handle, *arguments))

    def definition(self, value: Tensor) -> tuple[str, str, list[Tensor]]:
        """The operator that made a value, its name in the source model, and its operands."""
        if deferred := self.deferred.get(value._handle):
            return "", "", list(deferred.operands)
        operands: list[Tensor] = []
        while x := self._library.weft_graph_operand(self._handle, value._handle, len(operands)):
            operands.append(self._tensor(x))
        operator = self._library.weft_value_operator(value._handle)
        node = self._library.weft_value_node(value._handle)
        return decode(operator or b""), decode(node), operands

    def walk(
        self, values: Sequence[Tensor], known: Container[int]
    ) -> Iterator[tuple[Tensor, str, str, list[Tensor]]]:
        """Each value that these come from, with its definition, after its operands.

        It skips the handles in `known`, to which the caller adds that of each value that it gets.
        """
        self._handles(values)
        pending = list(reversed(values))
        while pending:
            value = pending.pop()
            if value._handle in known:
                continue
            operator, node, operands = self.definition(value)
            if missing := [x for x in operands if x._handle not in known]:
                pending += [value, *reversed(missing)]
            else:
                yield value, operator, node, operands

    def place(self, value: Tensor) -> str:
        """The model's node or the user's line that made a value from placeholders, if known."""
        _, node, _ = self.definition(value)
        return f"node '{node}'" if node else self._lines.get(value._handle, "")

    def attribute(self, value: Tensor, name: str) -> str:
        function = self._library.weft_graph_attribute
        return decode(take_bytes(create(function, self._handle, value._handle, encode(name))))

    def attribute_extents(self, value: Tensor, name: str) -> Shape:
        """An attribute that is a list."""
        function = self._library.weft_graph_attribute_extent
        found: list[Size] = []
        while entry := create(function, self._handle, value._handle, encode(name), len(found)):
            found.append(from_handle(entry))
        return tuple(found)

    def set_outputs(self, outputs: Sequence[tuple[str, Tensor]]) -> None:
        states = [(f"weft.state_{i}", value) for i, value in enumerate(self.states.values())]
        named = [*outputs, *states]
        names = c_array(c_char_p, [encode(name) for name, _ in named])
        values = self._handles([value for _, value in named])
        if self._depend_on_placeholders([value for _, value in named]):
            raise Error(
                "a tensor of one item was used outside the weft.vmap that made it, or one of an "
                "element outside its weft.compute"
            )
        self._library.weft_graph_set_outputs(self._handle, names, values, len(named))
        first_input = len(self.inputs())
        for i, state in enumerate(self.states):
            initial = state._initial
            data = initial.ctypes.data if initial.reshape(-1).view(np.uint8).any() else None
            self._library.weft_graph_tie_state(
                self._handle, first_input + i, len(outputs) + i, data, initial.nbytes
            )
        numbers = {state: i for i, state in enumerate(self.states)}
        for state, i in numbers.items():
            if growth := state._growth:
                self._library.weft_graph_grow_state(
                    self._handle,
                    len(outputs) + i,
                    first_input + numbers[growth.length],
                    growth.axis,
                )
        self.growth.clear()

    def require_fraction(self, argument: str, value: Tensor) -> None:
        """Has each run check that the scalar `value` is from 0 to 1, if it is an input."""
        for index, port in enumerate(self.inputs()):
            if self._library.weft_graph_input(self._handle, index) == value._handle:
                rule = f"{locate_the_user()}{argument} must be from 0 to 1"
                self._fractions[index] = f"{rule}, but the input '{port.name}' is"

    @property
    def checks_values(self) -> bool:
        return bool(self.fixed or self._fractions)

    def check_values(self, inputs: Sequence[object]) -> None:
        for index, value in self.fixed.items():
            if (given := as_array(inputs[index])).tobytes() != value.tobytes():
                raise Error(
                    f"input '{self.inputs()[index].name}' fixes a shape, and this program was "
                    f"compiled for {value.tolist()}, not {given.tolist()}"
                )
        for index, complaint in self._fractions.items():
            if not 0 <= (given := as_array(inputs[index])) <= 1:
                raise Error(f"{complaint} {given:g}")

    def is_constant(self, value: Tensor) -> bool:
        has_no_input = bool(self._library.weft_value_is_constant(value._handle))
        return has_no_input and not self._depend_on_placeholders([value])

    def _depend_on_placeholders(self, values: Sequence[Tensor]) -> bool:
        if not self._is_pending:
            return False
        for value, _, _, operands in self.walk(values, self._is_pending):
            self._is_pending[value._handle] = any(self._is_pending[x._handle] for x in operands)
        return any(self._is_pending[x._handle] for x in values)

    def evaluate(self, value: Tensor) -> Array:
        """Computes a value that depends on constants alone."""
        array = _allocate(value)
        self._library.weft_graph_evaluate(
            self._handle, value._handle, array.ctypes.data, array.nbytes
        )
        return array

    def output_shapes(self, inputs: Sequence[Shape]) -> list[Shape]:
        """At their capacity, with the states' last. Raises for shapes that a run would refuse."""
        outputs = c_shapes([(0,) * value.ndim for value in self.values("output")])
        self._library.weft_graph_output_shapes(self._handle, c_shapes(inputs), outputs)
        return [tuple(row) for row in outputs.rows]

    def interpret(self, inputs: Sequence[Array]) -> list[Array]:
        """The states' values follow the inputs, and their next values the outputs."""
        shapes = [array.shape for array in inputs]
        types = zip(self.output_shapes(shapes), self.values("output"), strict=True)
        outputs = [_allocate(Spec(shape, value.dtype)) for shape, value in types]
        found = c_shapes([array.shape for array in outputs])
        self._library.weft_graph_interpret_at(
            self._handle, c_shapes(shapes), *_c_buffers(inputs), *_c_buffers(outputs), found
        )
        return [cut_to(tuple(row), array) for row, array in zip(found.rows, outputs, strict=True)]

    def check_saveable(self) -> None:
        if self.fixed:
            raise Error(
                f"input '{self.inputs()[min(self.fixed)].name}' fixes a shape, which a file "
                "cannot check: call the model in a weft.jit function, with a constant for it"
            )

    def compile(
        self,
        target: str,
        *,
        fuse: bool,
        memory: int | None = None,
        emit_spirv: bool = False,
        others: Sequence["Graph"] = (),
    ) -> bytes:
        """The bytes of a .weft file, or the final IR as text. `others` are further variants."""
        emit = api.WEFT_EMIT_SPIRV if emit_spirv else api.WEFT_EMIT_PROGRAM
        return self._compile(
            *others, target=encode(target), emit=emit, no_fuse=not fuse, memory=int(memory or 0)
        )

    def digest(self) -> bytes:
        return take_bytes(create(self._library.weft_graph_digest, self._handle))

    def simplify(self) -> "Graph":
        """A graph in which this one's precision is spelled out as element types."""
        return Graph.parse(self._compile(emit=api.WEFT_EMIT_SIMPLIFIED), "the simplified model")

    def _compile(self, *others: "Graph", **fields: object) -> bytes:
        precision = (
            api.WEFT_PRECISION_F16 if self.precision == "f16" else api.WEFT_PRECISION_DEFAULT
        )
        options = api.weft_compile_options(
            struct_size=ctypes.sizeof(api.weft_compile_options), precision=precision, **fields
        )
        function = self._library.weft_graph_compile_variants
        graphs = c_array(c_void_p, [graph._handle for graph in (self, *others)])
        return take_bytes(create(function, graphs, len(graphs), ctypes.byref(options)))

    def print(self) -> bytes:
        return take_bytes(create(self._library.weft_graph_print, self._handle))

    def values(self, kind: str) -> list[Tensor]:
        """Each "input" or "output", states included."""
        count = getattr(self._library, f"weft_graph_{kind}_count")(self._handle)
        get_value = getattr(self._library, f"weft_graph_{kind}")
        return [self._tensor(get_value(self._handle, i)) for i in range(count)]

    def _ports(self, kind: str) -> list[Port]:
        get_name = getattr(self._library, f"weft_graph_{kind}_name")
        return [
            Port(decode(get_name(self._handle, i)), value.dtype, value.shape)
            for i, value in enumerate(self.values(kind))
        ]

    def _tensor(self, handle: Any) -> Tensor:
        rank = self._library.weft_value_rank(handle)
        shape = tuple(self._library.weft_value_shape(handle)[:rank]) if rank else ()
        if min(shape, default=0) < 0:
            get = self._library.weft_value_extent
            shape = tuple(
                from_handle(create(get, handle, axis)) if size < 0 else size
                for axis, size in enumerate(shape)
            )
        dtype = DTYPES[decode(self._library.weft_value_element_type(handle))]
        return Tensor(self, handle, shape, dtype)

    def _handles(self, values: Sequence[Tensor]) -> object:
        if any(value._graph is not self for value in values):
            raise Error("a traced tensor was used outside the call that made it")
        return c_array(c_void_p, [value._handle for value in values])


def _allocate(like: Typed) -> Array:
    try:
        return np.empty(like.shape, like.dtype)
    except MemoryError as error:
        raise Error(str(error)) from None


def _c_dtype(like: Typed) -> bytes:
    return encode(IR_NAMES[as_dtype(like.dtype)])


def _c_type(like: Typed) -> tuple[bytes, object, int]:
    return _c_dtype(like), c_array(c_int64, like.shape), len(like.shape)


def _c_extents(shape: Shape) -> Any:
    handles = list(map(as_handle, shape))
    array = c_array(c_void_p, [handle._as_parameter_ for handle in handles])
    array.owners = handles
    return array


def _c_buffers(arrays: Sequence[Array]) -> tuple[object, object, int]:
    addresses = c_array(c_void_p, [array.ctypes.data for array in arrays])
    return addresses, c_array(c_size_t, [array.nbytes for array in arrays]), len(arrays)


def _c_attribute(name: str, value: AttributeValue) -> api.weft_attribute:
    attribute = api.weft_attribute(name=encode(name))
    match value:
        case bool():
            attribute.kind, attribute.value.integer = api.WEFT_ATTRIBUTE_BOOL, value
        case int():
            attribute.kind, attribute.value.integer = api.WEFT_ATTRIBUTE_INT, value
        case float():
            attribute.kind, attribute.value.real = api.WEFT_ATTRIBUTE_FLOAT, value
        case tuple() if not is_fixed(value):
            attribute.owner = _c_extents(value)
            attribute.kind, attribute.count = api.WEFT_ATTRIBUTE_EXTENTS, len(value)
            attribute.value.extents = ctypes.addressof(attribute.owner)
        case tuple():
            attribute.kind, attribute.value.integers = (
                api.WEFT_ATTRIBUTE_INTS,
                c_array(c_int64, value),
            )
            attribute.count = len(value)
        case Extent():
            return _c_attribute(name, int(value))
        case str():
            attribute.kind, attribute.value.text = api.WEFT_ATTRIBUTE_ENUM, encode(value)
        case _:
            attribute.kind, attribute.value.text = (
                api.WEFT_ATTRIBUTE_ELEMENT_TYPE,
                encode(IR_NAMES[value]),
            )
    return attribute
