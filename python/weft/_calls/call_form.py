"""Checks that a program is called with arguments of the form that it was compiled for."""

from collections.abc import Iterator, Sequence
from typing import Any

from weft._calls.arguments import Arguments, is_input
from weft._calls.containers import is_container, is_only_items, plain
from weft._calls.contents import Shell
from weft._calls.snapshot import Snapshot
from weft._error import Error
from weft._ir.ports import Port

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
        self._snapshot = snapshot.part(0, len(objects)) if snapshot else Snapshot.of(objects)
        self._shells: Snapshot | None = None

    @classmethod
    def of(cls, arguments: Sequence[object], snapshot: Snapshot | None) -> "CallForm":
        shells: list[Shell] = []
        found = list(_label(tuple(arguments), shells))
        constants = [leaf for (_, _, wanted), leaf in found if not wanted]
        form = cls(constants, [label for label, _ in found], snapshot)
        if snapshot and shells:
            form._shells = snapshot.part(len(form._sorted.objects), len(shells))
        return form

    @property
    def has_constants(self) -> bool:
        return bool(self._constants)

    def is_alike(self, other: "CallForm") -> bool:
        return self._has(other._constants)

    def inputs(self, arguments: Sequence[object], ports: Sequence[Port]) -> Sequence[object]:
        """The inputs among a call's arguments. A call may leave out all of the constants."""
        if all(not is_container(x) and is_input(x) for x in arguments):
            return arguments
        shells: list[Shell] = []
        found = list(_label(tuple(arguments), shells))
        labels = [label for label, _ in found]
        constants = [leaf for (_, _, wanted), leaf in found if not wanted]
        has_other_attributes = shells and self._shells and not self._shells.matches(shells)
        if has_other_attributes or (constants and not self._has(constants)):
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


def _label(
    value: Any, shells: list[Shell], path: str = "", fields: tuple[str, ...] = ()
) -> Iterator[tuple[Label, Any]]:
    """`shells` gains those on the way, in the order of `Arguments.shells`."""
    if not is_container(value):
        yield (path, fields, is_input(value)), value
        return
    items = plain(value)
    if type(items) is dict:
        for key, item in items.items():
            yield from _label(item, shells, f"{path}.{key}", fields)
    else:
        names = getattr(type(value), "_fields", ())
        for i, item in enumerate(items):
            yield from _label(item, shells, path and f"{path}.{i}", (*fields, *names[i : i + 1]))
    if items is not value and not is_only_items(value):
        shells.append(Shell(value, items))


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
