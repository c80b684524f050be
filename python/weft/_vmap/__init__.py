"""weft.vmap: a function or model for one item, as one program over many."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from weft._error import Error, blaming_the_user
from weft._program import Program
from weft._runtime.options import Options
from weft._trace.jit import Function
from weft._trace.model import Model
from weft._vmap.axes import as_axes
from weft._vmap.mapping import map_over_items


class MappedFunction(Function):
    """A jit function whose Python is written for one item of its arguments."""

    def __init__(
        self, function: Callable[..., Any], options: Options, in_axes: Any, out_axes: Any
    ) -> None:
        super().__init__(function, options)
        self._axes = in_axes, out_axes

    @property
    def _settings(self) -> tuple[Any, ...]:
        return self._options, *self._axes

    def _apply(self, call: inspect.BoundArguments) -> Any:
        positions = len(call.args)

        def on_one_item(arguments: Sequence[Any]) -> Any:
            keywords = dict(zip(call.kwargs, arguments[positions:], strict=True))
            return self._function(*arguments[:positions], **keywords)

        with blaming_the_user():
            return map_over_items(on_one_item, [*call.args, *call.kwargs.values()], *self._axes)


def vmap(function: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Function:
    """Makes a function or a loaded model that takes one item run on many, as one batched program.

    The result is a jit function, with the options of the model or jit function that it maps.

    Args:
        in_axes: the axis along which the arrays hold their items, or None for an argument that all
            items share. A tuple has an entry for each argument, and may follow its containers.
        out_axes: likewise, where the results get the axis of items.
    """
    if isinstance(function, Program):
        raise Error("weft.vmap cannot map a compiled program: give it the function or the model")
    if not callable(function):
        raise Error(f"weft.vmap takes a function or a loaded model, got {function!r}")
    if isinstance(in_axes, dict):
        raise Error("in_axes is an integer, None, or a tuple with an entry for each argument")
    options = function._options if isinstance(function, Function | Model) else Options()
    return MappedFunction(
        function, options, as_axes("in_axes", in_axes), as_axes("out_axes", out_axes)
    )
