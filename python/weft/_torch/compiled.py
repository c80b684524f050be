"""Chooses the program for each call of a graph."""

import contextlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import torch

from weft._error import Error
from weft._runtime.options import Options
from weft._support.locks import cached_property, new_lock
from weft._torch.effects import Effects, find_effects, name_argument
from weft._torch.export import Values, compile_values
from weft._torch.layout import Layout
from weft._torch.sizes import OpenSizes
from weft._torch.specialization import Specialization, check_overlap
from weft._torch.weights import Weights
from weft._trace.program_cache import MAX_PROGRAMS


class CompiledGraph:
    """It refuses only when called: Dynamo would hide an earlier error in one of its own."""

    def __init__(
        self,
        graph: torch.fx.GraphModule,
        weights: Sequence[int],
        sizes: OpenSizes,
        options: Mapping[str, Any],
        mode: str | None,
    ) -> None:
        self._graph, self._sizes, self._mode = graph, sizes, mode
        self._keywords: Any = dict(options)
        self._freeze = self._keywords.pop("freeze", False)
        self._weights = Weights(weights, self._freeze is True)
        self._lock = new_lock()

    def __call__(self, *arguments: Any) -> list[Any]:
        with self._lock:
            if "_options" not in vars(self):
                _check_arguments(self._graph, arguments)
            specialization = self._specialize(arguments, self._options)
        return specialization(arguments)

    @cached_property
    def _options(self) -> Options:
        if not isinstance(self._freeze, bool):
            raise Error(f"freeze must be True or False, got {self._freeze!r}")
        if self._mode is not None and self._mode not in (modes := _list_modes()):
            raise Error(f"unknown mode {self._mode!r}: expected {', '.join(modes)}")
        return Options().updated(self._keywords)

    def _specialize(self, arguments: Sequence[Any], options: Options) -> Specialization:
        programs, constants = self._weights.programs(arguments), set(self._weights.constants)
        others = {index: x for index, x in enumerate(arguments) if index not in constants}
        key = torch.is_grad_enabled(), *map(_describe, others.values())
        found: Specialization | None = programs.pop(key, None)
        if found is None:
            effects = find_effects(self._graph, arguments)
            if not constants.isdisjoint(effects.written):
                self._weights.make_inputs(effects.written)
                return self._specialize(arguments, options)
            inputs = [i for i, x in others.items() if i in effects.written or not _is_number(x)]
            check_overlap(self._graph, arguments, effects)
            try:
                values = self._find_values(programs.values(), arguments, inputs, effects, options)
            except Error:
                # Some operators, and some element types, are supported only for constants.
                if self._weights.stop_varying():
                    return self._specialize(arguments, options)
                raise
            found = Specialization(self._graph, inputs, effects, values)
        programs[key] = found
        for oldest in list(programs)[:-MAX_PROGRAMS]:
            del programs[oldest]
        return found

    def _find_values(
        self,
        known: Iterable[Specialization],
        arguments: Sequence[Any],
        inputs: Sequence[int],
        effects: Effects,
        options: Options,
    ) -> Values:
        """The program of another size, if all else is the same. Otherwise a new one."""
        sizes, tensors = self._sizes, [arguments[index] for index in inputs]
        if not (sizes.axes and sizes.axes.keys() <= set(inputs) and all(map(_find_order, tensors))):
            return compile_values(self._graph, arguments, inputs, effects, options)
        left_out = {*inputs, *sizes.numbers, *self._weights.constants}
        family = (
            [(i, arguments[i].dtype, _find_order(arguments[i])) for i in inputs],
            [_describe(x) for index, x in enumerate(arguments) if index not in left_out],
            (torch.is_grad_enabled(), effects.computed, list(effects.written)),
        )
        relatives = [each.values for each in known if each.values.family == family]
        for each in relatives:
            if each.assumptions and each.assumptions.hold_for(tensors):
                return each
        values = None
        if all(each.assumptions for each in relatives):
            # Fewer operators can be exported and imported with open sizes.
            with contextlib.suppress(Error):
                values = compile_values(self._graph, arguments, inputs, effects, options, sizes)
        values = values or compile_values(self._graph, arguments, inputs, effects, options)
        values.family = family
        return values


def _find_order(tensor: torch.Tensor) -> str | None:
    """Of a tensor whose strides follow from its shape."""
    if tensor.is_contiguous():
        return "row-major"
    return "channels last" if tensor.is_contiguous(memory_format=torch.channels_last) else None


def _list_modes() -> list[str]:
    import torch._inductor  # It takes a while to import.

    return list(torch._inductor.list_mode_options())


def _check_arguments(graph: torch.fx.GraphModule, arguments: Sequence[Any]) -> None:
    """Dynamo's guards hold later calls to the same kinds."""
    for index, x in enumerate(arguments):
        if not isinstance(x, int | float) and not _is_plain(x):
            raise Error(
                f"{name_argument(graph, index)} is a {type(x).__name__} that is neither a number "
                "nor a dense tensor with data: convert it outside the compiled function"
            )


def _is_plain(x: Any) -> bool:
    if not torch.is_tensor(x) or type(x).__torch_dispatch__ != torch.Tensor.__torch_dispatch__:
        return False
    return x.layout == torch.strided and not (x.is_meta or x.is_nested or x.is_quantized)


def _is_number(x: Any) -> bool:
    """Weft has float64 only for constants, and NumPy's scalars come as such tensors."""
    return not torch.is_tensor(x) or (x.dtype == torch.float64 and x.ndim == 0)


def _describe(x: Any) -> Hashable:
    if not _is_number(x):
        return Layout.of(x)
    # The text tells 1 from 1.0 and 0.0 from -0.0, and makes NaN equal itself.
    return repr(x.item() if torch.is_tensor(x) else x)
