"""weft compile and weft import."""

import sys
from argparse import Namespace
from pathlib import Path

from weft._cli.inputs import list_variants, load_model, open_model
from weft._error import Error
from weft._files import write_file
from weft._graph import Graph
from weft._load import Model
from weft._saved import SavedProgram


def compile_model(arguments: Namespace) -> None:
    """Compile a model to a .weft file. This needs no device."""
    emit_spirv = arguments.emit == "spirv"
    if arguments.output is None and not emit_spirv:
        arguments.usage_error("the following arguments are required: -o/--output")
    model = load_model(arguments)
    options = model._options
    graph, *others = _trace(model, arguments)
    del model  # Frees the source's copy of the weights.
    target = options.resolve_target()
    compiled = graph.compile(target, fuse=options.fuse, emit_spirv=emit_spirv, others=others)
    _write(compiled, arguments.output)


def import_model(arguments: Namespace) -> None:
    """Print a model as Weft's named operators, in MLIR."""
    graph, *others = _trace(open_model(arguments), arguments)
    if others:
        raise Error("--shape is given twice for one input, which only weft compile takes")
    _write(graph.print(), arguments.output)


def _trace(model: Model | SavedProgram, arguments: Namespace) -> list[Graph]:
    if isinstance(model, SavedProgram):
        raise Error(f"{arguments.model}: it is already compiled; give the model it was made from")
    output = Path(arguments.output or "-")
    if output.exists() and output.samefile(arguments.model):
        raise Error(f"{output}: the output would overwrite the model")
    variants = list_variants(model._inputs, arguments.shape)
    return [model._trace([port.spec() for port in ports], model._options) for ports in variants]


def _write(data: bytes, output: str | None) -> None:
    if output is None or output == "-":
        sys.stdout.buffer.write(data)
    else:
        write_file(Path(output), data)
