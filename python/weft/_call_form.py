"""Checks that a program is called with arguments of the form that it was compiled for."""

from collections.abc import Iterator, Sequence
from typing import Any

from weft._arguments import Arguments, is_input
from weft._error import Error
from weft._ports import Port
from weft._snapshot import Snapshot

# A leaf's path from the outermost dict that holds it, the fields of named tuples on the way to
# it, and whether it is an input. It is a plain tuple because pickles hold it.
Label = tuple[str, tuple[str, ...], bool]


class CallForm:
    """The constants and the keys of the call that was traced. A file has no record of them."""

    def __init__(
        self,
        constants: Sequence[object] = (),
        labels: Sequence[Label] = (),
        snapshot: Snapshot | None = None,
    ) -> None:
        """`snapshot` starts with the constants' objects. Without it, all that they hold counts."""
        self._constants, self._labels = list(constants), list(labels)
        self._sorted = Arguments(self._constants)
        objects = self._sorted.objects
        self._snapshot = snapshot.first(len(objects)) if snapshot else Snapshot.of(objects)

    @classmethod
    def of(cls, arguments: Sequence[object], snapshot: Snapshot | None) -> "CallForm":
        found = list(_label(tuple(arguments)))
        constants = [leaf for (_, _, wanted), leaf in found if not wanted]
        return cls(constants, [label for label, _ in found], snapshot)

    @property
    def has_constants(self) -> bool:
        return bool(self._constants)

    def is_alike(self, other: "CallForm") -> bool:
        return self._has(other._constants)

    def inputs(self, arguments: Sequence[object], ports: Sequence[Port]) -> Sequence[object]:
        """The inputs among a call's arguments. A call may leave out all of the constants."""
        if all(not isinstance(x, dict | tuple | list) and is_input(x) for x in arguments):
            return arguments
        found = list(_label(tuple(arguments)))
        labels = [label for label, _ in found]
        constants = [leaf for (_, _, wanted), leaf in found if not wanted]
        if constants and not self._has(constants):
            raise Error(
                "a program's inputs are arrays or NumPy scalars; "
                "its other arguments are constants, and were fixed when it was compiled"
            )
        _check_keys([path for path, _, wanted in labels if wanted], ports)
        compiled = [label for label in self._labels if constants or label[2]]
        if not all(map(_fits, labels, compiled)):
            raise Error(
                "a program takes its arguments, and their keys and fields, in the order that it "
                "was compiled for"
            )
        return [leaf for (_, _, wanted), leaf in found if wanted]

    def portable(self) -> tuple[list[object], list[Label]]:
        """The arguments that make such a form in another process."""
        # A state does not travel, and an object that has changed is no longer what was compiled.
        travels = not self._sorted.states and self._has(self._constants)
        return self._constants if travels else [], self._labels

    def _has(self, constants: list[object]) -> bool:
        given = Arguments(constants)
        return (
            given.key == self._sorted.key
            and given.states == self._sorted.states
            and self._snapshot.matches(given.objects)
        )


def _label(value: Any, path: str = "", fields: tuple[str, ...] = ()) -> Iterator[tuple[Label, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _label(item, f"{path}.{key}", fields)
    elif isinstance(value, tuple | list):
        names = getattr(value, "_fields", ())
        for i, item in enumerate(value):
            yield from _label(item, path and f"{path}.{i}", (*fields, *names[i : i + 1]))
    else:
        yield (path, fields, is_input(value)), value


def _check_keys(paths: Sequence[str], ports: Sequence[Port]) -> None:
    """An input that came from a dict is named after its key, in a file too."""
    for path, port in zip(paths, ports, strict=False):
        if not f".{port.name}".endswith(path):
            names = ", ".join(f"'{each.name}'" for each in ports)
            raise Error(
                f"the key '{path[1:]}' is in the place of the input '{port.name}': "
                f"a dict must have the keys of the program's inputs ({names}), in that order"
            )


def _fits(given: Label, compiled: Label) -> bool:
    """A leaf that has no key or field is taken by its position."""
    (path, fields, wanted), (compiled_path, compiled_fields, compiled_wanted) = given, compiled
    return (
        wanted == compiled_wanted
        and (wanted or path in ("", compiled_path))
        and (not fields or not compiled_fields or fields == compiled_fields)
    )
