"""`in_axes` and `out_axes`, which give an axis, or None, for a value or for all in a container."""

from collections.abc import Callable, Iterator
from typing import Any

from weft._calls.arguments import map_leaves
from weft._calls.containers import is_container, plain
from weft._error import Error
from weft._types import as_int


def as_axes(name: str, axes: object) -> Any:
    """A checked copy."""

    def as_leaf(_: str, axis: object) -> int | None:
        if isinstance(axis, bool):
            raise Error(f"each entry of {name} must be an integer or None, got {axis}")
        return None if axis is None else as_int(f"each entry of {name} but None", axis)

    return map_leaves(as_leaf, name, axes, None)


def map_with_axes(
    function: Callable[[str, Any, int | None], object], name: str, value: Any, axes: Any
) -> Any:
    """Rebuilds `value`, with function(name, leaf, axis) for each leaf that is not None."""
    each = iter(list(_spread(name, value, axes)))

    def apply(leaf_name: str, leaf: object) -> object:
        axis = next(each)
        return None if leaf is None else function(leaf_name, leaf, axis)

    return map_leaves(apply, name, value, None)


def _spread(name: str, value: Any, axes: Any) -> Iterator[int | None]:
    if is_container(axes) and _keys(axes) != _keys(value):
        raise Error(f"the axes {axes!r} do not match {name}, which is {_describe(value)}")
    if not is_container(value):
        yield axes
        return
    items = plain(value)
    for key, item in items.items() if type(items) is dict else enumerate(items):
        yield from _spread(f"{name}.{key}", item, plain(axes)[key] if is_container(axes) else axes)


def _keys(value: object) -> set[object] | int | None:
    if not is_container(value):
        return None
    items = plain(value)
    return set(items) if type(items) is dict else len(items)


def _describe(value: object) -> str:
    if not is_container(value):
        return "no container"
    items = plain(value)
    kind = type(value).__name__
    return f"a {kind} of {list(items) if type(items) is dict else len(items)}"
