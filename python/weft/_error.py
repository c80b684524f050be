"""The one exception that Weft raises."""

import inspect
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType


class Error(Exception):
    """Weft refused something, or failed at it. The message names the cause."""

    __module__ = "weft"


@contextmanager
def concerning(subject: object) -> Iterator[None]:
    """Puts `subject` in front of the message of any error raised inside."""
    try:
        yield
    except Error as error:
        error.args = (f"{subject}: {error}",)
        raise


@contextmanager
def blaming_the_user() -> Iterator[None]:
    """Puts the user's innermost file and line in front of the message of an error raised inside."""
    try:
        yield
    except Error as error:
        place = _find_user(reversed(list(traceback.walk_tb(error.__traceback__))))
        if not str(error).startswith(place):
            error.args = (f"{place}{error}",)
        raise


def locate_the_user() -> str:
    """The start of a message about the line of the user's that is running."""
    return _find_user(traceback.walk_stack(inspect.currentframe()))


def _find_user(innermost_first: Iterable[tuple[FrameType, int]]) -> str:
    for frame, line in innermost_first:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package not in ("weft", "numpy", "contextlib"):
            return f"{frame.f_code.co_filename}:{line}: "
    return ""
