#!/usr/bin/env python3
"""Tokens a second of a decoder with SmolLM2-135M's shape and seeded weights, beside PyTorch.

Decoding is greedy, from one token, and the host reads each token before it asks for the next.
PyTorch runs as Transformers' model ("eager"), with joined projections and a static cache as a CUDA
graph ("graph"), and the same with compiled layers ("compiled"). In float32, all must generate the
same tokens. In float16, rounding changes some picks, so all also pick after each token of one given
text, and must mostly agree with float32. It needs torch, transformers and Weft's extra `test`.
"""

import argparse
import json
import sys
import time
from concurrent.futures import wait
from pathlib import Path

import numpy as np

import peers
from cases import CACHE
from report import Row
from suites import SMOLLM2_135M

_PYTORCH_WAYS = ("eager", "graph", "compiled")
_LEAST_AGREEMENT = 0.9
_CONFIGS = {
    "smollm2-135m": SMOLLM2_135M,
    "tiny": SMOLLM2_135M
    | {"vocab_size": 500, "hidden_size": 72, "intermediate_size": 96, "num_hidden_layers": 2},
}

# A precision, and Weft or one of PyTorch's ways.
Side = tuple[str, str]


def start_sides(options: argparse.Namespace) -> dict[Side, peers.Peer]:
    config, count = _CONFIGS[options.config], options.tokens
    sides = {
        (precision, way): peers.Peer("pytorch_decoder.prepare", way, config, precision, count)
        for precision in options.precision
        for way in _PYTORCH_WAYS
        if not {way, "pytorch"} & set(options.skip)
    }
    path = options.cache / f"decoder-{options.config}.onnx"
    if not path.exists():
        options.cache.mkdir(parents=True, exist_ok=True)
        peers.call("weft_decoder.export", config, path)
    for precision in options.precision:
        arguments = path, config, precision, count, options.device
        sides[precision, "Weft"] = peers.Peer("weft_decoder.prepare", *arguments)
    return dict(sorted(sides.items(), key=lambda item: options.precision.index(item[0][0])))


def make_row(side: Side, seconds: float, got: list[np.ndarray], wanted: list[np.ndarray]) -> Row:
    same_tokens, same_picks = np.equal(got, wanted)
    return {
        "precision": side[0],
        "side": side[1],
        "tokens_a_second": len(same_tokens) / seconds,
        "same_tokens": int(same_tokens.cumprod().sum()),
        "agreement": float(same_picks.mean()),
    }


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--config", choices=_CONFIGS, default="smollm2-135m", help="default: smollm2-135m")
    add("--tokens", type=int, default=200, help="default: 200")
    add("--precision", nargs="+", choices=["f32", "f16"], default=["f32", "f16"])
    add("--runs", type=int, default=3, help="timed texts; eager has one (default: 3)")
    add("--skip", nargs="+", default=[], choices=["pytorch", *_PYTORCH_WAYS])
    add("--device", help="Weft's device (default: the best GPU)")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    add("--cache", type=Path, default=CACHE, metavar="DIR", help="default: .cache/bench")
    options = parser.parse_args()
    if min(options.runs, options.tokens) < 1:
        parser.error("expected at least one run and one token")
    options.precision = sorted(set(options.precision), reverse=True)
    return options


def main() -> int:
    options, start = parse_options(), time.perf_counter()
    sides = start_sides(options)
    wait([peer.ready for peer in sides.values()])
    print(f"Prepared in {time.perf_counter() - start:.0f} s\n")
    print("| Precision | Side | Tokens a second | Same tokens at the start | Same picks |")
    print("|---" * 5 + "|", flush=True)
    rows, failures, wanted = [], [], None
    for side, peer in sides.items():
        precision, way = side
        try:
            seconds, results = peer.time(1 if way == "eager" else options.runs)[way]
        except Exception as error:  # One side's fault should not cost the other results.
            failures.append(f"{way} in {precision}: {error}")
            continue
        wanted = wanted or results  # The first row is the reference.
        rows.append(row := make_row(side, seconds, results, wanted))
        cells = "| {precision} | {side} | {tokens_a_second:.0f} | {same_tokens} | {agreement:.1%} |"
        print(cells.format(**row), flush=True)
        is_exact = precision == "f16" or row["same_tokens"] == options.tokens
        if not is_exact or row["agreement"] < _LEAST_AGREEMENT:
            failures.append(f"{way} in {precision}: other tokens than the first row's")
    if options.json:
        options.json.write_text(json.dumps({"rows": rows, "failures": failures}, indent=2) + "\n")
    for failure in failures:
        print(failure, file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
