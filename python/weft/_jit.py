"""Tracing Python functions into programs."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, cast, overload

from weft._arguments import as_arguments, as_data, as_input, cache_key, is_input, leaves, map_leaves
from weft._call_form import CallForm
from weft._device_array import Signature, is_all_on_device, sign
from weft._error import Error, blaming_the_user, concerning
from weft._graph import Graph, is_tracing
from weft._options import Keywords, Options
from weft._program import Program
from weft._saved import SavedProgram, compile_graphs
from weft.ops._operands import as_tensor

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Function:
    """A Python function that is traced, compiled and cached per input shape."""

    def __init__(self, function: Callable[..., Any], options: Options) -> None:
        try:
            self._signature = inspect.signature(function)
        except (TypeError, ValueError):
            raise Error(f"weft.jit takes a Python function, got {function!r}") from None
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._options = options
        self._programs: dict[Hashable, Program] = {}
        self._shortcuts: dict[Signature, Program] = {}

    def __get__(self, instance: object, owner: type | None = None) -> Function:
        """As a method, it becomes one function for each object, since objects hold weights."""
        if instance is None:
            return self
        method = Function(self._function.__get__(instance, owner), self._options)
        return cast(Function, vars(instance).setdefault(f"_weft_jit_{id(self)}", method))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if is_tracing():
            return self._apply(self._bind(args, kwargs), lambda _, value: as_tensor(value))
        signature = () if kwargs else sign(args)
        if program := self._shortcuts.get(signature):
            return program(*args)
        call = self._bind(args, kwargs)
        self._options.require_device()
        inputs = as_data(filter(is_input, leaves(dict(call.arguments))))
        program = self._program(call, self._options)
        if is_all_on_device(signature):
            self._shortcuts[signature] = program
        return program(*inputs)

    def compile(self, *args: Any, **kwargs: Any) -> Program:
        """Compiles for arguments like these, where a weft.Spec may stand for an array.

        Options, such as `device` and `target`, override those given to weft.jit.
        """
        keywords = {name: kwargs.pop(name) for name in Keywords.__annotations__ if name in kwargs}
        options = self._options.updated(cast(Keywords, keywords))
        return self._program(self._bind(args, kwargs), options)

    def compile_shapes(self, *cases: Any, **options: Unpack[Keywords]) -> SavedProgram:
        """One program for several sets of shapes, each given as an argument or a tuple of them.

        It behaves as the .weft file that it saves: it takes only arrays, and has its own states.
        """
        chosen = self._options.updated(options)
        traced = [self._trace(self._bind(as_arguments(case), {}), chosen) for case in cases]
        several = any(each._always_tuple for each in traced)
        graphs = [each._graph for each in traced]
        return compile_graphs(graphs, chosen, always_tuple=several)

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> inspect.BoundArguments:
        try:
            return self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise Error(f"{getattr(self, '__name__', 'the function')}: {error}") from None

    def _program(self, call: inspect.BoundArguments, options: Options) -> Program:
        key = options, cache_key(dict(call.arguments))
        if key not in self._programs:
            self._programs[key] = self._trace(call, options)._prepare()
        return self._programs[key]

    def _trace(self, call: inspect.BoundArguments, options: Options) -> Program:
        form = CallForm.of([*call.args, *call.kwargs.values()])
        graph = Graph(precision=options.precision)

        def add_input(name: str, value: object) -> object:
            with concerning(f"input '{name}'"):
                return graph.add_input(name, as_input(value))

        with graph.activate():
            returned = self._apply(call, add_input)
            if returned is None and graph.states:
                returned = ()
            several = isinstance(returned, tuple | list)
            results = list(returned) if several else [returned]
            if not (results or graph.states) or not all(map(is_input, results)):
                raise Error(f"a traced function returns a tensor or a tuple of them: {returned!r}")
            graph.set_outputs([(f"output_{i}", as_tensor(x)) for i, x in enumerate(results)])
        program = Program(graph, options, always_tuple=several)
        program._form = form
        return program

    def _apply(self, call: inspect.BoundArguments, trace: Callable[[str, Any], object]) -> Any:
        """Calls the function, with trace(name, input) in place of each input."""
        for parameter, argument in call.arguments.items():
            call.arguments[parameter] = map_leaves(
                lambda name, leaf: trace(name, leaf) if is_input(leaf) else leaf,
                parameter,
                argument,
            )
        with blaming_the_user():
            return self._function(*call.args, **call.kwargs)


@overload
def jit(function: Callable[..., Any], /, **options: Unpack[Keywords]) -> Function: ...
@overload
def jit(**options: Unpack[Keywords]) -> Callable[[Callable[..., Any]], Function]: ...
def jit(
    function: Callable[..., Any] | None = None, /, **options: Unpack[Keywords]
) -> Function | Callable[[Callable[..., Any]], Function]:
    """Makes a function of weft.ops run as one compiled program: `@jit` or `@jit(target=...)`.

    Arrays and NumPy scalars among its arguments are run-time inputs. Python numbers, and
    whatever the function reads from outside, are compile-time constants.

    Args:
        device: part of a device's name, its index, or "reference" for the interpreter.
        target: a profile such as "baseline", or a saved description. The default is the device.
        precision: "f16" stores a network's inner tensors as float16.
        fuse: False gives each operator a kernel of its own.
        tuning: a file written by `weft tune`.
        matrix_units: False leaves the target's matrix units unused.
    """
    decorate = functools.partial(Function, options=Options().updated(options))
    return decorate if function is None else decorate(function)
