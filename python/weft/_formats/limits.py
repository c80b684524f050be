"""What a model may ask of an importer. docs/limits.md states these."""

from weft._error import Error

MOST_NODES = 200_000
MOST_STEPS = 4096
DEEPEST_CALL = 32
_MOST_TABLE_ENTRIES = 2**25
_MOST_SPARSENESS = 1024


def check_nodes(count: int) -> None:
    if count > MOST_NODES:
        raise Error(f"a model may have at most {MOST_NODES:,} nodes, with calls and loops unrolled")


def check_steps(steps: int) -> None:
    if steps > MOST_STEPS:
        raise Error(f"at most {MOST_STEPS} steps are unrolled")


def check_table(entries: int, most: int = _MOST_TABLE_ENTRIES) -> None:
    """For an array whose size a model only states."""
    if entries > most:
        raise Error(f"it needs a constant of {entries:,} elements, and at most {most:,} are made")


def check_sparse(elements: int, stored: int) -> None:
    check_table(elements, max(_MOST_TABLE_ENTRIES, _MOST_SPARSENESS * stored))
