"""--verify: compares a device's results with the interpreter's."""

from argparse import Namespace
from collections.abc import Sequence

from weft._error import Error
from weft._program import Program
from weft._saved import SavedProgram
from weft._trace.model import Model
from weft._tuning.agreement import check_agreement
from weft._types import Array


def check_verifiable(model: Model | SavedProgram, arguments: Namespace) -> None:
    if arguments.verify and isinstance(model, SavedProgram):
        raise Error("--verify needs the model itself: a .weft file holds only kernels")


def verify(program: Program, inputs: Sequence[Array], outputs: Sequence[Array]) -> str:
    """Raises for the first output of a first run that differs, or gives a line to print."""
    wanted = program._graph.interpret([*inputs, *(state._initial for state in program._states)])
    worst = check_agreement(program, outputs, wanted[: len(outputs)], "the interpreter's")
    return f"verified against the interpreter: relative error {worst:.2g}"
