"""Weft's side of decoder.py: the tests' ONNX decoder, with its past in a weft.GrowingState."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import generation
import weft
from peers import Timings
from suites import Config
from weft import Tensor
from weft._ir.tensor import emit

# What is timed is the model that the tests check against ONNX Runtime, with trained weights.
_TESTS = Path(__file__).resolve().parents[1] / "test" / "python"
sys.path += [str(_TESTS), str(_TESTS / "formats")]

import llama  # noqa: E402


class _Decoder:
    def __init__(self, program: weft.Program) -> None:
        self._program = program

    def reset(self) -> None:
        for state in self._program.states:
            state.reset()

    def pick(self, token: int) -> int:
        return int(self._program(np.array([[token]], np.int64)).item())


def export(config: Config, path: Path) -> None:
    unfinished = path.with_suffix(".partial.onnx")
    llama.save_decoder(unfinished, config, generation.draw_weights(config)).replace(path)


def prepare(
    path: Path, config: Config, precision: str, count: int, device: str | None
) -> Callable[[int], Timings]:
    model = weft.load(path)

    def pick(*inputs: Tensor) -> tuple[Tensor, ...]:
        logits, *present = model(*inputs)
        return emit("arg_reduce", logits, reduction="max", axis=1), *present

    program = llama.with_growing_state(pick, config, count, device=device, precision=precision)
    return generation.prepare("Weft", _Decoder(program), config, count)
