"""weft compile and weft import."""

import sys
from argparse import Namespace
from pathlib import Path

from weft._cli.inputs import fix_shapes, load_model
from weft._error import Error
from weft._files import write_file
from weft._graph import Graph
from weft._load import Model, SavedProgram, load


def compile_model(arguments: Namespace) -> None:
    """Compile a model to a .weft file. This needs no device."""
    emit_spirv = arguments.emit == "spirv"
    if arguments.output is None and not emit_spirv:
        arguments.usage_error("the following arguments are required: -o/--output")
    model = load_model(arguments)
    options = model._options
    graph = _trace(model, arguments)
    del model  # Frees the source's copy of the weights.
    target = options.resolve_target()
    _write(graph.compile(target, fuse=options.fuse, emit_spirv=emit_spirv), arguments.output)


def import_model(arguments: Namespace) -> None:
    """Print a model as Weft's named operators, in MLIR."""
    _write(_trace(load(arguments.model), arguments).print(), arguments.output)


def _trace(model: Model | SavedProgram, arguments: Namespace) -> Graph:
    if isinstance(model, SavedProgram):
        raise Error(f"{arguments.model}: it is already compiled; give the model it was made from")
    output = Path(arguments.output or "-")
    if output.exists() and output.samefile(arguments.model):
        raise Error(f"{output}: the output would overwrite the model")
    specs = [port.spec() for port in fix_shapes(model._inputs, arguments.shape)]
    return model._trace(specs, model._options)


def _write(data: bytes, output: str | None) -> None:
    if output is None or output == "-":
        sys.stdout.buffer.write(data)
    else:
        write_file(Path(output), data)
