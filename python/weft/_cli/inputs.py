"""From the command line's arguments to a model and the arrays to run it on."""

import io
import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from weft._error import Error, concerning
from weft._files import read_file
from weft._load import Model, SavedProgram, load
from weft._types import Array, Port, Spec, as_array


def load_model(arguments: Namespace) -> Model | SavedProgram:
    return load(
        arguments.model,
        device=arguments.device,
        target=arguments.target,
        precision=arguments.precision,
        fuse=not arguments.no_fuse,
        tuning=arguments.tuning,
    )


def fix_shapes(ports: Sequence[Port], shapes: Sequence[str]) -> list[Port]:
    """The model's inputs, with the dimensions that --shape gives."""
    fixed = list(ports)
    for index, text in _assign(ports, shapes, "--shape").items():
        if "=" in text:
            raise _unknown_name(ports, text)
        spec = Spec(map(int, re.split("[xX,]", text)), ports[index].dtype)
        ports[index].check(spec)
        fixed[index] = replace(ports[index], shape=spec.shape)
    return fixed


def read_inputs(
    ports: Sequence[Port], arguments: Namespace, *, random_if_missing: bool = False
) -> list[Array]:
    ports = fix_shapes(ports, arguments.shape)
    files = _assign(ports, arguments.input, "--input")
    arrays, saw_image = [], False
    for index, port in enumerate(ports):
        if index not in files:
            if not random_if_missing:
                raise Error(f"no --input is given for the input '{port.name}' ({port})")
            arrays.append(_random(port.spec(), seed=index))
            continue
        path = Path(files[index])
        if "=" in files[index] and not path.exists():
            raise _unknown_name(ports, files[index])
        data = read_file(path)
        with concerning(path):
            if data.startswith(np.lib.format.MAGIC_PREFIX) or path.suffix.lower() == ".npy":
                arrays.append(_decode_npy(data))
            else:
                from weft._cli.images import decode_image  # Pillow is slow to import.

                arrays.append(decode_image(data, port, arguments))
                saw_image = True
            port.check(arrays[-1])
    for option in ("mean", "std", "bgr", "resize"):
        if getattr(arguments, option) and not saw_image:
            raise Error(f"--{option} applies to images, and no input is one")
    return arrays


def _assign(ports: Sequence[Port], texts: Sequence[str], option: str) -> dict[int, str]:
    """Matches [NAME=]VALUE arguments to inputs. Names may themselves hold '='."""
    assigned: dict[int, str] = {}
    unnamed = []
    for text in texts:
        named = [i for i, port in enumerate(ports) if text.startswith(f"{port.name}=")]
        if not named:
            unnamed.append(text)
            continue
        index = max(named, key=lambda i: len(ports[i].name))
        if index in assigned:
            raise Error(f"{option} is given twice for the input '{ports[index].name}'")
        assigned[index] = text[len(ports[index].name) + 1 :]
    free = [index for index in range(len(ports)) if index not in assigned]
    if len(unnamed) > len(free):
        raise Error(f"{option} is given {len(texts)} times, but {_list_inputs(ports)}")
    return assigned | dict(zip(free, unnamed, strict=False))


def _unknown_name(ports: Sequence[Port], text: str) -> Error:
    return Error(f"'{text}' names no input or file: {_list_inputs(ports)}")


def _list_inputs(ports: Sequence[Port]) -> str:
    return "the model's inputs are " + (", ".join(f"'{port.name}'" for port in ports) or "none")


def _decode_npy(data: bytes) -> Array:
    try:
        return as_array(np.lib.format.read_array(io.BytesIO(data), allow_pickle=False))
    except (ValueError, TypeError, OverflowError, MemoryError, SyntaxError, TokenError) as error:
        raise Error(f"not a .npy file of numbers, or a truncated one ({error})") from None


def _random(spec: Spec, seed: int) -> Array:
    generator = np.random.default_rng(seed)
    if spec.dtype.kind == "f":
        return np.asarray(generator.random(spec.shape), spec.dtype)
    return np.asarray(
        generator.integers(2 if spec.dtype == bool else 128, size=spec.shape), spec.dtype
    )
