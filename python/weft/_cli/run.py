"""weft run."""

import io
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from weft._cli.inputs import load_model, read_inputs
from weft._cli.overwriting import ARRAY, IMAGE, check_outputs
from weft._cli.verify import check_verifiable, verify
from weft._error import Error
from weft._support.files import write_files
from weft._types import Array, format_type


def run(arguments: Namespace) -> None:
    """Run a model on .npy files or images."""
    if arguments.png and not arguments.output_dir:
        arguments.usage_error("--png needs --output-dir")
    model = load_model(arguments)
    check_verifiable(model, arguments)
    inputs, typed = read_inputs(model._inputs, arguments)
    model._options.require_device()
    program = model.compile(*typed)
    outputs = program._run(inputs)
    if arguments.output_dir:
        _save(outputs, arguments)
    for index, (port, array) in enumerate(zip(program._outputs, outputs, strict=True)):
        span = f"from {array.min():.6g} to {array.max():.6g}" if array.size else "empty"
        print(f"output_{index} '{port.name}' {format_type(array.dtype, array.shape)}: {span}")
    if arguments.verify:
        print(verify(program, inputs, outputs))


def _save(outputs: Sequence[Array], arguments: Namespace) -> None:
    folder: Path = arguments.output_dir
    arrays = {folder / f"output_{index}.npy": _encode(x) for index, x in enumerate(outputs)}
    images = _encode_images(outputs, folder, bgr=arguments.bgr) if arguments.png else {}
    check_outputs(dict.fromkeys(arrays, ARRAY) | dict.fromkeys(images, IMAGE), arguments)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"cannot create the folder {folder}: {error.strerror}") from None
    write_files({**arrays, **images})


def _encode(array: Array) -> memoryview:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getbuffer()


def _encode_images(outputs: Sequence[Array], folder: Path, *, bgr: bool) -> dict[Path, bytes]:
    from weft._formats.images import encode_png  # Pillow is slow to import.

    encoded = [encode_png(array, bgr=bgr) for array in outputs]
    if not any(encoded):
        raise Error("--png: no output is one image of 1, 3 or 4 channels of bytes or floats")
    return {folder / f"output_{index}.png": data for index, data in enumerate(encoded) if data}
