"""Recurrent layers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from weft import ops
from weft._error import Error
from weft._formats.importing import stack
from weft._formats.limits import check_steps
from weft._formats.onnx.activations import ACTIVATIONS
from weft._formats.onnx.node import Node, converts
from weft._formats.onnx.tensors import full
from weft._ir.tensor import Tensor

_Activation = Callable[[Tensor], Tensor]

_GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
_DEFAULTS = {"RNN": ["Tanh"], "GRU": ["Sigmoid", "Tanh"], "LSTM": ["Sigmoid", "Tanh", "Tanh"]}
_FUNCTIONS = {
    **{name.lower(): entry for name, entry in ACTIVATIONS.items()},
    "affine": (lambda x, alpha, beta: alpha * x + beta, {"alpha": 1.0, "beta": 0.0}),
    "scaledtanh": (lambda x, alpha, beta: alpha * ops.tanh(beta * x), {"alpha": 1.0, "beta": 1.0}),
}


@dataclass(frozen=True)
class _Cell:
    """One direction of a layer. A step takes the input's share of the gates, and the states."""

    node: Node
    recurrence: Tensor  # [hidden, gates * hidden]
    bias: Tensor
    peepholes: Tensor | None
    activations: Sequence[_Activation]

    def step(self, x: Tensor, states: Sequence[Tensor]) -> list[Tensor]:
        steps = {"RNN": self._plain, "GRU": self._gated, "LSTM": self._long_short_term}
        return steps[self.node.operator](x, *states)  # type: ignore[no-any-return, operator]

    def _activate(self, index: int, x: Tensor) -> Tensor:
        limit = self.node.real("clip", None)
        return self.activations[index](x if limit is None else ops.clamp(x, -limit, limit))

    def _plain(self, x: Tensor, h: Tensor) -> list[Tensor]:
        return [self._activate(0, x + (h @ self.recurrence + self.bias))]

    def _gated(self, x: Tensor, h: Tensor) -> list[Tensor]:
        n = h.shape[1]
        resets_last = self.node.integer("linear_before_reset", 0)
        columns = slice(None if resets_last else 2 * n)
        own = h @ self.recurrence[:, columns] + self.bias[columns]
        gates = self._activate(0, x[:, : 2 * n] + own[:, : 2 * n])
        update, reset = gates[:, :n], gates[:, n:]
        if resets_last:
            recalled = reset * own[:, 2 * n :]
        else:
            recalled = (reset * h) @ self.recurrence[:, 2 * n :] + self.bias[2 * n :]
        return [(1 - update) * self._activate(1, x[:, 2 * n :] + recalled) + update * h]

    def _long_short_term(self, x: Tensor, h: Tensor, c: Tensor) -> list[Tensor]:
        n = h.shape[1]
        sums = x + (h @ self.recurrence + self.bias)

        def gate(index: int, cell: Tensor) -> Tensor:
            part = sums[:, index * n : (index + 1) * n]
            if self.peepholes is not None:
                part = part + self.peepholes[index * n : (index + 1) * n] * cell
            return self._activate(0, part)

        admit = gate(0, c)
        retain = 1 - admit if self.node.integer("input_forget", 0) else gate(2, c)
        c = retain * c + admit * self._activate(1, sums[:, 3 * n :])
        return [gate(1, c) * self.activations[2](c), c]


@converts(*_GATES, limits="Unrolled")
def recurrent(node: Node) -> list[Tensor]:
    node.ignore("output_sequence")
    batch_first = node.integer("layout", 0)

    def swap(x: Tensor) -> Tensor:
        return x.transpose(1, 0, 2) if batch_first else x

    x, weights, recurrence = swap(node.input(0)), node.input(1), node.input(2)
    direction = node.choice("direction", "forward", "reverse", "bidirectional")
    backward = [False, True] if direction == "bidirectional" else [direction == "reverse"]
    (length, batch, _), hidden = x.shape, recurrence.shape[-1]
    check_steps(length)
    node.require("hidden_size", hidden)
    width = _GATES[node.operator] * hidden
    if not length or not weights.shape[:2] == recurrence.shape[:2] == (len(backward), width):
        raise Error(f"W {weights.shape} and R {recurrence.shape} do not suit X {x.shape}")
    biases = node.input(3) if node.has_input(3) else full((len(backward), 2 * width), 0, x.dtype)
    zeros = full((len(backward), batch, hidden), 0, x.dtype)
    slots = (5, 6) if node.operator == "LSTM" else (5,)
    initial = [swap(node.input(i)) if node.has_input(i) else zeros for i in slots]
    activations = _read_activations(node, len(backward))

    histories, finals = [], []
    for d, reverse in enumerate(backward):
        peepholes = node.input(7)[d] if node.has_input(7) else None
        own = [next(activations) for _ in _DEFAULTS[node.operator]]
        cell = _Cell(node, recurrence[d].T, biases[d, width:], peepholes, own)
        inputs = x @ weights[d].T + biases[d, :width]
        history, final = _unroll(cell, inputs, [state[d] for state in initial], reverse)
        histories.append(history)
        finals.append(final)
    y = stack(histories, 1)
    states = [swap(stack(state, 0)) for state in zip(*finals, strict=True)]
    return [y.transpose(2, 0, 1, 3) if batch_first else y, *states]


def _unroll(
    cell: _Cell, inputs: Tensor, states: list[Tensor], reverse: bool
) -> tuple[Tensor, list[Tensor]]:
    lengths = cell.node.optional(4)
    history = {}
    for time in range(len(inputs))[:: -1 if reverse else 1]:
        after = cell.step(inputs[time], states)
        history[time] = after[0]
        if lengths is not None:
            running = lengths[:, None] > time
            history[time] = ops.where(running, after[0], 0)
            after = [ops.where(running, new, old) for new, old in zip(after, states, strict=True)]
        states = after
    return stack([history[time] for time in range(len(inputs))], 0), states


def _read_activations(node: Node, directions: int) -> Iterator[_Activation]:
    defaults = _DEFAULTS[node.operator] * directions
    names = node.texts("activations") or defaults
    if len(names) < len(defaults):
        raise Error(f"expected {len(defaults)} activations, got {names}")
    # Each function that has such a parameter takes the next of the list.
    given = {kind: iter(node.reals(f"activation_{kind}", [])) for kind in ("alpha", "beta")}
    for name in names:
        if name.lower() not in _FUNCTIONS:
            raise Error(f"the activation '{name}' is not supported")
        function, parameters = _FUNCTIONS[name.lower()]
        yield _bind(function, [next(given[kind], value) for kind, value in parameters.items()])


def _bind(function: Callable[..., Tensor], parameters: Sequence[float]) -> _Activation:
    return lambda x: function(x, *parameters)
