"""Finds the ranges of a model's tensors by running it."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from weft._error import Error
from weft._ir.tensor import Tensor
from weft._quantize.grids import Range, Weights
from weft._quantize.layers import find_layers, find_stored, leave_out
from weft._quantize.nodes import Network
from weft._quantize.probes import Probe
from weft._quantize.ranges import clip_by_divergence, count_magnitudes, trim_outliers
from weft._quantize.samples import Samples
from weft._quantize.table import Calibration
from weft._trace.model import Model
from weft._types import Array


def calibrate(
    model: Model, samples: Samples, method: str, keep_float: Sequence[str]
) -> Calibration:
    """Layers kept in float are measured too, where they can be, so the table serves any choice."""
    largest_weights: dict[str, float] = {}
    needed: set[str] = set()

    def choose(network: Network) -> dict[str, Tensor]:
        every = find_layers(network)
        layers = leave_out(every, keep_float)
        needed.update(node.key for node in find_stored(network, layers).values())
        for layer in layers:
            Weights(layer)  # Refuses NaN by the layer's name, before a tensor is blamed for it.
        for layer in every:
            if math.isfinite(largest := float(np.abs(layer.weights.evaluate()).max())):
                largest_weights[layer.name] = largest
        stored = find_stored(network, every)
        return {node.key: node.value for node in network.nodes if node in stored}

    probe = Probe(model, choose)
    extremes: dict[str, list[Range]] = defaultdict(list)
    trimmed: dict[str, list[Range]] = defaultdict(list)
    for sample, inputs in samples.each("calibrating"):
        for key, values in probe(inputs).items():
            span = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
            if key in needed and not np.isfinite(span).all():
                raise Error(f"{sample}: the model's tensor '{key}' holds NaN or an infinity")
            extremes[key].append(span)
            if method == "outliers" and values.size:
                trimmed[key].append(trim_outliers(values))
    ranges = {key: _cover(spans) for key, spans in extremes.items() if np.isfinite(spans).all()}
    for key, spans in trimmed.items():
        # In a sparse tensor, the outliers are all there is.
        if key in ranges and any(span := _cover(spans)):
            ranges[key] = span
    if method == "kl":
        ranges = _clip_by_divergence(probe, samples, ranges)
    if silent := [key for key, span in ranges.items() if key in needed and not any(span)]:
        logging.getLogger("weft").warning(
            "weft: %d tensor(s), such as '%s', were 0 in every sample, and will always be 0",
            len(silent),
            silent[0],
        )
    return Calibration(method, len(samples), ranges, largest_weights)


def _cover(spans: Sequence[Range]) -> Range:
    return min(low for low, _ in spans), max(high for _, high in spans)


def _clip_by_divergence(
    probe: Probe, samples: Samples, ranges: dict[str, Range]
) -> dict[str, Range]:
    counts: dict[str, Array] = {}
    for _, inputs in samples.each("counting"):
        for key, values in probe(inputs).items():
            if key in ranges:
                counts[key] = counts.get(key, 0) + count_magnitudes(values, ranges[key])
    return {key: clip_by_divergence(counts[key], span) for key, span in ranges.items()}
