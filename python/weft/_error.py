"""The one exception that Weft raises."""

from collections.abc import Iterator
from contextlib import contextmanager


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
