"""Rounding weights so that their errors cancel.

Neighbouring pixels are alike, and activations share a sign, so the sum of a filter's rounding
errors shifts its results more than their size does.
"""

import numpy as np

from weft._types import Array


def round_balanced(steps: Array) -> Array:
    """Rounds each of [channel, input channel, tap] up or down.

    The sum of each window is rounded too, and so is that of each channel's windows.
    """
    channels = _round_to_sum(steps.sum(2), np.rint(steps.sum((1, 2))))
    return channels[..., None] if steps.shape[2] == 1 else _round_to_sum(steps, channels)


def _round_to_sum(numbers: Array, totals: Array) -> Array:
    """Rounds up the largest fractions along the last axis, as many as `totals` need."""
    floors = np.floor(numbers)
    order = np.argsort(floors - numbers, axis=-1, kind="stable")
    raised = np.empty(numbers.shape, bool)
    missing = totals - floors.sum(-1)
    np.put_along_axis(raised, order, np.arange(numbers.shape[-1]) < missing[..., None], axis=-1)
    rounded: Array = floors + raised
    return rounded
