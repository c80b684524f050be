"""weft compile and weft import."""

import sys
from argparse import Namespace
from pathlib import Path

from weft._cli.inputs import list_variants, load_model, open_model
from weft._error import Error
from weft._files import write_file
from weft._graph import Graph
from weft._model import Model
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
    write_output(compiled, arguments.output, source=arguments.model)


def import_model(arguments: Namespace) -> None:
    """Print a model as Weft's named operators, in MLIR."""
    graph, *others = _trace(open_model(arguments), arguments)
    if others:
        raise Error("--shape is given twice for one input, which only weft compile takes")
    write_output(graph.print(), arguments.output, source=arguments.model)


def _trace(model: Model | SavedProgram, arguments: Namespace) -> list[Graph]:
    if isinstance(model, SavedProgram):
        raise Error(f"{arguments.model}: it is already compiled; give the model it was made from")
    variants = list_variants(model._inputs, arguments.shape)
    return [model._trace([port.spec() for port in ports], model._options) for ports in variants]


def write_output(data: bytes, output: str | None, source: Path) -> None:
    if output is None or output == "-":
        sys.stdout.buffer.write(data)
    elif Path(output).exists() and Path(output).samefile(source):
        raise Error(f"{output}: the output would overwrite the model")
    else:
        write_file(Path(output), data)
