"""Lets Ctrl-C end a run whose loop takes long."""

from collections.abc import Generator
from ctypes import CFUNCTYPE, c_int, c_void_p

_Handler = CFUNCTYPE(c_int, c_void_p)


class Interruption:
    """Python runs its signal handlers when the runtime calls back. This keeps what they raise."""

    def __init__(self) -> None:
        self._raised: list[BaseException] = []
        # A function would raise on entry, before any `try` of its own.
        answers = _answer(self._raised)
        next(answers)
        self.handler = _Handler(answers.send)

    def take(self) -> BaseException | None:
        return self._raised.pop() if self._raised else None


def _answer(raised: list[BaseException]) -> Generator[bool, object, None]:
    while True:
        try:
            while True:
                yield bool(raised)
        except GeneratorExit:
            return
        except BaseException as error:
            raised.append(error)
