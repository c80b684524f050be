"""How several commands print and write."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from weft._runtime.device import Description
from weft._support.files import write_file
from weft._types import DTYPES, Shape, format_type

DISPATCH_HEADINGS = ("groups", "operators", "first node", "schedule")


def dispatch_columns(dispatch: Description) -> tuple[str, ...]:
    return (
        "x".join(map(str, dispatch["groups"])),
        " ".join(dispatch["operators"]),
        next(iter(dispatch["nodes"]), ""),
        dispatch["schedule"],
    )


def format_tensor(tensor: Description) -> str:
    shape = [x if isinstance(x, int) else x["expression"] for x in tensor["shape"]]
    return format_type(DTYPES[tensor["type"]], shape)


def typical_shape(tensor: Description) -> Shape:
    return tuple(x if isinstance(x, int) else x["typical"] for x in tensor["shape"])


def format_dim(dim: Description) -> str:
    steps = f" in steps of {dim['multiple']}" * (dim["multiple"] > 1)
    return f"'{dim['name']}' from {dim['min']} to {dim['max']}{steps}, typically {dim['typical']}"


def print_table(rows: Sequence[Sequence[object]]) -> None:
    # One long cell, such as a kernel of many operators, does not widen every row.
    widths = [min(max(len(str(cell)) for cell in column), 48) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (str(cell).ljust(width) for cell, width in zip(row, widths, strict=True))
        print("  ".join(cells).rstrip())


@contextmanager
def show_progress(activity: str) -> Iterator[Callable[[float], object]]:
    """Gives a function that takes the share of the work done. Only a terminal shows the bar."""
    from tqdm import tqdm  # It is slow to import.

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(desc=activity, total=1.0, bar_format=layout, leave=False, disable=None) as bar:
        yield lambda done: bar.update(done - bar.n)


def write_output(data: bytes, output: str | None) -> None:
    if output is None or output == "-":
        sys.stdout.buffer.write(data)
    else:
        write_file(Path(output), data)
