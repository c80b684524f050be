"""Makes autograd fail at Weft's part of a model, where gradients would silently be missing."""

from collections.abc import Sequence
from typing import Any, NoReturn

import torch

from weft._error import Error


def refuse(*_: object) -> NoReturn:
    raise Error("Weft compiles inference only, so it has no gradients")


def refuse_gradients(
    results: Sequence[torch.Tensor], requires_grad: Sequence[bool], sources: Sequence[Any]
) -> list[torch.Tensor]:
    """Records that `results` come from `sources`, by a step that has no derivative."""
    is_forward_mode = torch.autograd.forward_ad._current_level >= 0
    if not any(requires_grad) and not is_forward_mode:
        return list(results)
    with torch.enable_grad():
        # A graph can make a result that requires a gradient from sources that do not.
        anchor = torch.empty(0, requires_grad=True)
        return list(_Refusal.apply(list(results), requires_grad, anchor, *sources))


class _Refusal(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, results: list[torch.Tensor], requires_grad: Sequence[bool], *_: Any
    ) -> tuple[torch.Tensor, ...]:
        pairs = zip(results, requires_grad, strict=True)
        context.mark_non_differentiable(*(result for result, wanted in pairs if not wanted))
        return tuple(results)

    backward = jvp = staticmethod(refuse)
