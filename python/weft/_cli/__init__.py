"""The `weft` command."""

import io
import os
import sys
from collections.abc import Sequence

from weft._cli.parser import build_parser
from weft._error import Error


def main(argv: Sequence[str] | None = None) -> int:
    """Gives 0 when done and 1 when refused or failed. Wrong usage exits with 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may hold any character.
    arguments = build_parser().parse_args(argv)
    try:
        arguments.command(arguments)
        sys.stdout.flush()
    except Error as error:
        print(f"weft: error: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("weft: error: out of memory", file=sys.stderr)
        return 1
    except BrokenPipeError:
        # The reader left, as `head` does. Keep Python from complaining at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
